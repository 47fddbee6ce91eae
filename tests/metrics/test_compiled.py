import os
import subprocess
import sys
from pathlib import Path

import pytest

from pointdrift import chamfer, emd
from pointdrift.metrics import compiled


def test_the_cache_stamp_covers_every_file_with_compiled_code():
    files = Path(compiled.__file__).parent.glob("*.py")
    marks = ("import numba", "from numba", "metrics.compiled import")
    assert {file.stem for file in files if any(m in file.read_text() for m in marks)} == set(compiled.SOURCES)


@pytest.mark.slow
def test_processes_fill_one_cache_at_once_for_a_processor_without_wide_vectors(tmp_path, shapes):
    a, b = shapes(0, 2, 200)
    program = (
        f"import pointdrift as p; a, b = {a.tolist()}, {b.tolist()}; print(p.chamfer(a, b), p.emd(a, b))"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_CPU_NAME": "generic"}
    for processes in (2, 1):
        command = [sys.executable, "-c", program]
        running = [
            subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for _ in range(processes)
        ]
        for process in running:
            printed = [float(word) for word in process.communicate()[0].split()]
            assert printed == pytest.approx([chamfer(a, b), emd(a, b)], rel=1e-4)
    assert len(list(tmp_path.rglob("*.nbc"))) == 4  # One for each kernel.

import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from pointdrift import chamfer, emd
from pointdrift.metrics.kernels import compiled


def test_the_cache_stamp_covers_every_file_with_compiled_code():
    files = Path(compiled.__file__).parents[1].rglob("*.py")
    marks = ("import numba", "from numba", "kernels.compiled import")
    assert {file.stem for file in files if any(m in file.read_text() for m in marks)} == set(compiled.SOURCES)


@pytest.fixture
def compilations(tmp_path, monkeypatch):
    """Run a new kernel whose cache is in `tmp_path`. Gives whether it had to be compiled."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def run():
        @compiled.kernel
        def double(x):
            return 2 * x

        assert double(21) == 42
        return sum(double.stats.cache_misses.values())

    return run


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2].ljust(len(data), b"\0"),
        lambda data: data[: len(data) // 9] + bytes(64) + data[len(data) // 9 + 64 :],
    ],
    ids=["empty", "half zeros", "a hole"],
)
def test_a_damaged_cache_costs_one_compilation(compilations, tmp_path, suffix, damage):
    assert compilations() == 1
    [file] = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [compilations(), compilations()] == [1, 0]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_cache_that_cannot_be_read_or_replaced_is_done_without(compilations, tmp_path, suffix):
    compilations()
    [file] = tmp_path.rglob(f"*.{suffix}")
    file.unlink()
    file.mkdir()  # Permissions would not stop root.
    assert compilations() == 1


def test_kernels_run_where_no_folder_is_writable(compilations, monkeypatch):
    def refuse(*arguments, **options):
        raise PermissionError

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    assert [compilations(), compilations()] == [1, 1]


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
    assert len(list(tmp_path.rglob("*.nbc"))) == 5  # One for each kernel.

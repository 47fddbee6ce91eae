import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# Tests run side by side, and small models are slower on several threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets that docs/development.md describes."""
    if not (folder := os.environ.get("POINTDRIFT_TEST_DATA")):
        pytest.skip("POINTDRIFT_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def cli():
    """Run the installed command as a user would."""

    def run(*arguments, **options):
        command = [Path(sys.executable).with_name("pointdrift"), *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, **options)

    return run


@pytest.fixture
def pdflatex(tmp_path):
    """Compile some LaTeX with the packages that our tables ask for."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")

    def run(body):
        preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{booktabs,graphicx}"
        (tmp_path / "a.tex").write_text(f"{preamble}\\begin{{document}}\n{body}\n\\end{{document}}", "utf-8")
        command = ["pdflatex", "-halt-on-error", "a.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]

    return run

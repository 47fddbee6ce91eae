"""Install as a user would, outside the checkout and with no extra, and run the smoke preset there."""

import os
import shutil
import subprocess
import sys

import pytest

from pointdrift.files import PROJECT

pytestmark = pytest.mark.slow


def run(*command, folder, status=0):
    # Without bytecode, every job would compile torch again.
    unset = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    done = subprocess.run(
        command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert done.returncode == status, done.stdout[-6000:]
    return done.stdout


def test_make_setup_goes_on_where_open3d_has_no_wheel(tmp_path):
    for name in ("Makefile", "pyproject.toml", "envs/constraints.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(PROJECT / name, tmp_path / name)
    (pip := tmp_path / ".venv" / "bin" / "pip").parent.mkdir(parents=True)
    pip.write_text('#!/bin/sh\ncase "$*" in *open3d*) exit 1;; esac\n')
    pip.chmod(0o755)
    assert "Open3D could not" in run("make", "--silent", "setup", "PYTHON=true", folder=tmp_path)
    assert (tmp_path / ".venv" / ".installed").exists()


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", PROJECT, folder=folder)
    return next(folder.glob("pointdrift-*.whl"))


def git_url(folder):
    """This installs the last commit, not the working tree."""
    if not (PROJECT / ".git").exists():
        pytest.skip("not a git checkout")
    return f"git+{PROJECT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_a_plain_install_runs_the_smoke_preset(source, tmp_path):
    programs, work = tmp_path / "venv" / "bin", tmp_path / "work"
    work.mkdir()
    run(sys.executable, "-m", "venv", "venv", folder=tmp_path)
    pins = ["--constraint", PROJECT / "envs" / "constraints.txt"]
    run(programs / "pip", "install", "--no-compile", *pins, source(tmp_path), folder=tmp_path)

    smoke = [programs / "pointdrift", "run", "--preset", "smoke", "--cores", "2"]
    output = run(*smoke, folder=work)
    assert str(PROJECT) not in output and "pointdrift/_project/" in output
    results = work / "results" / "smoke"
    assert 'id="diffpcg_fig9"' in (results / "index.html").read_text(encoding="utf-8")
    assert len(list(results.glob("animations/*.gif"))) == 2

    assert "pip install 'open3d" in run(*smoke, "meshes", folder=work, status=1)

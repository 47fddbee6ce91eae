"""Install as a user would, outside the checkout and with no extra, and run the smoke preset there."""

import os
import shutil
import subprocess
import sys
import zipfile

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


def wheel(source, folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, source, folder=PROJECT)
    return next(folder.glob("pointdrift-*.whl"))


def test_a_git_address_gives_a_package_with_the_whole_workflow(tmp_path):
    """This builds the last commit, not the working tree."""
    if not (PROJECT / ".git").exists():
        pytest.skip("not a git checkout")
    packed = zipfile.ZipFile(wheel(f"git+{PROJECT.as_uri()}", tmp_path)).namelist()
    folders = "src Snakefile workflow scripts config envs resources/printed resources/style.mplstyle"
    tracked = run("git", "ls-tree", "-r", "--name-only", "HEAD", *folders.split(), folder=PROJECT).split()
    expected = {name[4:] if name.startswith("src/") else f"pointdrift/_project/{name}" for name in tracked}
    assert expected <= set(packed)


def test_a_plain_install_runs_the_smoke_preset(tmp_path):
    programs, work = tmp_path / "venv" / "bin", tmp_path / "work"
    work.mkdir()
    run(sys.executable, "-m", "venv", "venv", folder=tmp_path)
    pins = ["--constraint", PROJECT / "envs" / "constraints.txt"]
    run(programs / "pip", "install", "--no-compile", *pins, wheel(PROJECT, tmp_path), folder=tmp_path)

    smoke = [programs / "pointdrift", "run", "--preset", "smoke", "--cores", "2"]
    output = run(*smoke, folder=work)
    assert str(PROJECT) not in output and "pointdrift/_project/" in output
    results = work / "results" / "smoke"
    assert 'id="diffpcg_fig9"' in (results / "index.html").read_text(encoding="utf-8")
    assert len(list(results.glob("animations/*.gif"))) == 2

    assert "pip install 'open3d" in run(*smoke, "meshes", folder=work, status=1)

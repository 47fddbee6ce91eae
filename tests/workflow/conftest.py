import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from filelock import FileLock

from pointdrift.files import PROJECT


@pytest.fixture(scope="session")
def snakemake():
    """Run the workflow in `folder` on the smoke preset, with `settings` over it."""

    def run(folder, *arguments, settings=None, preset="smoke", project=PROJECT, status=0, **options):
        folder.mkdir(exist_ok=True)
        (folder / "mine.yaml").write_text(yaml.safe_dump(settings or {}))
        files = [project / "config" / f"{preset}.yaml", folder / "mine.yaml"]
        command = [
            sys.executable,
            "-m",
            "snakemake",
            "--configfile",
            *files,
            "--snakefile",
            project / "Snakefile",
        ]
        command += ["--directory", folder, "--cores", "2", *arguments]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
        assert done.returncode == status, done.stdout[-6000:]
        return done.stdout

    return run


@pytest.fixture(scope="session")
def smoke(snakemake, tmp_path_factory):
    """The folder of a finished smoke run. Copy it before changing anything.

    Several test processes share one run if POINTDRIFT_TEST_SMOKE names a new folder for it.
    """
    folder = Path(os.environ.get("POINTDRIFT_TEST_SMOKE") or tmp_path_factory.mktemp("smoke"))
    with FileLock(f"{folder}.lock"):
        if not (folder / "results/smoke/index.html").exists():
            snakemake(folder)
    return folder

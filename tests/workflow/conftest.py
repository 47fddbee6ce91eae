import subprocess
import sys

import pytest
import yaml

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
    """The folder of a finished smoke run. Copy it before changing anything."""
    folder = tmp_path_factory.mktemp("smoke")
    snakemake(folder)
    return folder

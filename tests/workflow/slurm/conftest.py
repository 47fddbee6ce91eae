"""A real SLURM cluster of one node, which lives in namespaces of its own."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml


class Cluster:
    cpus, gpus = "all", "gpu-a100"

    def __init__(self, pid, folder):
        spaces = {"net": "net", "mount": "mnt", "uts": "uts", "pid": "pid_for_children"}
        self.enter = ["nsenter", *(f"--{kind}=/proc/{pid}/ns/{file}" for kind, file in spaces.items())]
        self.enter += ["env", f"SLURM_CONF={folder}/slurm.conf"]

    def call(self, *command):
        return subprocess.check_output([*self.enter, *command], text=True)

    def start(self, folder, preset, settings, *arguments, in_a_job=False, **variables):
        """Start a preset as an installed user would, but for the quick polling."""
        (folder / "mine.yaml").write_text(yaml.safe_dump(settings))
        command = [str(Path(sys.executable).with_name("pointdrift")), "run", "--profile", "slurm"]
        command += ["--partition", self.cpus, "--gpu-partition", self.gpus, "--max-minutes", "600"]
        command += ["--preset", preset, "--configfile", "mine.yaml", *arguments]
        command += ["--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"]
        command += ["--latency-wait", "3"]
        if in_a_job:
            job = ["--partition", self.cpus, "--mem=1G", "--comment=driver", "--output=output.txt"]
            command = ["sbatch", "--wait", *job, "--wrap", shlex.join(command)]
        with (folder / "output.txt").open("w") as output:
            return subprocess.Popen(
                [*self.enter, "env", "--chdir", folder, *command],
                env=os.environ | variables,
                stdout=output,
                stderr=subprocess.STDOUT,
            )

    def finish(self, run, folder, status=0):
        ended, output = run.wait(timeout=2400), (folder / "output.txt").read_text()
        assert ended == status, output[-6000:]
        return output

    def jobs(self, folder):
        """What SLURM knows of the jobs from `folder`, oldest first."""
        lines = self.call("scontrol", "--oneliner", "show", "jobs").splitlines()
        jobs = [dict(re.findall(r"(\S+?)=(\S*)", line)) for line in lines]
        return [
            {**job, "name": job["Comment"].removeprefix("rule_")}
            for job in jobs
            if job.get("WorkDir") == str(folder)
        ]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    if not (slurm := os.environ.get("POINTDRIFT_TEST_SLURM")):
        pytest.skip("POINTDRIFT_TEST_SLURM is not set: see tests/workflow/slurm/unpack.sh")
    folder = tmp_path_factory.mktemp("cluster")
    command = ["unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
    command += [Path(__file__).with_name("cluster.sh"), slurm, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "ready\n"
        yield Cluster(process.pid, folder)

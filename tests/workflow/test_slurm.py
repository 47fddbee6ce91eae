"""The `slurm` profile on a real cluster of one node, which lives in namespaces of its own."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import yaml

pytestmark = pytest.mark.slow

STEPS = 150
CPUS, GPUS = "all", "gpu-a100"
# The cluster's GPUs are stand-ins, so the device is named.
SETTINGS = {
    "device": "cpu",
    "diffpcg": {"steps": STEPS, "checkpoint_seconds": 0.01, "scoring": {"protocols": ["exact", "pvd"]}},
}
MODEL = "results/smoke/diffpcg/chair/cnf/model.safetensors"
CANCELLED = "train_shapes_wildcards_chair_cnf"


class Cluster:
    def __init__(self, pid):
        spaces = {"net": "net", "mount": "mnt", "uts": "uts", "pid": "pid_for_children"}
        self.enter = ["nsenter", *(f"--{kind}=/proc/{pid}/ns/{file}" for kind, file in spaces.items())]

    def call(self, *command):
        return subprocess.check_output([*self.enter, *command], text=True)

    def start(self, folder, settings, *arguments):
        """Start the smoke preset as an installed user would, but for the quick polling."""
        (folder / "mine.yaml").write_text(yaml.safe_dump(settings))
        command = [Path(sys.executable).with_name("pointdrift"), "run", "--profile", "slurm"]
        command += ["--partition", CPUS, "--gpu-partition", GPUS, "--max-minutes", "600"]
        command += ["--preset", "smoke", "--configfile", "mine.yaml", *arguments]
        command += ["--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"]
        command += ["--latency-wait", "3"]
        with (folder / "output.txt").open("w") as output:
            return subprocess.Popen(
                [*self.enter, "env", "--chdir", folder, *command], stdout=output, stderr=subprocess.STDOUT
            )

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
    command = ["unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
    command += [Path(__file__).with_name("slurm") / "cluster.sh", slurm, tmp_path_factory.mktemp("cluster")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "ready\n"
        yield Cluster(process.pid)


def finish(run, folder, status=0):
    ended = run.wait(timeout=1800)
    assert ended == status, (folder / "output.txt").read_text()[-6000:]


@pytest.fixture(scope="module")
def study(cluster, tmp_path_factory):
    """The whole smoke preset, with one training job cancelled at its first checkpoint."""
    folder = tmp_path_factory.mktemp("study")
    run, deadline = cluster.start(folder, SETTINGS), time.monotonic() + 1200
    while not list((folder / MODEL).parent.glob(".checkpoints/*.safetensors")):
        assert run.poll() is None and time.monotonic() < deadline, (folder / "output.txt").read_text()[-6000:]
        time.sleep(0.05)
    cluster.call("scancel", *(job["JobId"] for job in cluster.jobs(folder) if job["name"] == CANCELLED))
    finish(run, folder)
    return folder


def test_each_kind_of_job_asks_for_its_partition_and_gpu(cluster, study):
    asked = {}
    for job in cluster.jobs(study):
        kind = job["name"].partition("_wildcards_")[0]
        if kind == "score_shapes":
            kind += " " + job["name"].rpartition("_")[2]
        asked.setdefault(kind, set()).add((job["Partition"], job.get("TresPerJob")))
    on_gpus = [
        *("train_shapes", "train_joint_autoencoder", "sample_shapes", "sample_gallery", "score_shapes pvd"),
        *("score_snapshots", "score_reconstructions", "score_joint_reconstructions", "classify"),
    ]
    for kind in on_gpus:
        assert asked.pop(kind) == {(GPUS, "gres:gpu:1")}, kind
    assert set().union(*asked.values()) == {(CPUS, None)}
    assert {"score_shapes exact", "render", "diagnostics_measure"} <= set(asked)


def test_small_jobs_are_not_submitted_one_by_one(cluster, study):
    names = [job["name"] for job in cluster.jobs(study)]
    assert not [name for name in names if re.match("prepare|choose|dissect|diffpcg|judge|record", name)]
    (injected,) = (job for job in cluster.jobs(study) if "injected" in job["name"])
    # Three models to train and to sample, and one job to measure them, in turn.
    assert (injected["TimeLimit"], injected["MinMemoryNode"], injected["NumCPUs"]) == (
        "01:45:00",
        "4000M",
        "1",
    )


def test_a_cancelled_job_asks_for_more_and_goes_on_from_its_checkpoint(cluster, study, snakemake, tmp_path):
    first, second = (job for job in cluster.jobs(study) if job["name"] == CANCELLED)
    assert (first["JobState"], second["JobState"]) == ("CANCELLED", "COMPLETED")
    assert (first["TimeLimit"], second["TimeLimit"]) == ("00:15:00", "00:30:00")
    less, more = (int(job["MinMemoryNode"].removesuffix("M")) for job in (first, second))
    assert less > 4000 and more == pytest.approx(1.5 * less, abs=2)

    log = (study / "results/smoke/logs/train_shapes/chair/cnf.log").read_text()
    assert 0 < int(re.search(r"resuming from the checkpoint at step (\d+)", log)[1]) < STEPS
    snakemake(tmp_path, MODEL, settings=SETTINGS)
    assert (study / MODEL).read_bytes() == (tmp_path / MODEL).read_bytes()


def test_the_study_is_finished(study, snakemake):
    assert "Nothing to be done" in snakemake(study, "--dry-run", settings=SETTINGS)


def test_a_job_that_cannot_use_its_gpu_says_so(cluster, tmp_path):
    """With a user's own data too, whose categories are prepared in one submission."""
    for category in ("cups", "my mugs (v2)"):
        (folder := tmp_path / "shapes" / category).mkdir(parents=True)
        for index, cloud in enumerate(np.random.default_rng(0).normal(size=(20, 128, 3))):
            np.save(folder / f"{index}.npy", cloud)
    settings = {"diffpcg": {"data": "shapes", "categories": ["cups"], "autoencoder": {"categories": "all"}}}
    run = cluster.start(tmp_path, settings, "results/smoke/autoencoder/model.safetensors", "--retries", "0")
    finish(run, tmp_path, status=1)
    assert [job["JobState"] for job in cluster.jobs(tmp_path)] == ["COMPLETED", "FAILED"]
    log = (tmp_path / "results/smoke/logs/train_joint_autoencoder.log").read_text()
    assert "the job was given a GPU" in log and "cannot use one" in log

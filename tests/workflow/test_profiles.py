"""What the profiles plan, and how jobs share a workstation's GPUs. No test here needs SLURM or a GPU."""

import os
import re
import subprocess
import sys

import pytest

from pointdrift import job_needs
from pointdrift.files import PROJECT
from pointdrift.gpus import visible_gpus

SCORES = [f"results/paper/diffpcg/chair/cnf/scores-{protocol}.parquet" for protocol in ("exact", "pvd")]


@pytest.fixture
def plan(cli, tmp_path):
    """The threads and resources of each job that scores one model of the paper preset."""

    def run(*arguments, **variables):
        command = ["run", "--preset", "paper", *arguments, "--dry-run", *SCORES]
        done = cli(*command, cwd=tmp_path, env=os.environ | variables)
        assert done.returncode == 0, done.stderr
        jobs = {}
        for rule, text in re.findall(r"rule (\w+):\n(.*?resources: .*?)\n", done.stdout, re.DOTALL):
            values = dict(re.findall(r"(\w+)=([^,\n]+)", text) + re.findall(r"(threads): (\d+)", text))
            jobs[values.get("protocol", rule)] = values
        return jobs

    return run


def test_slurm_takes_the_partitions_the_account_and_the_time_limit(plan):
    cluster = [
        "--partition",
        "all",
        "--gpu-partition",
        "a100-80",
        "--account",
        "0042",
        "--max-minutes",
        "60",
    ]
    jobs = plan("--profile", "slurm", *cluster, POINTDRIFT_GRES="gpu:a100:1")
    assert {name: (job["slurm_partition"], job.get("gres")) for name, job in jobs.items()} == {
        **dict.fromkeys(["fetch", "prepare_shapes", "choose_references", "exact"], ("all", None)),
        **dict.fromkeys(["train_shapes", "sample_shapes", "pvd"], ("a100-80", "gpu:a100:1")),
    }
    assert {job["slurm_account"] for job in jobs.values()} == {"0042"}
    assert jobs["train_shapes"]["runtime"] == "60"
    assert (jobs["train_shapes"]["threads"], jobs["exact"]["threads"]) == ("4", "16")


def test_a_cluster_without_gpus_or_accounts_is_asked_for_neither(plan):
    jobs = plan("--profile", "slurm", POINTDRIFT_GPU_PARTITION="none")
    assert "pvd" in jobs
    assert not {"gres", "slurm_partition", "slurm_account"} & {key for job in jobs.values() for key in job}


def test_the_gpu_profile_gives_one_gpu_to_the_jobs_that_use_one(plan):
    jobs = plan("--profile", "gpu", CUDA_VISIBLE_DEVICES="2,3")
    assert {name: job["gpu"] for name, job in jobs.items() if "gpu" in job} == dict.fromkeys(
        ["train_shapes", "sample_shapes", "pvd"], "1"
    )


def test_a_partition_without_a_profile_is_refused(cli, tmp_path):
    done = cli("run", "--gpu-partition", "gpu", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (
        2,
        "error: --gpu-partition is for a cluster. Add --profile slurm.\n",
    )


def test_needs_grow_with_the_size_the_data_and_the_attempt(tmp_path):
    with (tmp_path / "train.npy").open("wb") as file:
        file.truncate(10**9)
    data = [str(tmp_path)]
    for need in (job_needs.megabytes, job_needs.other_minutes):
        assert need("small", [], 1) < need("full", [], 1) < need("full", data, 1) < need("full", data, 2)
    assert job_needs.megabytes("full", data, 1) - job_needs.megabytes("full", [], 1) == 2000
    usual = job_needs.training_minutes("small", None, 1)
    assert job_needs.training_minutes("small", 12, 1) == usual
    assert job_needs.training_minutes("small", 20_000, 2) == 20 * usual


def test_gpus_are_those_of_the_driver_unless_the_user_lists_them(tmp_path, monkeypatch):
    (tool := tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho GPU-a\necho GPU-b\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert visible_gpus() == ["GPU-a", "GPU-b"]
    tool.write_text("#!/bin/sh\necho no driver\nexit 9\n")
    assert visible_gpus() == []
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3, 1")
    assert visible_gpus() == ["3", "1"]


def test_each_job_holds_a_gpu_of_its_own_until_it_dies(tmp_path):
    job = """
import os, sys
from pointdrift.files import PROJECT
from pointdrift.gpus import own_gpu
with own_gpu():
    print(os.environ["CUDA_VISIBLE_DEVICES"], flush=True)
    sys.stdin.read()
"""

    def start():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        variables = os.environ | {"CUDA_VISIBLE_DEVICES": "2,5"}
        return subprocess.Popen([sys.executable, "-c", job], cwd=tmp_path, env=variables, **pipes)

    with start() as first, start() as second:
        held = [process.stdout.readline() for process in (first, second)]
        assert sorted(held) == ["2\n", "5\n"]
        with start() as third:
            second.kill()
            assert third.stdout.readline() == held[1]


@pytest.mark.slow
def test_a_workstations_jobs_take_turns_on_its_gpus(snakemake, tmp_path):
    variants = ["cnf", "gaussian", "pointnet"]
    models = [f"results/smoke/diffpcg/chair/{variant}/model.safetensors" for variant in variants]
    arguments = [*models, "--cores", "3", "--profile", PROJECT / "workflow/profiles/gpu"]
    variables = os.environ | {"CUDA_VISIBLE_DEVICES": "92,95"}  # No machine has these.
    refused = snakemake(tmp_path, *arguments[2:], env=variables, status=1)
    assert "the job was given a GPU" in refused

    snakemake(tmp_path, *arguments, settings={"device": "cpu"}, env=variables)
    turns = {}
    for variant in variants:
        log = (tmp_path / f"results/smoke/logs/train_shapes/chair/{variant}.log").read_text()
        start, gpu = re.search("(.*) using GPU (.*)", log).groups()
        turns.setdefault(gpu, []).append((start, re.search("(.*) finished", log)[1]))
    assert set(turns) == {"92", "95"}
    first, second = sorted(max(turns.values(), key=len))
    assert first[1] <= second[0]

"""What goes wrong on a cluster, and how the `slurm` profile gets over it."""

import os
import re
import time

import numpy as np
import pytest

pytestmark = pytest.mark.slow

STEPS = 150
MODEL = "results/smoke/diffpcg/chair/cnf/model.safetensors"


def test_a_cancelled_and_forgotten_job_asks_for_more_and_goes_on(cluster, snakemake, tmp_path):
    """The driver is a job itself, and squeue forgets every job as soon as it ends."""
    (tools := tmp_path / "tools").mkdir()
    (tools / "squeue").write_text(
        '#!/bin/sh\n/usr/bin/squeue "$@" | sed -E "/CANCELLED|COMPLETED|FAILED/d"\n'
    )
    (tools / "squeue").chmod(0o755)
    # The cluster's GPUs are mocks, so the device is named.
    settings = {"device": "cpu", "diffpcg": {"steps": STEPS, "checkpoint_seconds": 0.01}}
    path, deadline = f"{tools}{os.pathsep}{os.environ['PATH']}", time.monotonic() + 600
    run = cluster.start(tmp_path, "smoke", settings, MODEL, in_a_job=True, PATH=path)
    while not list((tmp_path / MODEL).parent.glob(".checkpoints/*.safetensors")):
        assert run.poll() is None and time.monotonic() < deadline, (tmp_path / "output.txt").read_text()
        time.sleep(0.05)
    cluster.call("scancel", cluster.jobs(tmp_path)[-1]["JobId"])
    cluster.finish(run, tmp_path)

    driver, first, second = cluster.jobs(tmp_path)
    assert (driver["name"], first["JobState"], second["JobState"]) == ("driver", "CANCELLED", "COMPLETED")
    assert (first["TimeLimit"], second["TimeLimit"]) == ("00:15:00", "00:30:00")
    less, more = (int(job["MinMemoryNode"].removesuffix("M")) for job in (first, second))
    assert less > 4000 and more == pytest.approx(1.5 * less, abs=2)

    log = (tmp_path / "results/smoke/logs/train_shapes/chair/cnf.log").read_text()
    assert 0 < int(re.search(r"resuming from the checkpoint at step (\d+)", log)[1]) < STEPS
    snakemake(tmp_path / "local", MODEL, settings=settings)
    assert (tmp_path / MODEL).read_bytes() == (tmp_path / "local" / MODEL).read_bytes()


def test_a_job_that_cannot_use_its_gpu_says_so(cluster, tmp_path):
    """With a user's own data too, whose categories are prepared in one submission."""
    for category in ("cups", "my mugs (v2)"):
        (folder := tmp_path / "shapes" / category).mkdir(parents=True)
        for index, cloud in enumerate(np.random.default_rng(0).normal(size=(20, 128, 3))):
            np.save(folder / f"{index}.npy", cloud)
    settings = {"diffpcg": {"data": "shapes", "categories": ["cups"], "autoencoder": {"categories": "all"}}}
    target = "results/smoke/autoencoder/model.safetensors"
    cluster.finish(cluster.start(tmp_path, "smoke", settings, target, "--retries", "0"), tmp_path, status=1)
    assert [job["JobState"] for job in cluster.jobs(tmp_path)] == ["COMPLETED", "FAILED"]
    log = (tmp_path / "results/smoke/logs/train_joint_autoencoder.log").read_text()
    assert "the job was given a GPU" in log and "cannot use one" in log

"""How the driver reads job states, from mocks of squeue and sacct. The test cluster has no accounting."""

import asyncio
import os
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from pointdrift.workflow.slurm import check_active_jobs

DOWN = None


@pytest.fixture
def poll(tmp_path, monkeypatch):
    """What the driver makes of job 17, given the two commands' output."""
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    job = SimpleNamespace(external_jobid="17", aux={"slurm_logfile": "17.log"})

    async def active(executor):
        return [found async for found in check_active_jobs(executor, [job])]

    def run(squeue, sacct):
        for name, output in {"squeue": squeue, "sacct": sacct}.items():
            (tmp_path / name).write_text("#!/bin/sh\n" + ("exit 1" if output is DOWN else f"echo '{output}'"))
            (tmp_path / name).chmod(0o755)
        executor = Mock()
        waits = bool(asyncio.run(active(executor)))
        done, failed = executor.report_job_success.called, executor.report_job_error.called
        return "waits" * waits + "done" * done + "failed" * failed

    return run


@pytest.mark.parametrize(
    ("squeue", "sacct", "outcomes"),
    [
        ("17|RUNNING", DOWN, ["waits"] * 3),
        (DOWN, DOWN, ["waits"] * 3),
        ("16|FAILED\n17|COMPLETED", DOWN, ["done"]),
        ("17|TIMEOUT", DOWN, ["failed"]),
        ("", "17|CANCELLED by 1000", ["failed"]),
        ("", "17|COMPLETED", ["done"]),
        ("", "17|PENDING", ["waits"] * 3),
        ("", DOWN, ["waits", "done"]),
        ("17|PREEMPTED", DOWN, ["waits", "failed"]),
        ("", "17|NODE_FAIL", ["waits", "failed"]),
    ],
)
def test_the_driver_waits_only_for_a_job_that_may_still_end(poll, squeue, sacct, outcomes):
    assert [poll(squeue, sacct) for _ in outcomes] == outcomes


def test_a_job_that_slurm_requeues_is_not_submitted_again(poll):
    states = ["PREEMPTED", "PENDING", "NODE_FAIL", "RUNNING", "PREEMPTED", "COMPLETED"]
    assert [poll(f"17|{state}", DOWN) for state in states] == ["waits"] * 5 + ["done"]

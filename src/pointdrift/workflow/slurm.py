"""What the `slurm` profile changes in Snakemake's SLURM plugin, so that no run hangs or loses its cluster."""

import asyncio
import os
import subprocess
from collections.abc import AsyncIterator, Collection
from typing import Any

_FORGOTTEN = "FORGOTTEN"
_FAILED = ("BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "OUT_OF_MEMORY", "TIMEOUT")
#: SLURM may be about to requeue or to list such a job, so its state counts only when seen twice in a row.
_DOUBTFUL = ("NODE_FAIL", "PREEMPTED", _FORGOTTEN)
#: These say how to reach the cluster. The other SLURM_ variables describe the job that we run in.
_SITE_VARIABLES = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT")


def adapt(executor: Any) -> None:
    """Replace two methods of the plugin's `Executor` class, before Snakemake makes one."""
    executor.check_active_jobs = check_active_jobs
    executor.additional_general_args = _job_arguments
    if "SLURM_JOB_ID" in os.environ:  # The plugin would remove the site's variables too.
        for name in [name for name in os.environ if name.startswith("SLURM_")]:
            if name not in _SITE_VARIABLES:
                del os.environ[name]


def _job_arguments(executor: Any) -> str:
    """A job runs as the batch script itself. The job-step plugin would call srun without SLURM_CONF."""
    return "--executor slurm-jobstep --jobs 1" if executor.array_jobs else ""


async def check_active_jobs(executor: Any, jobs: list[Any]) -> AsyncIterator[Any]:
    """Report the jobs that have ended, and yield the others."""
    settings = executor.workflow.executor_settings
    executor.next_seconds_between_status_checks = settings.init_seconds_before_status_checks
    if not jobs:
        return
    states = await asyncio.to_thread(job_states, executor.run_uuid, [job.external_jobid for job in jobs])
    for job in jobs:
        state, before = states.get(job.external_jobid), job.aux.get("state")
        job.aux["state"] = state
        if state not in ("COMPLETED", *_FAILED) and not (state in _DOUBTFUL and state == before):
            yield job
        elif state in ("COMPLETED", _FORGOTTEN):
            # Outputs are written atomically, and Snakemake retries a job whose outputs are missing.
            executor.report_job_success(job)
        else:
            message = f"SLURM job {job.external_jobid} ended as {state}. "
            executor.report_job_error(job, msg=message, aux_logs=[str(job.aux["slurm_logfile"])])


def job_states(name: str, ids: Collection[str]) -> dict[str, str]:
    """From squeue, or else from the accounting, if there is any. Empty while the controller is down."""
    states = _ask("squeue", "--all", "--array", "--states=all", "--format=%i|%T", f"--name={name}")
    if states is None:
        return {}
    if missing := [job for job in ids if job not in states]:
        options = ["--allocations", "--allclusters", "--parsable2", "--format=JobID,State"]
        states |= _ask("sacct", *options, f"--name={name}", f"--jobs={','.join(missing)}") or {}
    return {job: states.get(job, _FORGOTTEN) for job in ids}


def _ask(*command: str) -> dict[str, str] | None:
    # A user's own filters could hide our jobs.
    variables = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    try:
        done = subprocess.run(
            [*command, "--noheader"], capture_output=True, text=True, env=variables, timeout=60, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    rows = (line.replace("|", " ").split() for line in done.stdout.splitlines())
    return {row[0]: row[1] for row in rows if len(row) > 1}  # As in "17|CANCELLED by 1000".

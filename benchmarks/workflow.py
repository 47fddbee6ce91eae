"""The default run, as a newcomer starts it. In wall time, so it needs an idle machine."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.harness import Result
from pointdrift.files import PROJECT


def run(data: Path) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        seconds, gigabytes = default_run(folder)
        yield Result("`snakemake --cores 8 all`", "the limit", seconds / 60, 15, 1, "min")
        yield Result("Its peak memory, over all processes", "the limit", gigabytes, 6, 1, "GB")
        yield Result("A second run", "the limit", default_run(folder)[0], 5, 1)


def default_run(folder: str) -> tuple[float, float]:
    command = [sys.executable, "-m", "snakemake", "--snakefile", PROJECT / "Snakefile", "--cores", "8", "all"]
    as_given = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    began, peak = time.perf_counter(), 0
    with Path(folder, "log").open("w+") as log:
        process = psutil.Popen(command, cwd=folder, env=as_given, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                # A page that processes share counts once.
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
                process.wait(2)
    if process.returncode:
        raise RuntimeError(Path(folder, "log").read_text()[-4000:])
    return time.perf_counter() - began, peak / 1e9

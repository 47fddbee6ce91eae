"""What every benchmark shares. A module has `run(data: Path) -> Iterator[Result]`."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

POINTDRIFT = str(Path(sys.executable).with_name("pointdrift"))


@dataclass(frozen=True)
class Result:
    """Our cost beside a peer's, from the same run. `target` is the least ratio of theirs to ours."""

    work: str
    peer: str
    ours: float
    theirs: float
    target: float | None = None
    unit: str = "s"

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


def growth(work: str, sizes: Sequence[float], costs: Sequence[float], unit: str) -> Result:
    """The largest of three jobs, against the straight line through the costs of the two smaller ones.

    Starting a process costs the same at every size, so the line counts it once. Where it is most of the
    largest job, the costs show nothing about growth, and there is no target.
    """
    slope = max(0, (costs[1] - costs[0]) / (sizes[1] - sizes[0]))
    expected = costs[1] + slope * (sizes[2] - sizes[1])
    if costs[2] < 1.5 * costs[0]:
        return Result(work, "a straight line (mostly fixed cost)", costs[2], expected, None, unit)
    return Result(work, "a straight line", costs[2], expected, 0.8, unit)  # Timings are not exact.


def cpu_seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The least CPU time that `work` takes in this process. `command_cost` times another."""

    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(repeats))


def read(data: Path, category: str, count: int | None = None) -> np.ndarray:
    """A category's clouds of every split, shuffled."""
    files = sorted((data / category).glob("*/*.npy"))
    return np.stack(
        [np.load(files[index]) for index in np.random.default_rng(0).permutation(len(files))[:count]]
    )


def command_cost(*command: object, cwd: Path | None = None) -> tuple[float, float]:
    """The CPU seconds of a command, and the peak megabytes of its largest process."""
    # A small process of its own starts the command, as a child's peak memory begins at its parent's.
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr); "
        "used = resource.getrusage(resource.RUSAGE_CHILDREN); "
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 ** (sys.platform != 'darwin') / 1e6)"
    )
    done = subprocess.run(
        [sys.executable, "-c", launcher, *map(str, command)], cwd=cwd, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr[-4000:])
    seconds, megabytes = map(float, done.stdout.split())
    return seconds, megabytes

"""What every benchmark shares. A module has `run(data: Path) -> Iterator[Result]`."""

import resource
import time
from collections.abc import Callable
from dataclasses import dataclass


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


def cpu_seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The least CPU time that `work` takes, with that of the processes it waits for."""

    def now() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    def once() -> float:
        start = now()
        work()
        return now() - start

    return min(once() for _ in range(repeats))

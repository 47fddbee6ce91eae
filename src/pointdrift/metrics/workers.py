"""Threads for kernels that release the GIL."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from typing import Any, Self

from pointdrift.errors import InputError
from pointdrift.runtime.progress import progress

#: Brief work on so many items may add up to seconds.
_MANY = 2000


class Workers:
    """A pool whose caller only waits, so that Ctrl-C reaches it at once and drops the work that is queued."""

    def __init__(self, threads: int | None = None) -> None:
        if threads is None:
            threads = (
                len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
            )
        if threads < 1:
            raise InputError(f"threads is {threads}. Give 1 or more, or leave it out to use every core.")
        self.threads = threads
        self._pool = ThreadPoolExecutor(threads)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self._pool.submit(work, *arguments)

    def map(self, work: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        return self._pool.map(work, items)

    def map_brief(
        self, work: Callable[[Any], Any], items: Sequence[Any], what: str = "Preparing"
    ) -> Iterator[Any]:
        """`map` for work so brief that handing items over one by one would rival it."""
        runs = self.map(lambda run: [work(item) for item in items[run]], self.shares(len(items), 32))
        results = chain.from_iterable(runs)
        if what and len(items) >= _MANY:
            return iter(progress(results, what=what, total=len(items), unit="shape"))
        return results

    def shares(self, count: int, most: int) -> Iterator[slice]:
        """Cut `count` items into runs of up to `most`, shorter at the end, so threads finish together."""
        start = 0
        while start < count:
            stop = start + max(1, min(most, (count - start) // (2 * self.threads - 1)))
            yield slice(start, stop)
            start = stop

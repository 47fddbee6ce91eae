"""The shapes nearest to others."""

from typing import Any

import numpy as np

from pointdrift.errors import InputError
from pointdrift.metrics.checkpoint import Checkpoint
from pointdrift.metrics.distances import Distance, distance_named
from pointdrift.metrics.inputs import Clouds, as_sets
from pointdrift.metrics.search import Search
from pointdrift.metrics.workers import Workers

#: The relative gap between a reported distance's lower and upper bound, unless asked otherwise.
TOLERANCE = 1e-4
#: Queries are taken in blocks, so that memory does not grow with the product of the two sets.
_QUERIES_AT_ONCE, _PAIRS_AT_ONCE = 2000, 10**7


def nearest(
    queries: Any,
    candidates: Any,
    distance: str = "cd",
    k: int = 1,
    threads: int | None = None,
    *,
    tolerance: float = TOLERANCE,
    checkpoint: Checkpoint | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The indices of each query's `k` nearest candidates, nearest first, and their distances: each (Q, k).

    The indices are those that the whole matrix of exact distances would give, with a tie going to the
    lowest. The distances are right to a relative `tolerance`.
    """
    queries, candidates = as_sets(queries=queries, candidates=candidates)
    kind = distance_named(distance, queries, candidates)
    require_tolerance(tolerance)
    if not 1 <= k <= len(candidates):
        raise InputError(f"k is {k}. Give a number from 1 to that of the candidates, {len(candidates)}.")
    step = max(1, min(_QUERIES_AT_ONCE, _PAIRS_AT_ONCE // len(candidates)))
    with Workers(threads) as workers:
        blocks = [
            _nearest(kind, queries[start : start + step], candidates, k, tolerance, workers, checkpoint)
            for start in range(0, len(queries), step)
        ]
    indices, distances = map(np.concatenate, zip(*blocks, strict=True))
    return indices, distances


def _nearest(
    kind: type[Distance],
    queries: Clouds,
    candidates: Clouds,
    k: int,
    tolerance: float,
    workers: Workers,
    checkpoint: Checkpoint | None,
) -> tuple[np.ndarray, np.ndarray]:
    rows = np.arange(len(queries))
    allowed = np.tile(np.arange(len(queries) + len(candidates)) >= len(queries), (len(queries), 1))
    found = np.empty((len(queries), k), int)
    search = Search(kind, [*queries, *candidates], len(queries), workers, checkpoint)
    for rank in range(k):
        found[:, rank] = search.nearest(rows, allowed, tolerance=tolerance, depth=k - rank)
        allowed[rows, found[:, rank]] = False
    return found - len(queries), search.distances(rows[:, None], found)


def require_tolerance(tolerance: float) -> None:
    if not 0 <= tolerance < 1:
        raise InputError(f"tolerance is {tolerance}. Give a relative error from 0 (exact) to below 1.")

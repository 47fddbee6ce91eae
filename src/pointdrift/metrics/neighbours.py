"""The shapes nearest to others."""

from typing import Any

import numpy as np

from pointdrift.errors import InputError
from pointdrift.metrics.bounds import Bounds
from pointdrift.metrics.checkpoint import Checkpoint
from pointdrift.metrics.distances import distance_named
from pointdrift.metrics.inputs import as_sets
from pointdrift.metrics.search import Search
from pointdrift.metrics.workers import Workers

#: The relative gap between a reported distance's lower and upper bound, unless asked otherwise.
TOLERANCE = 1e-4
#: Queries are taken in parts, so that memory does not grow with the product of the two sets.
_QUERIES_AT_ONCE, _PAIRS_AT_ONCE = 5000, 10**8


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
    saved = checkpoint or Checkpoint()
    found, distances = (saved.track(np.full((len(queries), k), fill)) for fill in (-1, np.nan))
    step = max(1, min(_QUERIES_AT_ONCE, _PAIRS_AT_ONCE // len(candidates)))
    with Workers(threads) as workers:
        for start in range(0, len(queries), step):
            some = queries[start : start + step]
            clouds = [*some, *candidates]
            search = Search(kind, clouds, Bounds(len(some), len(clouds)), workers)
            missing = np.flatnonzero(found[start : start + step, 0] < 0)
            part = f", part {start // step + 1} of {-(-len(queries) // step)}" * (step < len(queries))
            for block in search.blocks(missing, f"Nearest by {kind.name}{part}"):
                allowed = np.tile(np.arange(len(clouds)) >= len(some), (len(block), 1))
                for rank in range(k):
                    winners = search.nearest(block, allowed, tolerance=tolerance, depth=k - rank)
                    allowed[np.arange(len(block)), winners] = False
                    found[start + block, rank] = winners - len(some)
                distances[start + block] = search.distances(block[:, None], found[start + block] + len(some))
                saved.save_if_due()
            del search  # Before the next one is built.
    return found, distances


def require_tolerance(tolerance: float) -> None:
    if not 0 <= tolerance < 1:
        raise InputError(f"tolerance is {tolerance}. Give a relative error from 0 (exact) to below 1.")

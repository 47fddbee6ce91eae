"""Nearest shapes without the whole matrix of distances.

Every pair of shapes has a lower and an upper bound. A candidate *contends* for a query while its lower
bound is not above the query's least upper bound. Each round tightens the most promising contenders of
every open query, and gives up on a pair as soon as it stops contending. What a round does depends on
the bounds alone, so the number of threads changes nothing.
"""

import hashlib
from collections.abc import Iterator

import numpy as np

from pointdrift.errors import InputError
from pointdrift.metrics.checkpoint import Checkpoint
from pointdrift.metrics.distances import Distance
from pointdrift.metrics.inputs import Clouds
from pointdrift.metrics.workers import Workers
from pointdrift.runtime.progress import progress

#: A pair's bounds and the search's working copies take up to 60 bytes.
MOST_PAIRS = 10**8
#: The most contenders of one query that a round takes on.
_WIDEST_ROUND = 128


def fingerprint(cloud: np.ndarray) -> bytes:
    return hashlib.sha256(cloud.tobytes()).digest() + cloud.dtype.char.encode()


def require_searchable(queries: int, shapes: int) -> None:
    if queries * shapes > MOST_PAIRS:
        raise InputError(
            f"Comparing {queries:,} shapes with {shapes:,} makes more than {MOST_PAIRS:,} pairs. "
            "Use fewer shapes."
        )


class Search:
    """What is known of the distances from the first `queries` of `clouds` to all of them."""

    def __init__(
        self,
        kind: type[Distance],
        clouds: Clouds,
        queries: int,
        workers: Workers,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        require_searchable(queries, len(clouds))
        # Repeated shapes would tie, and ties are dear. They share one row and column instead.
        seen: dict[bytes, int] = {}
        self._ids = np.array([seen.setdefault(fingerprint(cloud), len(seen)) for cloud in clouds])
        distinct = [clouds[index] for index in np.unique(self._ids, return_index=True)[1]]
        self._distance, self._workers = kind(distinct, workers), workers
        self._checkpoint = checkpoint or Checkpoint()

        rows = self._ids[:queries].max() + 1
        lower = np.zeros((rows, len(distinct)))
        for row, floors in enumerate(workers.map_brief(self._distance.floors, range(rows))):
            lower[row, row:], lower[row:, row] = floors, floors[: rows - row]
        upper, levels = np.full(lower.shape, np.inf), np.zeros(lower.shape, np.int8)
        np.fill_diagonal(upper, 0)
        np.fill_diagonal(levels, self._distance.last_level + 1)
        #: `_levels` holds the level that each pair is due for.
        self._lower, self._upper, self._levels = map(self._checkpoint.track, (lower, upper, levels))

    def nearest(
        self,
        queries: np.ndarray,
        allowed: np.ndarray,
        *,
        tolerance: float | None = None,
        labels: np.ndarray | None = None,
        depth: int = 1,
    ) -> np.ndarray:
        """The index of each query's nearest among the shapes that its row of `allowed` marks.

        A tie goes to the lowest index. With `tolerance`, the distance to it is made known that well.
        With `labels`, one for each shape, the answer is only some shape with the nearest one's label.
        `depth` is how many neighbours the caller will ask for in turn, and only saves repeating work.
        """
        columns = np.flatnonzero(allowed.any(axis=0))
        allowed, ids = allowed[:, columns], self._ids[columns]
        labels = ids if labels is None else labels[columns]
        winners, waiting = np.empty(len(queries), int), np.arange(len(queries))
        width = 1.0
        with progress(what=f"Nearest by {self._distance.name}", total=int(allowed.sum()), unit="pair") as bar:
            while len(waiting):
                rows = self._ids[queries[waiting]]
                lower, levels = self._lower[rows][:, ids], self._levels[rows][:, ids]
                upper = np.where(allowed[waiting], self._upper[rows][:, ids], np.inf)
                contending = allowed[waiting] & (lower <= upper.min(axis=1, keepdims=True))
                first = contending.argmax(axis=1)
                winners[waiting] = columns[first]

                unsure = (contending & (labels != labels[first, None])).any(axis=1)
                if tolerance is not None:
                    # A sole contender goes straight to the level that its distance needs.
                    levels[~unsure] = levels[~unsure].clip(min=self._distance.level_for(tolerance))
                    leader = np.arange(len(rows)), first
                    unsure |= upper[leader] > lower[leader] * (1 + tolerance)
                due = contending & unsure[:, None] & (levels <= self._distance.last_level)
                bar.update(bar.total - int(due.sum()) - bar.n)

                row, column = self._most_promising(due, lower, levels, int(width))
                cutoffs = np.partition(upper, depth - 1, axis=1)[:, depth - 1]
                self._tighten(rows[row], ids[column], cutoffs[row], levels[row, column])
                self._checkpoint.save_if_due()
                waiting, width = waiting[due.any(axis=1)], min(1.5 * width, _WIDEST_ROUND)
        return winners

    def distances(self, queries: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The distances of pairs that `nearest` found with a tolerance."""
        pairs = self._ids[queries], self._ids[others]
        lower, upper = self._lower[pairs], self._upper[pairs]
        return lower + self._distance.lean * (upper - lower)

    def _most_promising(
        self, due: np.ndarray, lower: np.ndarray, levels: np.ndarray, width: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """In each row, of the due pairs at the earliest level, the `width` with the lowest lower bounds."""
        last_level = self._distance.last_level
        earliest = np.where(due, levels, last_level).min(axis=1, keepdims=True)
        keys = np.where(due & (levels == earliest), lower, np.inf)
        best = np.argsort(keys, axis=1, kind="stable")[:, :width]
        taken = np.take_along_axis(keys, best, axis=1) < np.inf
        taken[:, 1:] &= earliest < last_level  # An exact solver cannot give up early, so one at a time.
        row, rank = np.nonzero(taken)
        return row, best[row, rank]

    def _tighten(
        self, rows: np.ndarray, columns: np.ndarray, cutoffs: np.ndarray, levels: np.ndarray
    ) -> None:
        """Take each pair through its level, or past its cutoff."""
        # A pair that both of its shapes ask for is done once, to the higher cutoff.
        pairs = np.sort(np.column_stack([rows, columns]), axis=1)
        order = np.argsort(-cutoffs, kind="stable")
        chosen = order[np.unique(pairs[order] @ [self._lower.shape[1], 1], return_index=True)[1]]
        pairs, cutoffs, levels = pairs[chosen], cutoffs[chosen], levels[chosen]

        def work(batch: tuple[np.ndarray, int]) -> tuple[np.ndarray, np.ndarray]:
            members, level = batch
            return members, self._distance.bounds(pairs[members], cutoffs[members], level)

        bounds = np.empty((len(pairs), 2))
        for members, found in self._workers.map(work, self._batches(levels)):
            bounds[members] = found

        lower = np.maximum(self._lower[*pairs.T], bounds[:, 0])
        upper = np.minimum(self._upper[*pairs.T], bounds[:, 1])
        # A pair that was cut short may yet be needed by another query, at the same level.
        finished = (bounds[:, 0] <= cutoffs) | (levels == self._distance.last_level)
        levels = np.where(finished, levels + 1, self._levels[*pairs.T])
        mirrored = pairs[:, 1] < len(self._lower)
        for table, values in ((self._lower, lower), (self._upper, upper), (self._levels, levels)):
            table[*pairs.T] = values
            table[*pairs[mirrored, ::-1].T] = values[mirrored]

    def _batches(self, levels: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
        """Runs of pairs that are due for the same level, the dearest first."""
        most = self._distance.batch_points // self._distance.blocks.counts.max()
        for level in np.unique(levels)[::-1].tolist():
            members = np.flatnonzero(levels == level)
            for share in self._workers.shares(
                len(members), 1 if level == self._distance.last_level else most
            ):
                yield members[share], level

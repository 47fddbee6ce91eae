"""Nearest shapes without the whole matrix of distances.

Every pair of shapes has a lower and an upper bound. A candidate *contends* for a query while its lower
bound is not above the query's least upper bound. Each round tightens the most promising contenders of
every open query, and gives up on a pair as soon as it stops contending. What a round does depends on
the bounds alone, so the number of threads changes nothing.
"""

import hashlib
import time
from collections.abc import Callable, Iterator

import numpy as np

from pointdrift.errors import InputError
from pointdrift.metrics.bounds import Bounds
from pointdrift.metrics.distances import Distance
from pointdrift.metrics.inputs import Clouds, chosen
from pointdrift.metrics.workers import Workers
from pointdrift.runtime.progress import progress

#: Of samples and references together. The bounds of their pairs then take 1.6 GB.
MOST_SHAPES = 20_000
#: A block of queries starts small, to show the time left soon, and grows, to keep many threads busy.
_FIRST_BLOCK, _LARGEST_BLOCK = 4, 128
#: Working arrays take about 60 bytes for each pair of a block.
_PAIRS_IN_BLOCK = 2**21
#: A query that has spent so many steps on lower bounds alone tries its best candidate, which may settle it.
_PATIENCE = 6
_LOWER_HALF = 2**32 - 1


def fingerprint(cloud: np.ndarray) -> bytes:
    return hashlib.sha256(cloud.tobytes()).digest() + cloud.dtype.char.encode()


def require_searchable(samples: int, references: int) -> None:
    if samples + references > MOST_SHAPES:
        raise InputError(
            f"There are {samples:,} samples and {references:,} references, and a score takes up to "
            f"{MOST_SHAPES:,} together. Use fewer shapes."
        )


class Search:
    """What is known of the distances from some of `clouds` to all of them.

    `bounds` has a column for each cloud, and a row for each up to the last query. The last `references`
    clouds come first in it, so a later search with the same references takes over the work among them.
    A directed distance has the reference as A in a mixed pair, and otherwise the candidate.
    """

    def __init__(
        self, kind: type[Distance], clouds: Clouds, bounds: Bounds, workers: Workers, references: int = 0
    ) -> None:
        # Repeated shapes would tie, and ties are expensive. They share one row and column instead.
        seen: dict[tuple[bytes, bool], int] = {}
        order, self._ids = np.roll(np.arange(len(clouds)), references), np.empty(len(clouds), int)
        for place, key in enumerate(workers.map_brief(fingerprint, chosen(clouds, order))):
            self._ids[order[place]] = seen.setdefault((key, kind.directed and place < references), len(seen))
        distinct = chosen(clouds, order[np.unique(self._ids[order], return_index=True)[1]])
        self._references = len(set(self._ids[order[:references]]))
        self._distance, self._bounds, self._workers = kind(distinct, workers), bounds, workers
        self._batch = max(1, kind.batch_points // self._distance.blocks.counts.max())
        self._tick: Callable[[], object] = lambda: None
        bounds.keep(self._references)

    def blocks(self, queries: np.ndarray, what: str) -> Iterator[np.ndarray]:
        """`queries` in blocks that are ready for `nearest`, with progress shown as they are answered.

        They are shuffled, so the first ones show how long the others will take.
        """
        queries = np.random.default_rng(0).permutation(queries)
        most = min(_LARGEST_BLOCK, max(1, _PAIRS_IN_BLOCK // len(self._ids)))
        if len(queries) > _LARGEST_BLOCK:
            self._compile()
        done, block, started = 0, queries[:0], time.monotonic()
        block_started = started

        def tick() -> None:
            """A block's queries end together, so until then go by the pace so far."""
            if done:
                expected = done * (time.monotonic() - block_started) / (block_started - started or 1)
                bar.update(max(0, done + int(min(expected, 0.9 * len(block))) - bar.n))

        self._tick = tick
        with progress(what=what, total=len(queries), unit="shape", smoothing=0, miniters=0) as bar:
            while done < len(queries):
                block = queries[done : done + min(most, _FIRST_BLOCK + done)]
                self._start(np.unique(self._ids[block]))
                yield block
                done, block_started = done + len(block), time.monotonic()
                tick()

    def _compile(self) -> None:
        """The kernels' first calls can take seconds, which would be taken for the pace of the work."""
        self._workers.submit(self._distance.floors, 0).result()
        for level in range(self._distance.last_level):
            self._workers.submit(self._distance.bounds, np.zeros((1, 2), int), np.zeros(1), level).result()

    def _start(self, rows: np.ndarray) -> None:
        for row, floors in zip(
            rows, self._workers.map_brief(self._distance.floors, rows.tolist()), strict=True
        ):
            self._bounds.raise_row(row, floors)
        if not self._distance.directed:
            zeros, solved = np.zeros(len(rows)), np.full(len(rows), self._distance.last_level + 1)
            self._bounds.write(rows, rows, (zeros, zeros, solved), zeros, np.zeros(len(rows), bool))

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
        labels = self._ids if labels is None else labels
        last_level = self._distance.last_level
        ranked, floors, cutoffs = self._ranked(queries, allowed, depth)
        winners, waiting = np.empty(len(queries), int), np.arange(len(queries))
        steps = np.zeros((len(queries), last_level + 1), int)
        reach = 16 + depth
        while len(waiting):
            # Only the first candidates are looked at, and more while those beyond may contend.
            columns, listed = ranked[waiting, :reach], floors[waiting, :reach] < np.inf
            rows, ids = self._ids[queries[waiting]], self._ids[columns]
            lower, upper, levels = self._bounds.read(rows[:, None], ids)
            upper[~listed] = np.inf
            cutoffs[waiting] = np.minimum(cutoffs[waiting], _least(upper, depth))
            best = np.minimum(cutoffs[waiting], upper.min(axis=1))[:, None]
            contending = listed & (lower <= best)
            beyond = floors[waiting, reach : reach + 1]
            unseen = ((beyond <= best) & (beyond < np.inf)).any(axis=1)
            leader = np.arange(len(rows)), np.where(contending, columns, len(labels)).argmin(axis=1)
            winners[waiting] = columns[leader]

            unsure = (contending & (labels[columns] != labels[columns[leader]][:, None])).any(axis=1)
            if tolerance is not None:
                # A sole contender goes straight to the level that its distance needs.
                sole = ~unsure & ~unseen
                levels[sole] = levels[sole].clip(min=self._distance.level_for(tolerance))
                unsure |= sole & (upper[leader] > lower[leader] * (1 + tolerance))
            due = contending & unsure[:, None] & (levels <= last_level)

            row, column = self._most_promising(due, lower, levels, steps[waiting])
            np.add.at(steps, (waiting[row], levels[row, column]), 1)
            self._tighten(rows[row], ids[row, column], cutoffs[waiting[row]], levels[row, column])
            reach *= 2 if unseen.any() else 1
            waiting = waiting[due.any(axis=1) | unseen]
        return winners

    def distances(self, queries: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The distances of pairs that `nearest` found with a tolerance."""
        lower, upper, _ = self._bounds.read(self._ids[queries], self._ids[others])
        return lower + self._distance.lean * (upper - lower)

    def _ranked(
        self, queries: np.ndarray, allowed: np.ndarray, depth: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each query's candidates by lower bound; those bounds, infinite if not allowed; and its cutoff."""
        columns = np.flatnonzero(allowed.any(axis=0))
        lower, upper, _ = self._bounds.read(self._ids[queries, None], self._ids[columns])
        barred = ~allowed[:, columns]
        lower[barred] = upper[barred] = np.inf
        # Numbers that are not negative sort as their bits do. With the column in their lower half, ties
        # fall the same way on every processor, and a plain sort will do.
        keys = np.sort(lower.view(np.int64) & ~_LOWER_HALF | columns, axis=1)
        return keys & _LOWER_HALF, (keys & ~_LOWER_HALF).view(float), _least(upper, depth)

    def _most_promising(
        self, due: np.ndarray, lower: np.ndarray, levels: np.ndarray, steps: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """In each row, the due pair with the lowest lower bound, and the next lowest at its level.

        `steps` counts what each query has taken at each level. It takes half as many again.
        """
        rows, last_level = np.arange(len(due)), self._distance.last_level
        solving = self._distance.level_for(1)  # The first level that gives an upper bound.
        keys = np.where(due, lower, np.inf)
        level = levels[rows, keys.argmin(axis=1)]
        impatient = (steps.sum(axis=1) >= _PATIENCE) & ~steps[:, solving:].any(axis=1)
        level = np.where(impatient, np.where(due & (levels <= solving), levels, 0).max(axis=1), level)
        # A pair that is solved roughly waits until its rivals are too.
        earliest = np.where(due, levels, last_level).min(axis=1)
        level = np.where(level > solving, earliest, np.maximum(level, earliest))
        # An exact solver cannot give up early, so it takes one pair at a time.
        width = np.where(level == last_level, 1, 1 + steps[rows, level] // 2)
        keys[levels != level[:, None]] = np.inf
        best = np.argsort(keys, axis=1, kind="stable")[:, : width.max()]
        taken = (np.take_along_axis(keys, best, axis=1) < np.inf) & (
            np.arange(best.shape[1]) < width[:, None]
        )
        row, rank = np.nonzero(taken)
        return row, best[row, rank]

    def _tighten(
        self, rows: np.ndarray, columns: np.ndarray, cutoffs: np.ndarray, levels: np.ndarray
    ) -> None:
        """Take each pair through its level, or past its cutoff."""
        mixed = (rows < self._references) != (columns < self._references)
        mirrored, pairs = mixed | (not self._distance.directed), np.column_stack([columns, rows])
        pairs[mirrored] = np.sort(pairs[mirrored], axis=1)
        # A pair that both of its shapes ask for is done once, to the higher cutoff.
        order = np.argsort(-cutoffs, kind="stable")
        chosen = order[np.unique(pairs[order] @ [len(self._ids), 1], return_index=True)[1]]
        rows, columns, pairs, mirrored, cutoffs, levels = (
            array[chosen] for array in (rows, columns, pairs, mirrored, cutoffs, levels)
        )

        def work(batch: tuple[np.ndarray, int]) -> tuple[np.ndarray, np.ndarray]:
            members, level = batch
            return members, self._distance.bounds(pairs[members], cutoffs[members], level)

        found = np.empty((len(pairs), 2))
        for members, bounds in self._workers.map(work, self._batches(levels)):
            found[members] = bounds
            self._tick()

        lower, upper, before = self._bounds.read(rows, columns)
        # A pair that was cut short may yet be needed by another query, at the same level.
        finished = (found[:, 0] <= cutoffs) | (levels == self._distance.last_level)
        known = (
            np.maximum(lower, found[:, 0]),
            np.minimum(upper, found[:, 1]),
            np.where(finished, levels + 1, before),
        )
        self._bounds.write(rows, columns, known, cutoffs, mirrored)

    def _batches(self, levels: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
        """Runs of pairs that are due for the same level, the most expensive first."""
        for level in np.unique(levels)[::-1].tolist():
            members = np.flatnonzero(levels == level)
            most = 1 if level == self._distance.last_level else self._batch
            for share in self._workers.shares(len(members), most):
                yield members[share], level


def _least(values: np.ndarray, rank: int) -> np.ndarray:
    """The `rank`th least of each row, counting from 1."""
    return values.min(axis=1) if rank == 1 else np.partition(values, rank - 1, axis=1)[:, rank - 1]

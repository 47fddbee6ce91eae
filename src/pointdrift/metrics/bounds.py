"""What is known of the distances between many shapes, in four bytes for most pairs."""

import numpy as np

#: A cell with this bit holds the number of a record. No lower bound has it, as it is the sign bit.
_RECORDED = np.uint32(2**31)
_RECORD = np.dtype([("lower", float), ("upper", float), ("level", np.int8)])


class Bounds:
    """For each pair of a row and a column: a lower bound, an upper bound, and the level that is due next.

    Most pairs only ever get a lower bound. Their cell holds the leading half of its float64, which rounds
    down and keeps the range. The other pairs get a record.
    """

    def __init__(self, rows: int, columns: int) -> None:
        self._cells = np.zeros((rows, columns), np.uint32)
        self._records, self._count = np.zeros(0, _RECORD), 0

    def read(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        cells = self._cells.take(rows * self._cells.shape[1] + columns)
        lower, upper, levels = _decoded(cells), np.full(cells.shape, np.inf), np.zeros(cells.shape, np.int8)
        recorded = np.flatnonzero(cells >= _RECORDED)
        records = self._records[cells.take(recorded) - _RECORDED]
        for array, field in ((lower, "lower"), (upper, "upper"), (levels, "level")):
            array.put(recorded, records[field])
        return lower, upper, levels

    def raise_row(self, row: int, floors: np.ndarray) -> None:
        """Take in lower bounds for the first columns of a row. Records stay as they are."""
        cells = self._cells[row, : len(floors)]
        np.maximum(cells, _encoded(floors), out=cells)

    def write(
        self,
        rows: np.ndarray,
        columns: np.ndarray,
        known: tuple[np.ndarray, np.ndarray, np.ndarray],
        cutoffs: np.ndarray,
        mirrored: np.ndarray,
    ) -> None:
        """Store what `read` is to give. A lower bound that is above its cutoff stays so."""
        lower, upper, levels = known
        cells = np.maximum(self._cells[rows, columns], _encoded(lower))
        new = (cells < _RECORDED) & ((levels > 0) | (upper < np.inf) | (_decoded(cells) <= cutoffs))
        first, self._count = self._count, self._count + int(new.sum())
        if self._count > len(self._records):
            self._records = np.resize(self._records, 2 * self._count)
        cells[new] = _RECORDED + np.arange(first, self._count)
        recorded = cells >= _RECORDED
        for field, values in zip(("lower", "upper", "level"), known, strict=True):
            self._records[field][cells[recorded] - _RECORDED] = values[recorded]
        self._cells[rows, columns] = cells
        mirrored = mirrored & (columns < len(self._cells))
        self._cells[columns[mirrored], rows[mirrored]] = cells[mirrored]

    def keep(self, count: int) -> None:
        """Forget all but the pairs among the first `count` shapes."""
        self._cells[count:] = self._cells[:count, count:] = 0


def _encoded(lower: np.ndarray) -> np.ndarray:
    return (np.abs(lower.clip(min=0), dtype=float).view(np.uint64) >> 32).astype(np.uint32)  # abs: for -0.


def _decoded(cells: np.ndarray) -> np.ndarray:
    return ((cells & ~_RECORDED).astype(np.uint64) << 32).view(float)

"""Clouds laid out for the kernels: in float32, in blocks of 16 neighbouring points, each with its box."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pointdrift.metrics.kernels.compiled import inner, kernel
from pointdrift.metrics.kernels.lanes import WIDTH, load, maximum, multiply_add
from pointdrift.metrics.workers import Workers

#: Coordinates are clipped to this many typical radii, so that float32 can square them.
_FARTHEST = 1e15


class Blocks(NamedTuple):
    """Many clouds, end to end. Each fills whole groups of 16 blocks, repeating its last point to do so."""

    points: np.ndarray  #: (blocks, xyz, 16 points)
    boxes: np.ndarray  #: (groups, low xyz and high xyz, 16 blocks)
    starts: np.ndarray  #: (clouds + 1,) each cloud's first group
    counts: np.ndarray  #: (clouds,) its number of points


class Packed(NamedTuple):
    blocks: Blocks
    unit: float  #: the length that became 1
    errors: np.ndarray  #: (clouds,) how far rounding moved any point of a cloud, in the clouds' own units
    orders: dict[int, np.ndarray]  #: if asked for, each cloud's rows in the order of its blocks


def pack(clouds: Sequence[np.ndarray], workers: Workers, keep_orders: bool = False) -> Packed:
    """Centre and scale (n, 2|3) clouds together, so that float32 serves wherever they lie."""
    glimpses = [np.asarray(cloud[:64], float) for cloud in clouds[:: 1 + len(clouds) // 32]]
    centre = np.median(np.concatenate(glimpses), axis=0)
    unit = 2.0 ** np.frexp(np.median([np.abs(glimpse - centre).max() for glimpse in glimpses]))[1]
    counts = np.array([len(cloud) for cloud in clouds])
    starts = np.concatenate([[0], np.cumsum(-(-counts // WIDTH**2))])
    points, boxes = _aligned(starts[-1] * WIDTH, 3), _aligned(starts[-1], 6)

    orders: dict[int, np.ndarray] = {}

    def place(index: int) -> float:
        exact = np.zeros((3, counts[index]))
        exact[: len(centre)] = clouds[index].T
        exact[: len(centre)] -= centre[:, None]
        exact /= unit
        rounded = exact.clip(-_FARTHEST, _FARTHEST).astype(np.float32)
        first, last = starts[index : index + 2]
        _arrange(
            rounded, order := np.argsort(rounded), points[first * WIDTH : last * WIDTH], boxes[first:last]
        )
        if keep_orders:
            orders[index] = order[0]
        moved = np.sqrt(np.square(exact - rounded).sum(axis=0).max())
        # The other terms cover the centring, and squares too small for float32.
        return (moved + 1e-15 * np.abs(exact).max() + 1e-18) * unit

    errors = np.array(list(workers.map_brief(place, range(len(clouds)))))
    return Packed(Blocks(points, boxes, starts, counts), unit, errors, orders)


def _aligned(length: int, rows: int) -> np.ndarray:
    """An empty (length, rows, 16) array in which no row straddles two cache lines."""
    size = length * rows * WIDTH
    memory = np.empty(size + WIDTH, np.float32)
    return memory[-memory.ctypes.data % 64 // 4 :][:size].reshape(length, rows, WIDTH)


@kernel
def _arrange(cloud: np.ndarray, orders: np.ndarray, points: np.ndarray, boxes: np.ndarray) -> None:
    """Write a (3, n) cloud in the order of a k-d tree's leaves. `orders` sorts it along each axis."""
    count = cloud.shape[1]
    goes_left, spare = np.empty(count, np.int64), np.empty(count, np.int64)
    span = 2
    while span < count:
        span *= 2
    while span > 2:
        span //= 2
        for start in range(0, count - span, 2 * span):
            stop = min(start + 2 * span, count)
            widest, width = 0, -1.0
            for axis in range(3):
                extent = cloud[axis, orders[axis, stop - 1]] - cloud[axis, orders[axis, start]]
                if extent > width:
                    widest, width = axis, extent
            for rank in range(start, stop):
                goes_left[orders[widest, rank]] = rank < start + span
            for axis in range(3):  # A stable split keeps both halves sorted.
                left, right = start, start + span
                for rank in range(start, stop):
                    point = orders[axis, rank]
                    spare[left if goes_left[point] else right] = point
                    left, right = left + goes_left[point], right + 1 - goes_left[point]
                for rank in range(start, stop):
                    orders[axis, rank] = spare[rank]
    for block in range(len(points)):
        for axis in range(3):
            low, high = np.inf, -np.inf
            for lane in range(WIDTH):
                value = cloud[axis, orders[0, min(block * WIDTH + lane, count - 1)]]
                points[block, axis, lane] = value
                low, high = min(low, value), max(high, value)
            boxes[block // WIDTH, axis, block % WIDTH] = low
            boxes[block // WIDTH, axis + 3, block % WIDTH] = high


@inner
def cloud_of(blocks: Blocks, index: int) -> tuple[np.ndarray, np.ndarray, int]:
    """One cloud's points, boxes and number of points."""
    first, last = blocks.starts[index], blocks.starts[index + 1]
    return blocks.points[first * WIDTH : last * WIDTH], blocks.boxes[first:last], blocks.counts[index]


@inner
def column(array: np.ndarray, index: int, row: int) -> Any:
    """Three numbers from `row` on: point `index` of `points`, or a corner of box `index` of `boxes`."""
    major, lane = np.uint64(index // WIDTH), index % WIDTH  # Unsigned spares the test for a negative index.
    return array[major, row, lane], array[major, row + 1, lane], array[major, row + 2, lane]


@inner
def columns(array: np.ndarray, major: int, row: int) -> Any:
    """The same for 16 at once, as lanes: a block's points, or a corner of each of a group's boxes."""
    return load(array, (major, row)), load(array, (major, row + 1)), load(array, (major, row + 2))


@inner
def squared_distance(a: Any, b: Any) -> Any:
    """Between points, of which at least one side is lanes."""
    x, y, z = a[0] - b[0], a[1] - b[1], a[2] - b[2]
    return multiply_add(x, x, multiply_add(y, y, z * z))


@inner
def squared_gap(low_a: Any, high_a: Any, low_b: Any, high_b: Any) -> Any:
    """Between boxes. It rounds as `squared_distance` does, so never exceeds that of points in them."""
    x = maximum(maximum(low_a[0] - high_b[0], low_b[0] - high_a[0]), 0)
    y = maximum(maximum(low_a[1] - high_b[1], low_b[1] - high_a[1]), 0)
    z = maximum(maximum(low_a[2] - high_b[2], low_b[2] - high_a[2]), 0)
    return multiply_add(x, x, multiply_add(y, y, z * z))

"""Clouds laid out for the kernels: in float32, in blocks of 16 neighbouring points, each with its box."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pointdrift.metrics.kernels.compiled import inner, kernel
from pointdrift.metrics.kernels.lanes import (
    WIDTH,
    greatest,
    least,
    load,
    lowest_bit,
    maximum,
    minimum,
    multiply_add,
)
from pointdrift.metrics.workers import Workers

#: Coordinates are clipped to this many typical radii, so that float32 can square them.
FARTHEST = 1e15
#: A split looks at this many points to choose its axis, and sorts them all into up to this many buckets.
_SAMPLE, _BUCKETS = 32, 256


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
    points, boxes = aligned((starts[-1] * WIDTH, 3), np.float32), aligned((starts[-1], 6), np.float32)

    orders: dict[int, np.ndarray] = {}

    def place(index: int) -> float:
        exact = in_3d((clouds[index] - centre) / unit, np.float64)
        rounded = exact.clip(-FARTHEST, FARTHEST).astype(np.float32)
        first, last = starts[index : index + 2]
        fill_blocks(
            rounded, order := kd_order(rounded, 2), points[first * WIDTH : last * WIDTH], boxes[first:last]
        )
        if keep_orders:
            orders[index] = order.astype(int)
        moved = np.sqrt((np.einsum("ij,ij->i", moves := exact - rounded, moves)).max())
        # The other terms cover the centring, and squares too small for float32.
        return (moved + 1e-15 * np.abs(exact).max() + 1e-18) * unit

    errors = np.array(list(workers.map_brief(place, range(len(clouds)))))
    return Packed(Blocks(points, boxes, starts, counts), unit, errors, orders)


def aligned(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """An empty (*shape, 16) array in which no row straddles two cache lines."""
    memory: np.ndarray = np.empty((np.prod(shape) + 1) * WIDTH, dtype)
    return memory[-memory.ctypes.data % 64 // memory.itemsize :][: len(memory) - WIDTH].reshape(*shape, WIDTH)


def in_3d(cloud: np.ndarray, dtype: type) -> np.ndarray:
    """A contiguous (n, 3) copy, with z = 0 for a 2D cloud."""
    copy: np.ndarray = np.zeros((len(cloud), 3), dtype)
    copy[:, : cloud.shape[1]] = cloud
    return copy


def empty_blocks(count: int, dtype: type) -> tuple[np.ndarray, np.ndarray]:
    """Room for the points and the boxes of one cloud."""
    groups = -(-count // WIDTH**2)
    return np.empty((groups * WIDTH, 3, WIDTH), dtype), np.empty((groups, 6, WIDTH), dtype)


@kernel
def kd_order(cloud: np.ndarray, leaf: int) -> np.ndarray:
    """An (n, 3) cloud's rows in the order of a k-d tree, whose leaves hold `leaf` points, a power of 2."""
    count = len(cloud)
    order = np.empty(count, np.uint32)
    for index in range(count):
        order[index] = index
    scratch = np.empty(count, np.uint32), np.empty(count, np.uint8), np.empty(_BUCKETS, np.uint32)
    for start in range(0, count, leaf):  # Depth first, so that a subtree's points stay in the cache.
        span = 1 << lowest_bit(start | 1 << 40)
        while span > leaf:
            span //= 2
            if start + span < count:
                _split(cloud, order, start, start + span, min(start + 2 * span, count), scratch)
    return order


@kernel
def fill_blocks(cloud: np.ndarray, order: np.ndarray, points: np.ndarray, boxes: np.ndarray) -> None:
    """Write the rows of an (n, 3) cloud in that order, and the boxes of its blocks."""
    for block in range(len(points)):
        for lane in range(WIDTH):
            point = order[min(block * WIDTH + lane, len(order) - 1)]
            for axis in range(3):
                points[block, axis, lane] = cloud[point, axis]
        for axis in range(3):
            boxes[block // WIDTH, axis, block % WIDTH] = least(load(points, (block, axis)))
            boxes[block // WIDTH, axis + 3, block % WIDTH] = greatest(load(points, (block, axis)))


@inner
def _split(cloud: np.ndarray, order: np.ndarray, start: int, middle: int, stop: int, scratch: Any) -> None:
    """Reorder a run so that `middle` cuts it across its widest axis, by counting sorts into buckets.

    The bucket that is cut stays unsorted if it is small, which only lets the halves overlap a little.
    """
    unsorted, buckets, ends = scratch
    small, stride = (stop - start) // 16, 1 + (stop - start - 1) // _SAMPLE
    while start < middle and stop - start > small:
        axis, low, width = _widest(cloud, order, start, stop, stride)
        if width < 1e-300:
            if stride == 1:
                return
            stride = 1
            continue
        used = min(stop - start, _BUCKETS)
        scale, last = used / width, used - 1.0
        for bucket in range(used):
            ends[bucket] = 0
        for rank in range(np.uint64(start), np.uint64(stop)):
            unsorted[rank] = point = order[rank]
            buckets[rank] = key = np.uint8(min(max((cloud[point, axis] - low) * scale, 0.0), last))
            ends[key] += 1
        end, cut = start, 0
        for bucket in range(used):
            ends[bucket], end = end, end + ends[bucket]
            cut += end <= middle
        for rank in range(np.uint64(start), np.uint64(stop)):
            key = buckets[rank]
            order[ends[key]] = unsorted[rank]
            ends[key] += 1
        start, stop, stride = np.int64(ends[cut - 1]) if cut else start, np.int64(ends[cut]), 1  # type: ignore[assignment]


@inner
def _widest(cloud: np.ndarray, order: np.ndarray, start: int, stop: int, stride: int) -> Any:
    """The axis along which every `stride`th point of a run spreads most, where they begin, and how wide."""
    low_x, low_y, low_z = high_x, high_y, high_z = _row(cloud, order[start])
    while (start := start + stride) < stop:
        x, y, z = _row(cloud, order[np.uint64(start)])
        low_x, low_y, low_z = min(low_x, x), min(low_y, y), min(low_z, z)
        high_x, high_y, high_z = max(high_x, x), max(high_y, y), max(high_z, z)
    axis, low, width = 0, low_x, high_x - low_x
    if high_y - low_y > width:
        axis, low, width = 1, low_y, high_y - low_y
    if high_z - low_z > width:
        axis, low, width = 2, low_z, high_z - low_z
    return np.uint64(axis), np.float64(low), np.float64(width)


@inner
def _row(cloud: np.ndarray, index: int) -> Any:
    return cloud[index, 0], cloud[index, 1], cloud[index, 2]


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


@inner
def nearest_in(here: Any, points: np.ndarray, block: int) -> Any:
    """The squared distance from each of 16 points to the nearest point of a block."""
    even = squared_distance(here, column(points, block * WIDTH, 0))
    odd = squared_distance(here, column(points, block * WIDTH + 1, 0))
    for lane in range(2, WIDTH, 2):  # Two running minima, so that neither waits for the other.
        even = minimum(even, squared_distance(here, column(points, block * WIDTH + lane, 0)))
        odd = minimum(odd, squared_distance(here, column(points, block * WIDTH + lane + 1, 0)))
    return minimum(even, odd)

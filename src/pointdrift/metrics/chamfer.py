"""The Chamfer kernel: CD(A, B) = mean over A of min |a - b|² + mean over B of min |a - b|²."""

from typing import Any

import numpy as np

from pointdrift.metrics.blocks import Blocks, cloud_of, column, columns, squared_distance, squared_gap
from pointdrift.metrics.compiled import inner, kernel
from pointdrift.metrics.lanes import WIDTH, below, greatest, least, load, lowest_bit, minimum, store, total


@kernel
def chamfer_bounds(blocks: Blocks, pairs: np.ndarray, cutoffs: np.ndarray) -> np.ndarray:
    """(lower, upper) for each pair of clouds, but for rounding.

    Both are the distance, unless its sum passes the pair's cutoff on the way: then upper is infinite.
    """
    bounds = np.empty((len(pairs), 2))
    for pair in range(len(pairs)):
        clouds = cloud_of(blocks, pairs[pair, 0]), cloud_of(blocks, pairs[pair, 1])
        groups = max(len(clouds[0][1]), len(clouds[1][1]))
        scratch = np.empty((groups, WIDTH), np.float32)
        distance, step = 0.0, 0
        # Hopping between groups and directions meets the parts that differ sooner.
        while step < 2 * groups * WIDTH and distance <= cutoffs[pair]:
            side, turn = step % 2, step // 2
            block = turn % groups * WIDTH + turn // groups * 7 % WIDTH
            if block * WIDTH < clouds[side][2]:
                distance += _block_sum(clouds[side], block, clouds[1 - side], scratch) / clouds[side][2]
            step += 1
        bounds[pair, 0] = distance
        bounds[pair, 1] = distance if step == 2 * groups * WIDTH else np.inf
    return bounds


@inner
def _block_sum(cloud: Any, block: int, other: Any, gaps: np.ndarray) -> float:
    """Sum the squared distances from a block's points to their nearest in the other cloud."""
    points, boxes, count = cloud
    other_points, other_boxes, _ = other
    here = columns(points, block, 0)
    low, high = column(boxes, block, 0), column(boxes, block, 3)

    closest, closest_gap = 0, np.float32(np.inf)
    for group in range(len(other_boxes)):
        gap = squared_gap(low, high, columns(other_boxes, group, 0), columns(other_boxes, group, 3))
        store(gaps, (group,), gap)
        smallest = least(gap)
        if smallest < closest_gap:
            closest, closest_gap = group * WIDTH + lowest_bit(~below(smallest, gap)), smallest

    nearest = _nearest_in(here, other_points, closest)
    for group in range(len(other_boxes)):
        in_reach = below(load(gaps, (group,)), greatest(nearest))
        while in_reach:
            candidate = group * WIDTH + lowest_bit(in_reach)
            in_reach &= in_reach - 1
            gap = squared_gap(
                here, here, column(other_boxes, candidate, 0), column(other_boxes, candidate, 3)
            )
            if candidate != closest and below(gap, nearest):
                nearest = minimum(nearest, _nearest_in(here, other_points, candidate))

    if (block + 1) * WIDTH > count:  # Padding must not count.
        store(gaps, (0,), nearest)
        for lane in range(count % WIDTH, WIDTH):
            gaps[0, lane] = 0
        nearest = load(gaps, (0,))
    return total(nearest)


@inner
def _nearest_in(here: Any, points: np.ndarray, block: int) -> Any:
    even = squared_distance(here, column(points, block * WIDTH, 0))
    odd = squared_distance(here, column(points, block * WIDTH + 1, 0))
    for lane in range(2, WIDTH, 2):  # Two running minima, so that neither waits for the other.
        even = minimum(even, squared_distance(here, column(points, block * WIDTH + lane, 0)))
        odd = minimum(odd, squared_distance(here, column(points, block * WIDTH + lane + 1, 0)))
    return minimum(even, odd)

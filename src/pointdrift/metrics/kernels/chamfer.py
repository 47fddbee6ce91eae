"""The Chamfer kernel: CD(A, B) = mean over A of min |a - b|² + mean over B of min |a - b|²."""

from typing import Any

import numpy as np

from pointdrift.metrics.kernels.blocks import (
    Blocks,
    cloud_of,
    column,
    columns,
    nearest_in,
    squared_distance,
    squared_gap,
)
from pointdrift.metrics.kernels.compiled import inner, kernel
from pointdrift.metrics.kernels.lanes import (
    WIDTH,
    below,
    greatest,
    least,
    load,
    lowest_bit,
    minimum,
    replaced,
    store,
    total,
)


@kernel
def block_shares(blocks: Blocks, index: int, others: np.ndarray) -> np.ndarray:
    """What each block of one cloud adds to its distances from the `others`."""
    cloud = cloud_of(blocks, index)
    shares = np.zeros(len(cloud[0]))
    for which in others:
        other = cloud_of(blocks, which)
        gaps = np.empty((len(other[1]), WIDTH), np.float32)
        for block in range(len(shares)):
            shares[block] += _share(cloud, block, other, gaps)
    return shares


@kernel
def chamfer_bounds(blocks: Blocks, order: np.ndarray, pairs: np.ndarray, cutoffs: np.ndarray) -> np.ndarray:
    """(lower, upper) for each pair of clouds, but for rounding.

    Both are the distance, unless its sum passes the pair's cutoff on the way: then upper is infinite.
    `order` lists each cloud's blocks in the order to add them in, cloud after cloud.
    """
    bounds = np.empty((len(pairs), 2))
    for pair in range(len(pairs)):
        i, j = pairs[pair, 0], pairs[pair, 1]
        a, b = cloud_of(blocks, i), cloud_of(blocks, j)
        groups = max(len(a[1]), len(b[1]))
        gaps = np.empty((groups, WIDTH), np.float32)
        distance, turn = 0.0, 0
        while turn < groups * WIDTH and distance <= cutoffs[pair]:
            if turn < len(a[0]):
                distance += _share(a, order[blocks.starts[i] * WIDTH + turn], b, gaps)
            if turn < len(b[0]):
                distance += _share(b, order[blocks.starts[j] * WIDTH + turn], a, gaps)
            turn += 1
        bounds[pair, 0], bounds[pair, 1] = distance, distance if turn == groups * WIDTH else np.inf
    return bounds


@inner
def _share(cloud: Any, block: int, other: Any, gaps: np.ndarray) -> float:
    """What one block's points add to the distance. `gaps` is scratch space."""
    points, boxes, count = cloud
    other_points, other_boxes, _ = other
    if block * WIDTH >= count:
        return 0.0
    here = columns(points, block, 0)
    low, high = column(boxes, block, 0), column(boxes, block, 3)

    # Start at the box that is most like this one, whose points are likely to rule out most others.
    start, least_misfit = 0, np.float32(np.inf)
    for group in range(len(other_boxes)):
        lows, highs = columns(other_boxes, group, 0), columns(other_boxes, group, 3)
        store(gaps, (group,), squared_gap(low, high, lows, highs))
        misfits = squared_distance(low, lows) + squared_distance(high, highs)
        misfit = least(misfits)
        start = group * WIDTH + lowest_bit(~below(misfit, misfits)) if misfit < least_misfit else start
        least_misfit = min(misfit, least_misfit)

    nearest = nearest_in(here, other_points, start)
    for offset in range(len(other_boxes)):
        group = start // WIDTH + offset
        group -= len(other_boxes) if group >= len(other_boxes) else 0
        in_reach = below(load(gaps, (group,)), greatest(nearest))
        while in_reach:
            box = group * WIDTH + lowest_bit(in_reach)
            in_reach &= in_reach - 1
            gap = squared_gap(here, here, column(other_boxes, box, 0), column(other_boxes, box, 3))
            if box != start and below(gap, nearest):
                nearest = minimum(nearest, nearest_in(here, other_points, box))

    for padding in range(count - block * WIDTH, WIDTH):
        nearest = replaced(nearest, padding, 0)
    return total(nearest) / count

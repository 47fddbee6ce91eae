"""Each point's nearest point in another cloud, in the precision of the coordinates and at any size.

Sixteen neighbouring points at a time walk down a tree of boxes, in which each node has 16 children.
"""

from typing import NamedTuple

import numpy as np

from pointdrift.metrics.kernels.blocks import (
    column,
    columns,
    empty_blocks,
    fill_blocks,
    in_3d,
    kd_order,
    nearest_in,
    squared_distance,
    squared_gap,
)
from pointdrift.metrics.kernels.compiled import kernel
from pointdrift.metrics.kernels.lanes import (
    WIDTH,
    below,
    greatest,
    if_below,
    least,
    load,
    lowest_bit,
    minimum,
    multiply_add,
    store,
)


class Tree(NamedTuple):
    """Node k has the children 16 k + 1 to 16 k + 16. Those beyond the rows of `boxes` are the blocks."""

    points: np.ndarray  #: (blocks, xyz, 16 points)
    boxes: np.ndarray  #: (nodes, low xyz and high xyz, 16 children)
    order: np.ndarray  #: the cloud's rows, in the order of the blocks
    depth: int  #: of the nodes whose children are blocks


def build_tree(cloud: np.ndarray, dtype: type) -> Tree:
    cloud = in_3d(cloud, dtype)
    points, boxes = empty_blocks(len(cloud), dtype)
    fill_blocks(cloud, order := kd_order(cloud, WIDTH), points, boxes)
    depth = -(-(len(boxes) - 1).bit_length() // 4)
    upper = WIDTH**depth // (WIDTH - 1)
    boxes = np.concatenate([np.empty((upper, 6, WIDTH), dtype), boxes])
    _enclose(boxes, upper)
    return Tree(points, boxes, order, depth)


@kernel
def _enclose(boxes: np.ndarray, upper: int) -> None:
    """Fill the first `upper` rows from those below them. A missing child gets an empty box."""
    for child in range(upper * WIDTH, 0, -1):
        node, lane = divmod(child - 1, WIDTH)
        for axis in range(3):
            exists = child < len(boxes)
            boxes[node, axis, lane] = least(load(boxes, (child, axis))) if exists else np.inf
            boxes[node, axis + 3, lane] = greatest(load(boxes, (child, axis + 3))) if exists else -np.inf


@kernel
def search_tree(queries: Tree, tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """For each row of one cloud, the squared distance to its nearest point in another, and that row."""
    points, _, order, _ = queries
    targets, boxes, rows, deepest = tree
    squares, found = np.empty(len(order)), np.empty(len(order), np.int64)
    gaps, unvisited = np.empty((deepest + 1, WIDTH), points.dtype), np.empty(deepest + 1, np.int64)
    homes = np.empty((1, WIDTH), points.dtype)
    first_block = (len(boxes) - len(targets) // WIDTH) * WIDTH
    for block in range(-(-len(order) // WIDTH)):
        here = x, y, z = columns(points, block, 0)
        low, high = (least(x), least(y), least(z)), (greatest(x), greatest(y), greatest(z))
        nearest, home = x + np.inf, x * 0
        reach = greatest(nearest)
        node, depth, pending = 0, 0, -1
        while depth >= 0:
            if pending < 0:  # The child most like this block is likely to rule out most others.
                lows, highs = columns(boxes, node, 0), columns(boxes, node, 3)
                gap = squared_gap(low, high, lows, highs)
                store(gaps, (depth,), gap)
                misfits = multiply_add(gap, 16, squared_distance(low, lows) + squared_distance(high, highs))
                lane = lowest_bit(~below(least(misfits), misfits))
                pending = below(gap, reach) & ~(1 << lane)
            elif pending:
                lane = lowest_bit(pending)
                pending &= pending - 1
            else:
                node, depth = (node - 1) // WIDTH, depth - 1
                pending = unvisited[depth] & below(load(gaps, (max(depth, 0),)), reach)
                continue
            box = node * WIDTH + lane
            if not below(squared_gap(here, here, column(boxes, box, 0), column(boxes, box, 3)), nearest):
                continue
            if depth < deepest:
                unvisited[depth] = pending
                node, depth, pending = box + 1, depth + 1, -1
            else:
                closest = nearest_in(here, targets, box - first_block)
                home, nearest = if_below(closest, nearest, box - first_block, home), minimum(closest, nearest)
                reach = greatest(nearest)
                pending &= below(load(gaps, (depth,)), reach)

        store(homes, (0,), home)
        for index in range(block * WIDTH, min(block * WIDTH + WIDTH, len(order))):
            its_home = np.int64(homes[0, index % WIDTH])
            distances = squared_distance(column(points, index, 0), columns(targets, its_home, 0))
            squares[order[index]] = square = least(distances)
            found[order[index]] = rows[
                min(its_home * WIDTH + lowest_bit(~below(square, distances)), len(rows) - 1)
            ]
    return squares, found

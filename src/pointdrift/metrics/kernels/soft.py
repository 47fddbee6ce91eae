"""The soft matching kernel, which gives up on a pair once its cost must pass a cutoff.

A level weighs each block of A against only those points of B that are within reach of its box and still
have room. After each level, the mass that is left costs at least what its projections show.
"""

from typing import Any, NamedTuple

import numpy as np

from pointdrift.metrics.kernels.blocks import (
    Blocks,
    aligned,
    cloud_of,
    column,
    columns,
    squared_distance,
    squared_gap,
)
from pointdrift.metrics.kernels.compiled import inner, kernel, routine
from pointdrift.metrics.kernels.lanes import (
    WIDTH,
    below,
    greatest,
    load,
    lowest_bit,
    maximum,
    multiply_add,
    sqrt,
    store,
    total,
)
from pointdrift.metrics.kernels.soft_lanes import exp2
from pointdrift.metrics.kernels.soft_slices import SLICES, least_cost, slice_means

#: Each level weighs a pair of points by exp(-sharpness d²).
SHARPNESS = (*(4.0**j for j in range(7, -2, -1)), 0.0)
#: Added to every divisor.
GUARD = 1e-9
#: Mass that no level moves is free, as published, until moving it would add more than this share to the cost.
MOST_FREE = 0.05
#: exp of this is nothing beside the guard, and lower values would make slow, subnormal numbers.
LEAST_EXPONENT = -50.0
#: Stands for no mass, for the same reason.
_TRACE = 1e-16


class Scratch(NamedTuple):
    """One thread's working memory. A *link* joins a block of A to a point of B within its reach."""

    supply: np.ndarray  #: (blocks, 16) what each point of A has left
    demand: np.ndarray  #: (blocks, 16) the room that each point of B has left
    offers: np.ndarray  #: (blocks, 16) what each point of A offers, for a unit of weight and of room
    offered: np.ndarray  #: (n, 2, 16) those offers to each point of B, and their costs, yet to be summed
    refused: np.ndarray  #: (n,) each point of B's room, times the share of offers that it refuses
    roomiest: np.ndarray  #: (groups, 16) the most room at any point of each block of B
    ends: np.ndarray  #: (blocks + 1,) where each block's links start and end
    targets: np.ndarray  #: (links,) each link's point of B
    weights: np.ndarray  #: (links, 16)
    spans: np.ndarray  #: (n, 2, 16) for one block's links, the weights' log2, and the costs
    means: np.ndarray  #: (2, 3, SLICES)


def scratch_for(count: int, dtype: type) -> Scratch:
    """For clouds of `count` points, in blocks of type `dtype`."""
    blocks = -(-count // WIDTH**2) * WIDTH

    return Scratch(
        supply=aligned((blocks,), dtype),
        demand=aligned((blocks,), dtype),
        offers=aligned((blocks,), dtype),
        offered=aligned((count, 2), dtype),
        refused=np.empty(count, dtype),
        roomiest=aligned((blocks // WIDTH,), dtype),
        ends=np.zeros(blocks + 1, np.uint64),
        targets=np.empty(blocks * count + 1, np.uint32),
        weights=aligned((blocks * count,), dtype),
        spans=aligned((count, 2), dtype),
        means=np.empty((2, 3, SLICES)),
    )


@kernel
def soft_costs(
    blocks: Blocks,
    orders: np.ndarray,
    pairs: np.ndarray,
    cutoffs: np.ndarray,
    unit: float,
    squared: bool,
    depth: float,
    scratch: Scratch,
) -> np.ndarray:
    """(2, pairs): the cost from A to B before the last level and after it, in the units of `blocks`.

    A pair whose cost must pass its cutoff gets a lower bound and infinity instead. Weights below
    exp(-depth) may be left out. `orders` sorts each cloud's points along each axis.
    """
    found = np.empty((2, len(pairs)))
    supply, demand, means = scratch.supply.reshape(-1), scratch.demand.reshape(-1), scratch.means
    for pair in range(len(pairs)):
        i, j = pairs[pair, 0], pairs[pair, 1]
        a, b = cloud_of(blocks, i), cloud_of(blocks, j)
        count = a[2]
        for index in range(len(supply)):
            supply[index] = demand[index] = index < count
        cost = 0.0
        for level in range(len(SHARPNESS)):
            found[0, pair] = cost
            cost += _level(a, b, SHARPNESS[level] * unit * unit, depth, squared, scratch) / count
            found[1, pair] = cost
            if cutoffs[pair] < np.inf and level < len(SHARPNESS) - 2:
                left = min(
                    slice_means(a[0], supply, orders[i], means[0]),
                    slice_means(b[0], demand, orders[j], means[1]),
                )
                whole = cost + left / count * least_cost(means[0], means[1], squared) if left else cost
                bound = whole if squared else max(cost, whole / (1 + MOST_FREE))
                if bound > cutoffs[pair]:
                    found[0, pair], found[1, pair] = bound, np.inf
                    break
    return found


@routine
def _level(a: Any, b: Any, sharpness: float, depth: float, squared: bool, scratch: Scratch) -> float:
    """Move what one level moves, and return its cost."""
    supply, demand, offers, offered, refused, roomiest, ends, targets, weights, spans, _ = scratch
    count, blocks, room = a[2], -(-a[2] // WIDTH), demand.reshape(-1)
    zero = load(supply, (0,)) * 0
    for block in range(len(demand)):
        roomiest[block // WIDTH, block % WIDTH] = greatest(load(demand, (block,)))
    for point in range(count):
        store(offered, (point, 0), zero)
        store(offered, (point, 1), zero)

    rate, reach = -sharpness / np.log(2), depth / sharpness
    for block in range(blocks):
        first = ends[block]
        last = ends[block + 1] = _link(a[1], block, b, reach, demand, roomiest, targets, first)
        here, wanted = columns(a[0], block, 0), zero + GUARD
        # As one loop, these two would be a chain too long for the processor to overlap.
        for link in range(first, last):
            squares = squared_distance(here, column(b[0], targets[link], 0))
            store(spans, (link - first, 0), maximum(squares * rate, LEAST_EXPONENT / np.log(2)))
            store(spans, (link - first, 1), squares if squared else sqrt(squares))
        for link in range(first, last):
            weight = exp2(load(spans, (link - first, 0)))
            store(weights, (link,), weight)
            wanted = multiply_add(weight, room[targets[link]], wanted)
        store(offers, (block,), wanted)
        for lane in range(WIDTH):
            offers[block, lane] = supply[block, lane] / offers[block, lane]
        offer = load(offers, (block,))
        for link in range(first, last):
            point, share = targets[link], load(weights, (link,)) * offer
            costs = load(spans, (link - first, 1))
            store(offered, (point, 0), share + load(offered, (point, 0)))
            store(offered, (point, 1), multiply_add(share, costs, load(offered, (point, 1))))

    cost = 0.0
    for point in range(count):
        had = np.float64(room[point])
        mass = total(load(offered, (point, 0))) * had
        accepted = min(had / (mass + GUARD), 1.0) * had
        cost += accepted * total(load(offered, (point, 1)))
        refused[point], room[point] = had - accepted, max(had - mass, 0.0)

    # Adding up what comes back keeps small remainders precise, as subtracting what went would not.
    for block in range(blocks):
        back = zero + GUARD
        for link in range(ends[block], ends[block + 1]):
            back = multiply_add(load(weights, (link,)), refused[targets[link]], back)
        store(supply, (block,), maximum(back * load(offers, (block,)), _TRACE))
    return cost


@inner
def _link(
    boxes: np.ndarray,
    block: int,
    b: Any,
    reach: float,
    demand: np.ndarray,
    roomiest: np.ndarray,
    targets: np.ndarray,
    end: Any,
) -> Any:
    """Append to `targets` the points of B with room and within reach of a block's box. Returns their end."""
    low, high = column(boxes, block, 0), column(boxes, block, 3)
    for group in range(len(b[1])):
        gaps = squared_gap(low, high, columns(b[1], group, 0), columns(b[1], group, 3))
        near = below(gaps, reach) & below(0, load(roomiest, (group,)))
        while near:
            other = group * WIDTH + lowest_bit(near)
            near &= near - 1
            there = columns(b[0], other, 0)
            linked = below(squared_gap(low, high, there, there), reach) & below(0, load(demand, (other,)))
            for lane in range(WIDTH):  # Without a branch, which would often be missed.
                targets[end] = other * WIDTH + lane
                end += np.uint64(linked >> lane & 1)
    return end

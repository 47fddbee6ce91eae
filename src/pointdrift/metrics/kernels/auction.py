"""Bertsekas's auction, which matches two clouds of n points to within n ε of the least total distance.

Each point of A bids for the point of B whose distance plus price, its *value*, is lowest, and raises
that price until it is ε worse than its second choice. Prices only rise, so the best value that a bidder
last saw in a block of B is a floor under that block for good, and few blocks need a second look.
"""

from typing import Any, NamedTuple

import numpy as np

from pointdrift.metrics.kernels.blocks import column, columns, squared_distance
from pointdrift.metrics.kernels.compiled import inner, routine
from pointdrift.metrics.kernels.cones import cone_boxes, floors_in
from pointdrift.metrics.kernels.lanes import WIDTH, below, least, load, lowest_bit, replaced, sqrt, store

#: A bound on the float32 error of a value, relative to the value.
ROUNDING = 5 * 2.0**-24
#: Bids a bidder after which ε doubles. Under 20 is usual; far more means a price war among repeated points.
_PATIENCE = 64


class Market(NamedTuple):
    bidders: np.ndarray  #: (blocks, 3, 16) the points of A
    goods: np.ndarray  #: (blocks, 3, 16) the points of B
    prices: np.ndarray  #: (blocks, 16) not negative; infinite for padding
    floors: np.ndarray  #: (n, groups, 16) for each bidder, a floor under its values in each block
    favourites: np.ndarray  #: (n, 2) the two blocks that were its best when it last looked
    owners: np.ndarray  #: (n,) each good's bidder, or -1


@routine
def open_market(bidders: np.ndarray, goods: np.ndarray, prices: np.ndarray, count: int) -> Market:
    floors = np.empty((count, len(goods) // WIDTH, WIDTH), np.float32)
    favourites = np.empty((count, 2), np.int64)
    for good in range(count, len(goods) * WIDTH):
        prices[good // WIDTH, good % WIDTH] = np.inf
    boxes = cone_boxes(goods, prices, count)
    for bidder in range(count):
        favourites[bidder, 0], favourites[bidder, 1] = bidder // WIDTH, bidder // WIDTH ^ 1
        point = column(bidders, bidder, 0)
        for group in range(len(boxes)):
            store(floors, (bidder, group), floors_in(boxes, group, point, point))
    return Market(bidders, goods, prices, floors, favourites, np.empty(count, np.int64))


@routine
def auction(market: Market, epsilon: float) -> None:
    """Free every good, keep the prices, and take bids until every bidder has one."""
    prices, owners = market.prices, market.owners
    waiting = len(owners)
    queue = np.empty(waiting, np.int64)
    for index in range(waiting):
        owners[index], queue[index] = -1, index
    bids, epsilon = 0, max(epsilon, 1e-30)
    while waiting:
        bids, outbid = bids + waiting, 0
        if bids > _PATIENCE * len(owners):
            bids, epsilon = 0, 2 * epsilon
        for turn in range(waiting):
            bidder = queue[turn]
            block, best, second = _best_blocks(market, bidder)
            point = column(market.bidders, bidder, 0)
            values = _values(market, point, block)
            lane = lowest_bit(~below(best, values))
            second = min(second, least(replaced(values, lane, np.inf))) if len(owners) > 1 else best
            prices[block, lane] += second - best + max(epsilon, second * ROUNDING)
            good = block * WIDTH + lane
            queue[outbid] = owners[good]
            outbid += owners[good] >= 0
            owners[good] = bidder
        waiting = outbid


@routine
def best_values(market: Market) -> np.ndarray:
    """Each bidder's least distance plus price, laid out as the prices are, with 0 for padding."""
    values = np.zeros(market.prices.shape, np.float32)
    for bidder in range(len(market.owners)):
        values[bidder // WIDTH, bidder % WIDTH] = _best_blocks(market, bidder)[1]
    return values


@inner
def _values(market: Market, point: Any, block: int) -> Any:
    return sqrt(squared_distance(point, columns(market.goods, block, 0))) + load(market.prices, (block,))


@inner
def _best_blocks(market: Market, bidder: int) -> tuple[int, Any, Any]:
    """The block with a bidder's best value, that value, and the best value in any other block."""
    floors, favourites = market.floors, market.favourites
    point = column(market.bidders, bidder, 0)
    top, runner_up = favourites[bidder, 0], favourites[bidder, 1]
    limit = max(least(_values(market, point, top)), least(_values(market, point, runner_up)))
    best = second = np.float32(np.inf)
    groups = floors.shape[1]
    for first in range(0, groups, 4):  # 64 blocks to a mask, as each loop over one ends in a missed branch.
        worth_a_look = 0
        for group in range(first, min(first + 4, groups)):
            ruled_out = below(min(limit, second), load(floors, (bidder, group)))
            worth_a_look |= (ruled_out ^ 0xFFFF) << (group - first) * WIDTH
        while worth_a_look:
            block = first * WIDTH + lowest_bit(worth_a_look)
            worth_a_look &= worth_a_look - 1
            value = least(_values(market, point, block))
            floors[bidder, np.uint64(block // WIDTH), block % WIDTH] = value
            runner_up = block if value < second else runner_up
            runner_up, top = (top, block) if value < best else (runner_up, top)
            second, best = min(second, max(best, value)), min(best, value)
    favourites[bidder, 0], favourites[bidder, 1] = top, runner_up if runner_up != top else top ^ 1
    return top, best, second

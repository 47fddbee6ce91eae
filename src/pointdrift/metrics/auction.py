"""The EMD kernel: Bertsekas's auction with ε-scaling, for two clouds of n points each.

Points of A bid for points of B, whose value to a bidder is distance plus price, lower being better.
Any matching costs at least the EMD, and any prices p give

    EMD ≥ mean over A of min over B of (|a - b| + p_b)  -  mean p,

so every answer carries its certificate. Prices only rise: the best value that a bidder last saw in a
block of B is a floor under that block for good, and most blocks need no second look.
"""

from typing import Any

import numpy as np

from pointdrift.metrics.blocks import Blocks, cloud_of, column, columns, squared_distance, squared_gap
from pointdrift.metrics.compiled import inner, kernel
from pointdrift.metrics.lanes import WIDTH, below, least, load, lowest_bit, sqrt, store

#: A bound on the relative float32 error of a distance plus a price.
_ROUNDING = 5 * 2.0**-24


@kernel
def emd_bounds(blocks: Blocks, pairs: np.ndarray, cutoffs: np.ndarray, tolerance: float) -> np.ndarray:
    """(lower, upper) for each pair of equally large clouds."""
    bounds = np.empty((len(pairs), 2))
    for pair in range(len(pairs)):
        a, b = cloud_of(blocks, pairs[pair, 0]), cloud_of(blocks, pairs[pair, 1])
        bounds[pair, 0], bounds[pair, 1] = _solve(a, b, cutoffs[pair], tolerance)
    return bounds


@inner
def _solve(a: Any, b: Any, cutoff: float, tolerance: float) -> tuple[float, float]:
    bidders, _, count = a
    goods, boxes, _ = b
    prices = np.empty((len(goods), WIDTH), np.float32)
    floors = np.empty((count, len(boxes), WIDTH), np.float32)
    favourites = np.empty((count, 2), np.int64)
    owners, queue = np.empty(count, np.int64), np.empty(count, np.int64)
    for good in range(len(goods) * WIDTH):
        prices[good // WIDTH, good % WIDTH] = 0 if good < count else np.inf
    for i in range(count):
        owners[i] = i
        favourites[i, 0], favourites[i, 1] = i // WIDTH, i // WIDTH ^ 1
        point = column(bidders, i, 0)
        for group in range(len(boxes)):
            gap = squared_gap(point, point, columns(boxes, group, 0), columns(boxes, group, 3))
            store(floors, (i, group), sqrt(gap))
    lower, upper = 0.0, _cost(bidders, goods, owners)
    step = upper / 3
    while lower <= cutoff and upper > lower * (1 + tolerance):
        for i in range(count):
            owners[i], queue[i] = -1, i
        waiting = count
        while waiting:
            outbid = 0
            for turn in range(waiting):
                i = queue[turn]
                good, best, second = _best_two(bidders, i, goods, prices, floors, favourites)
                rise = second - best if count > 1 else 0
                price = prices[good // WIDTH, good % WIDTH]
                prices[good // WIDTH, good % WIDTH] = price + rise + max(step, best * _ROUNDING)
                queue[outbid] = owners[good]
                outbid += owners[good] >= 0
                owners[good] = i
            waiting = outbid
        values, paid = 0.0, 0.0
        for i in range(count):
            values += _best_two(bidders, i, goods, prices, floors, favourites)[1]
            paid += prices[i // WIDTH, i % WIDTH]
        lower = max(lower, (values * (1 - _ROUNDING) - paid) / count)
        upper = min(upper, _cost(bidders, goods, owners))
        if step < values / count * _ROUNDING:
            break
        step /= 5
    return lower, upper


@inner
def _cost(bidders: np.ndarray, goods: np.ndarray, owners: np.ndarray) -> float:
    cost = 0.0
    for good in range(len(owners)):
        a, b = column(bidders, owners[good], 0), column(goods, good, 0)
        x, y, z = np.float64(a[0]) - b[0], np.float64(a[1]) - b[1], np.float64(a[2]) - b[2]
        cost += np.sqrt(x * x + y * y + z * z)
    return cost / len(owners)


@inner
def _values(point: Any, goods: np.ndarray, prices: np.ndarray, block: int) -> Any:
    return sqrt(squared_distance(point, columns(goods, block, 0))) + load(prices, (block,))


@inner
def _best_two(bidders: Any, i: int, goods: Any, prices: Any, floors: Any, favourites: Any) -> Any:
    point = column(bidders, i, 0)
    top, runner = favourites[i, 0], favourites[i, 1]
    limit = max(least(_values(point, goods, prices, top)), least(_values(point, goods, prices, runner)))
    best = second = np.float32(np.inf)
    for group in range(floors.shape[1]):
        open_ = ~below(min(limit, second), load(floors, (i, group))) & 0xFFFF
        while open_:
            lane = lowest_bit(open_)
            open_ &= open_ - 1
            block = group * WIDTH + lane
            value = least(_values(point, goods, prices, block))
            floors[i, group, lane] = value
            if value < best:
                top, runner, best, second = block, top, value, best
            elif value < second:
                runner, second = block, value
    favourites[i, 0], favourites[i, 1] = top, runner if runner != top else top ^ 1
    lane = lowest_bit(~below(best, _values(point, goods, prices, top)))
    price = prices[top, lane]
    prices[top, lane] = np.inf
    second = min(second, least(_values(point, goods, prices, top)))
    prices[top, lane] = price
    return top * WIDTH + lane, best, second

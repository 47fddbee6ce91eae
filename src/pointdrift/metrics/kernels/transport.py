"""The EMD kernel: auctions from coarse to fine, each answer with its own certificate.

Any matching of A to B costs at least the EMD, and any prices p on B give

    EMD ≥ mean over A of min over B of (|a - b| + p_b)  -  mean p.

Prices from an auction between the means of runs of 16, then 4, neighbouring points typically put this
within 5% of the EMD, which rules most pairs out. The others go on to auctions of every point, with ε
falling until the two bounds meet.
"""

from typing import Any

import numpy as np

from pointdrift.metrics.kernels.auction import ROUNDING, auction, mean_best_value, open_market
from pointdrift.metrics.kernels.blocks import Blocks, cloud_of, column, columns, squared_distance
from pointdrift.metrics.kernels.compiled import inner, kernel, routine
from pointdrift.metrics.kernels.lanes import WIDTH, maximum, minimum, sqrt, store

#: The coarsest auction has at least this many points.
_COARSEST = 48


@kernel
def emd_bounds(
    blocks: Blocks, pairs: np.ndarray, cutoffs: np.ndarray, gap: float, partners: np.ndarray
) -> np.ndarray:
    """(lower, upper) for each pair of clouds. If `partners` has rows, they get the upper bounds' matchings.

    Work on a pair stops when upper is within a relative `gap` of lower, when lower passes the pair's
    cutoff, or when float32 can do no better. Clouds of unequal size get only a lower bound.
    """
    bounds = np.empty((len(pairs), 2))
    for pair in range(len(pairs)):
        a, _, count_a = cloud_of(blocks, pairs[pair, 0])
        b, _, count_b = cloud_of(blocks, pairs[pair, 1])
        prices, epsilon = _coarse_prices(a, count_a, b, count_b)
        lower, upper = 0.0, np.inf
        if cutoffs[pair] < np.inf or count_a != count_b:
            values = _best_values(a, count_a, b, count_b, prices)
            lower = max(lower, _mean(values, count_a) * (1 - ROUNDING) - _mean(prices, count_b))
        if count_a == count_b and lower <= cutoffs[pair]:
            market = open_market(a, b, prices, count_a)
            while True:
                auction(market, epsilon, np.int64(0))
                value = mean_best_value(market)
                lower = max(lower, value * (1 - ROUNDING) - _mean(prices, count_b))
                cost = _cost(a, b, market.owners)
                if cost < upper and len(partners) > 0:
                    for good in range(count_b):
                        partners[pair, good] = market.owners[good]
                upper = min(upper, cost)
                if lower > cutoffs[pair] or upper <= lower * (1 + gap) or not epsilon > value * ROUNDING:
                    break
                epsilon /= 5
        bounds[pair, 0], bounds[pair, 1] = lower, upper
    return bounds


@inner
def _coarse_prices(a: np.ndarray, count_a: int, b: np.ndarray, count_b: int) -> tuple[np.ndarray, float]:
    """Prices for the points of B, and the ε that they are good to."""
    fewer, run = min(count_a, count_b), 1
    while fewer // (4 * run) >= _COARSEST:
        run *= 4
    epsilon = _cost(a, b, np.arange(fewer)) / 4  # Both are in k-d order, which is a rough matching.
    bidders, values = a, np.empty((0, WIDTH), np.float32)
    count: Any = np.int64(0)  # For a literal 0, numba would compile the routines twice.
    while run > 1:
        is_first, finer = count == 0, fewer // run
        goods = _pooled(b, count_b, run, finer)
        prices = _prices(goods, finer, bidders, count, values)
        bidders, count = _pooled(a, count_a, run, finer), finer
        market = open_market(bidders, goods, prices, count)
        if is_first:
            auction(market, epsilon, count // 32)
            epsilon /= 4
        auction(market, epsilon, count // 32)  # The last few bidders take long and change little.
        values = _best_values(bidders, count, goods, count, prices)
        run, epsilon = run // 4, epsilon / 1.4
    return _prices(b, count_b, bidders, count, values), epsilon


@routine
def _pooled(points: np.ndarray, count: int, run: int, runs: int) -> np.ndarray:
    """The means of `runs` runs of `run` points, spread evenly over the cloud, laid out as a cloud is."""
    means = np.empty((-(-runs // WIDTH**2) * WIDTH, 3, WIDTH), np.float32)
    for index in range(len(means) * WIDTH):
        first = min(index, runs - 1) * (count // run) // runs * run
        x = y = z = np.float32(0)
        for member in range(first, first + run):
            point = column(points, member, 0)
            x, y, z = x + point[0], y + point[1], z + point[2]
        block, lane = index // WIDTH, index % WIDTH
        means[block, 0, lane], means[block, 1, lane], means[block, 2, lane] = x / run, y / run, z / run
    return means


@routine
def _prices(goods: np.ndarray, count: int, bidders: np.ndarray, bidding: int, values: np.ndarray) -> Any:
    """The lowest prices, from 0 up, at which no good is better for a bidder than the value that it has."""
    prices = np.empty((len(goods), WIDTH), np.float32)
    for block in range(-(-count // WIDTH)):
        here = columns(goods, block, 0)
        price = here[0] * 0
        for bidder in range(bidding):
            distance = sqrt(squared_distance(here, column(bidders, bidder, 0)))
            price = maximum(price, values[bidder // WIDTH, bidder % WIDTH] - distance)
        store(prices, (block,), price)
    return prices


@routine
def _best_values(bidders: np.ndarray, bidding: int, goods: np.ndarray, count: int, prices: np.ndarray) -> Any:
    """Each bidder's least distance plus price."""
    values = np.empty((len(bidders), WIDTH), np.float32)
    for block in range(-(-bidding // WIDTH)):
        here = columns(bidders, block, 0)
        value = here[0] + np.inf
        for good in range(count):
            distance = sqrt(squared_distance(here, column(goods, good, 0)))
            value = minimum(value, distance + prices[good // WIDTH, good % WIDTH])
        store(values, (block,), value)
    return values


@routine
def _mean(numbers: np.ndarray, count: int) -> float:
    total = 0.0
    for index in range(count):
        total += numbers[index // WIDTH, index % WIDTH]
    return total / count


@routine
def _cost(a: np.ndarray, b: np.ndarray, partners: np.ndarray) -> float:
    """The mean distance, in float64, from point i of B to point `partners[i]` of A."""
    total = 0.0
    for index in range(len(partners)):
        p, q = column(a, partners[index], 0), column(b, index, 0)
        x, y, z = np.float64(p[0]) - q[0], np.float64(p[1]) - q[1], np.float64(p[2]) - q[2]
        total += np.sqrt(x * x + y * y + z * z)
    return total / len(partners)

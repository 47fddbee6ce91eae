"""The EMD kernel: auctions from coarse to fine, each answer with its own certificate.

Any matching of A to B costs at least the EMD. Any values v on A and prices p on B such that
v_a ≤ |a - b| + p_b give

    EMD ≥ mean v - mean p.

Auctions between the means of runs of 16, then 4, neighbouring points give prices. Taking the highest values
that those allow, and then the lowest prices that the values allow, typically puts the bound within 5% of the
EMD, which rules most pairs out. The others go on to auctions of every point, with ε falling until the two
bounds meet.
"""

from typing import Any

import numpy as np

from pointdrift.metrics.kernels.auction import ROUNDING, auction, best_values, open_market
from pointdrift.metrics.kernels.blocks import Blocks, cloud_of, column
from pointdrift.metrics.kernels.compiled import inner, kernel, routine
from pointdrift.metrics.kernels.cones import envelope
from pointdrift.metrics.kernels.lanes import WIDTH, load, maximum, store

#: The coarsest auction has at least this many points.
_COARSEST = 48
#: What share of their own estimate the prices of a very coarse auction can usually certify.
_CERTIFIED = 0.8


@kernel
def emd_bounds(
    blocks: Blocks, pairs: np.ndarray, cutoffs: np.ndarray, gap: float, partners: np.ndarray
) -> np.ndarray:
    """(lower, upper) for each pair of clouds. If `partners` has rows, they get the upper bounds' matchings.

    Work on a pair stops when upper is within a relative `gap` of lower, when lower passes the pair's
    cutoff, or when float32 can do no better. An infinite gap or unequal sizes give only a lower bound.
    """
    bounds = np.empty((len(pairs), 2))
    for pair in range(len(pairs)):
        a, _, count_a = cloud_of(blocks, pairs[pair, 0])
        b, _, count_b = cloud_of(blocks, pairs[pair, 1])
        cutoff, solving = cutoffs[pair], count_a == count_b and gap < np.inf
        prices, epsilon, lower = _coarse_prices(a, count_a, b, count_b, np.inf if solving else cutoff)
        upper = np.inf
        if solving:
            market = open_market(a, b, prices, count_a)
            while True:
                auction(market, epsilon)
                cost, values = _cost(a, b, market.owners), best_values(market)
                if cost < upper and len(partners) > 0:
                    for good in range(count_b):
                        partners[pair, good] = market.owners[good]
                upper = min(upper, cost)
                lower = max(lower, _bound(values, count_a, prices, count_b))
                goal = min(cutoff, upper / (1 + gap))
                if lower <= goal < lower + 0.6 * (upper - lower):  # The lowest prices about halve the gap.
                    lower = max(
                        lower, _bound(values, count_a, _prices(b, count_b, a, count_a, values), count_b)
                    )
                if (
                    lower > cutoff
                    or upper <= lower * (1 + gap)
                    or not epsilon > _mean(values, count_a) * ROUNDING
                ):
                    break
                epsilon /= 5
        elif lower <= cutoff:
            lower = max(lower, _certified(a, count_a, b, count_b, prices, cutoff, np.inf))
        bounds[pair, 0], bounds[pair, 1] = lower, upper
    return bounds


@inner
def _coarse_prices(a: np.ndarray, count_a: int, b: np.ndarray, count_b: int, cutoff: float) -> Any:
    """Prices for the points of B, the ε that they are good to, and a lower bound if one passed the cutoff."""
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
        # The last few bidders take long, but between similar clouds they are what sets the prices.
        if is_first:
            auction(market, epsilon)
            epsilon /= 4
        auction(market, epsilon)
        values = best_values(market)
        run, epsilon = run // 4, epsilon / 1.4
        if run > 1 and _CERTIFIED * _bound(values, count, prices, count) > cutoff:
            prices = _prices(b, count_b, bidders, count, values)
            lower = _certified(a, count_a, b, count_b, prices, cutoff, 0.1)
            if lower > cutoff:
                return prices, epsilon, lower
    return _prices(b, count_b, bidders, count, values), epsilon, 0.0


@routine
def _certified(
    a: np.ndarray, count_a: int, b: np.ndarray, count_b: int, prices: np.ndarray, cutoff: float, reach: float
) -> float:
    """The bound from these prices, or from lower ones if it is within a relative `reach` of the cutoff."""
    values = envelope(a, count_a, b, prices, count_b)
    lower = _bound(values, count_a, prices, count_b)
    if lower <= cutoff and not cutoff - lower > reach * cutoff:
        lower = _bound(values, count_a, _prices(b, count_b, a, count_a, values), count_b)
    return lower


@routine
def _bound(values: np.ndarray, count_a: int, prices: np.ndarray, count_b: int) -> float:
    return _mean(values, count_a) * (1 - ROUNDING) - _mean(prices, count_b)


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
    if bidding == 0:
        return np.zeros((len(goods), WIDTH), np.float32)
    depths = np.empty(values.shape, np.float32)
    for block in range(len(depths)):
        store(depths, (block,), 0 - load(values, (block,)))
    prices = envelope(goods, count, bidders, depths, bidding)
    for block in range(len(prices)):
        store(prices, (block,), maximum(0 - load(prices, (block,)), 0))
    return prices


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

"""The loops of the lower bounds that every pair of shapes gets. slices.py and probes.py explain them."""

import numpy as np

from pointdrift.metrics.kernels.blocks import columns
from pointdrift.metrics.kernels.compiled import kernel
from pointdrift.metrics.kernels.lanes import load, maximum, multiply_add, total


@kernel
def sliced_costs(profiles: np.ndarray, row: int) -> np.ndarray:
    """From one cloud to each: in the best frame, the root of the summed squares of the axes' costs."""
    costs = np.empty(len(profiles))
    for other in range(len(profiles)):
        best = 0.0
        for frame in range(profiles.shape[1]):
            squares = 0.0
            for axis in range(profiles.shape[2]):
                a, b = load(profiles, (row, frame, axis)), load(profiles, (other, frame, axis))
                squares += total(maximum(a - b, b - a)) ** 2
            best = max(best, squares)
        costs[other] = np.sqrt(best)
    return costs


@kernel
def probed_costs(readings: np.ndarray, row: int) -> np.ndarray:
    """From one cloud to each and back: the sum over probes of share · max(distance - offset, 0)²."""
    costs, ours = np.empty(len(readings)), readings[row]
    for other in range(len(readings)):
        theirs, cost = readings[other], load(ours, (0, 0)) * 0
        for block in range(len(ours)):
            distance_a, offset_a, share_a = columns(ours, block, 0)
            distance_b, offset_b, share_b = columns(theirs, block, 0)
            there, back = maximum(distance_b - offset_a, 0), maximum(distance_a - offset_b, 0)
            cost = cost + multiply_add(share_a * there, there, share_b * back * back)
        costs[other] = total(cost)
    return costs

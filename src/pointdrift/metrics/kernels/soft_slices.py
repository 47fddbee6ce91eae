"""The least that it can cost to move one weighted cloud onto another, from their projections on the axes.

Along one axis, the cheapest plan matches slices of equal mass in order, and by Jensen's inequality it costs
no less than moving the slices' means. Squared distances add up over the axes, and plain ones are at least
the root of the sum of their squares.
"""

import numpy as np

from pointdrift.metrics.kernels.compiled import inner, kernel
from pointdrift.metrics.kernels.lanes import WIDTH

SLICES = 64


@kernel
def slice_means(points: np.ndarray, masses: np.ndarray, orders: np.ndarray, means: np.ndarray) -> float:
    """Fill (3, SLICES) `means`, and return the total mass. `orders` sorts the points along each axis."""
    whole = 0.0
    for index in range(orders.shape[1]):
        whole += masses[index]
    share = whole / SLICES
    for axis in range(3):
        filled, mass, moment, spent = 0, 0.0, 0.0, 0.0
        edge = share
        for rank in range(orders.shape[1]):
            index = orders[axis, rank]
            position = np.float64(points[index // WIDTH, axis, index % WIDTH])
            mass += masses[index]
            moment += masses[index] * position
            while mass > edge and filled < SLICES - 1:
                up_to_edge = moment - (mass - edge) * position
                means[axis, filled], spent = (up_to_edge - spent) / share, up_to_edge
                filled, edge = filled + 1, edge + share
        means[axis, filled] = (moment - spent) / share
    return whole


@inner
def least_cost(a: np.ndarray, b: np.ndarray, squared: bool) -> float:
    """For a unit of mass, between clouds with these slice means."""
    cost = 0.0
    for axis in range(3):
        along = 0.0
        for index in range(SLICES):
            step = abs(a[axis, index] - b[axis, index])
            along += step * step if squared else step
        cost += along / SLICES if squared else (along / SLICES) ** 2
    return cost if squared else np.sqrt(cost)


@kernel
def least_costs(one: np.ndarray, others: np.ndarray, squared: bool) -> np.ndarray:
    costs = np.empty(len(others))
    for index in range(len(others)):
        costs[index] = least_cost(one, others[index], squared)
    return costs

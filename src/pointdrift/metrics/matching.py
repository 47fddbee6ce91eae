"""Which points of two clouds a distance pairs up. The distance is a weighted sum over those pairs."""

from typing import NamedTuple

import numpy as np

from pointdrift.metrics.kernels.blocks import pack
from pointdrift.metrics.kernels.transport import emd_bounds
from pointdrift.metrics.workers import Workers


class Matching(NamedTuple):
    rows: np.ndarray  #: of the first cloud
    columns: np.ndarray  #: of the second
    mass: np.ndarray


def nearest_points(points: np.ndarray, cloud: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's distance to `cloud`, and the row of its nearest point there."""
    from scipy.spatial import KDTree

    # Repeated points would all share one leaf, which is searched by brute force.
    repeats = 2 * len(np.unique(cloud[:, 0])) < len(cloud)
    rows = np.unique(cloud, axis=0, return_index=True)[1] if repeats else np.arange(len(cloud))
    distances, found = KDTree(cloud[rows], balanced_tree=False).query(points)
    return distances, rows[found]


def chamfer_matching(a: np.ndarray, b: np.ndarray) -> Matching:
    """Each point with its nearest in the other cloud."""
    rows = np.concatenate([np.arange(len(a)), nearest_points(b, a)[1]])
    columns = np.concatenate([nearest_points(a, b)[1], np.arange(len(b))])
    return Matching(rows, columns, np.repeat([1 / len(a), 1 / len(b)], [len(a), len(b)]))


def transport_plan(a: np.ndarray, b: np.ndarray, tolerance: float) -> Matching:
    """A plan whose cost is within a relative `tolerance` of the EMD: the auction's, if it can show that."""
    if len(a) == len(b):
        with Workers(1) as workers:
            blocks, unit, errors, orders = pack([a, b], workers, keep_orders=True)
        partners = np.empty((1, len(b)), np.int64)
        bounds = emd_bounds(blocks, np.array([[0, 1]]), np.array([np.inf]), 0.9 * tolerance, partners)
        lower, upper = bounds[0] * unit + [-errors.sum(), errors.sum()]
        if upper <= lower * (1 + tolerance):
            return Matching(orders[0][partners[0]], orders[1], np.full(len(a), 1 / len(a)))
    return exact_plan(a, b)


def exact_plan(a: np.ndarray, b: np.ndarray) -> Matching:
    """The cheapest plan, in float64."""
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    costs = cdist(a, b)
    if len(a) == len(b):
        rows, columns = linear_sum_assignment(costs)
        return Matching(rows, columns, np.full(len(a), 1 / len(a)))
    import ot

    costs /= costs.max() or 1.0  # POT's tolerances are absolute.
    plan = ot.emd([], [], costs, numItermax=2**31 - 1)
    rows, columns = plan.nonzero()
    return Matching(rows, columns, plan[rows, columns])

"""Which points of two clouds a distance pairs up. The distance is a weighted sum over those pairs."""

from typing import NamedTuple

import numpy as np

from pointdrift.metrics.kernels.blocks import FARTHEST, pack
from pointdrift.metrics.kernels.nearest import build_tree, search_tree
from pointdrift.metrics.kernels.transport import emd_bounds
from pointdrift.metrics.multiscale import Plan, simplex_plan
from pointdrift.metrics.workers import Workers

#: Float32 cannot certify a smaller relative error.
_FLOAT32_GAP = 1e-6


class Matching(NamedTuple):
    rows: np.ndarray  #: of the first cloud
    columns: np.ndarray  #: of the second
    mass: np.ndarray
    costs: np.ndarray  #: squared lengths for CD, and lengths for EMD

    @property
    def distance(self) -> float:
        return float((self.mass * self.costs).sum())


def chamfer_matching(a: np.ndarray, b: np.ndarray, tolerance: float = 0) -> Matching:
    """Each point of `a` and then of `b` with its nearest in the other cloud: in float32, if that will do."""
    size = float(max(np.abs(a).max(), np.abs(b).max()))
    # How far the root of CD can move as coordinates are rounded, and as squares underflow.
    error = (0 if a.dtype == b.dtype == np.float32 else 5 * 2.0**-24 * size) + 1e-18

    def is_certain(root: float) -> bool:
        return root + error <= (root - error) * (1 + tolerance - _FLOAT32_GAP) ** 0.5

    if size < FARTHEST and is_certain(size / len(a) ** 0.5):  # About the spacing of points on a surface.
        matching = _nearest_points(a, b, np.float32)
        if is_certain(matching.distance**0.5):
            return matching
    return _nearest_points(a, b, np.float64)


def _nearest_points(a: np.ndarray, b: np.ndarray, dtype: type) -> Matching:
    first, second = build_tree(a, dtype), build_tree(b, dtype)
    (there, columns), (back, rows) = search_tree(first, second), search_tree(second, first)
    return Matching(
        np.concatenate([np.arange(len(a)), rows]),
        np.concatenate([columns, np.arange(len(b))]),
        np.concatenate([np.full(len(a), 1 / len(a)), np.full(len(b), 1 / len(b))]),
        np.concatenate([there, back]),
    )


def emd_matching(a: np.ndarray, b: np.ndarray, tolerance: float = 0) -> Matching:
    """A transport plan whose cost is within a relative `tolerance` of the EMD."""
    rows, columns, mass = _auction_plan(a, b, tolerance) or simplex_plan(a, b, tolerance)
    return Matching(rows, columns, mass, np.hypot.reduce(a[rows].astype(float) - b[columns], axis=1))


def _auction_plan(a: np.ndarray, b: np.ndarray, tolerance: float) -> Plan | None:
    """The faster way, if the clouds are equally large and float32 can certify the tolerance."""
    if len(a) != len(b) or tolerance < _FLOAT32_GAP:
        return None
    with Workers(1) as workers:
        blocks, unit, errors, orders = pack([a, b], workers, keep_orders=True)
    partners = np.empty((1, len(b)), np.int64)
    bounds = emd_bounds(blocks, np.array([[0, 1]]), np.array([np.inf]), 0.9 * tolerance, partners)
    lower, upper = bounds[0] * unit + [-errors.sum(), errors.sum()]
    if not upper <= lower * (1 + tolerance):
        return None
    return Plan(orders[0][partners[0]], orders[1], np.full(len(a), 1 / len(a)))

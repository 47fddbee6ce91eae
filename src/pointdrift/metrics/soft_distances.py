"""Soft matching as a distance for the search: bounds that tighten level by level.

Projections give the first lower bounds. The sparse kernel follows, in float32 and then in float64, and the
dense form settles near-ties. The bounds follow from the definition, but for the margins for rounding: no
useful bound is known on how that steers the levels, so they are many times the largest errors measured.
"""

import numpy as np

from pointdrift.metrics.distances import Distance
from pointdrift.metrics.inputs import Clouds
from pointdrift.metrics.kernels.blocks import Blocks, pack
from pointdrift.metrics.kernels.lanes import WIDTH
from pointdrift.metrics.kernels.soft import GUARD, MOST_FREE, SHARPNESS, scratch_for, soft_costs
from pointdrift.metrics.kernels.soft_slices import SLICES, least_costs, slice_means
from pointdrift.metrics.soft import soft_matching
from pointdrift.metrics.workers import Workers

#: The share of the mass that may never move, as the guard holds back a little at each level.
_HELD_BACK = 3 * len(SHARPNESS) * GUARD
#: In float32 and in float64: weights below exp(-depth) may be left out.
_DEPTH_32, _DEPTH_64 = 32.0, 44.0
#: The relative margin of a cost.
_MARGIN_32, _MARGIN_64 = 2e-3, 1e-5
#: The mass that rounding may make up or lose, and send as far as any can go.
_NOISE_32, _NOISE_64 = 1e-6, 1e-13
#: Float32 can send a point to another partner, so its margin grows by the average cost of so many.
_STRAYS = 16


class SoftMatching(Distance):
    """The cost of moving a pair's first cloud to its second. All clouds have one number of points."""

    name = "EMD"
    directed = True
    gaps = (0.05, 3 * _MARGIN_64)
    batch_points = 2**16
    squared = False

    def __init__(self, clouds: Clouds, workers: Workers) -> None:
        super().__init__(clouds, workers)
        self._count, self._power = len(clouds[0]), 2 if self.squared else 1
        self._orders = np.empty((len(clouds), 3, self._count), np.min_scalar_type(max(self._count, 2**15)))
        self._means = np.empty((len(clouds), 3, SLICES))
        points = self.blocks.points.reshape(len(clouds), -1, 3, WIDTH)

        def project(index: int) -> float:
            rows = points[index].transpose(1, 0, 2).reshape(3, -1)[:, : self._count].astype(float)
            self._orders[index] = rows.argsort()
            masses = np.ones(self._count, np.float32)
            slice_means(points[index], masses, self._orders[index], self._means[index])
            return np.linalg.norm(rows, axis=0).max() * self.unit + self.errors[index]

        #: How far each cloud reaches from their common centre.
        self._radii = np.array(list(workers.map_brief(project, range(len(clouds)))))

    def floors(self, row: int) -> np.ndarray:
        whole = least_costs(self._means[row], self._means, self.squared) * self.unit**self._power
        dearest = (self._radii[row] + self._radii) ** self._power
        whole = self._moved(whole, -self.errors[row] - self.errors) - _HELD_BACK * dearest
        return np.maximum(whole if self.squared else whole / (1 + MOST_FREE), 0)

    def _estimate(self, pairs: np.ndarray, cutoffs: np.ndarray, level: int) -> np.ndarray:
        dearest = self._radii[pairs].sum(axis=1) ** self._power
        if level == 0:
            error, noise = self.errors[pairs].sum(axis=1), (_NOISE_32 + _HELD_BACK) * dearest
            # Rounding the points also changes the sharpest weights, by up to this times the error.
            slope = 2 * np.sqrt(_DEPTH_32 * SHARPNESS[0])
            factor = 1 + _MARGIN_32 + _STRAYS / self._count + slope * error
            costs = self._in_float32(pairs, self._moved((cutoffs + noise) * factor, error) * (1 + 1e-9))
        else:
            error, noise, factor = 0, _NOISE_64 * dearest, 1 + _MARGIN_64
            costs = self._in_float64(pairs)

        # The first row is the cost before the last level, and the second the cost after it.
        lower = np.maximum(self._moved(costs, -error) / factor - noise, 0)
        upper = self._moved(costs, error) * factor + noise
        is_charged = np.isfinite(costs[1]) & (self.squared | (lower[1] > upper[0] * (1 + MOST_FREE)))
        is_free = (not self.squared) & (upper[1] < lower[0] * (1 + MOST_FREE))
        return np.column_stack(
            [np.where(is_charged, lower[1], lower[0]), np.where(is_free, upper[0], upper[1])]
        )

    def _exact(self, a: np.ndarray, b: np.ndarray) -> float:
        return float(soft_matching(a[None], b[None], squared=self.squared)[0])

    def _in_float32(self, pairs: np.ndarray, cutoffs: np.ndarray) -> np.ndarray:
        scale, scratch = self.unit**self._power, scratch_for(self._count, np.float32)
        return scale * soft_costs(
            self.blocks, self._orders, pairs, cutoffs / scale, self.unit, self.squared, _DEPTH_32, scratch
        )

    def _in_float64(self, pairs: np.ndarray) -> np.ndarray:
        """Few pairs come this far, so their clouds are laid out now, and none is cut short."""
        used, places = np.unique(pairs, return_inverse=True)
        blocks, scratch = (
            _unrounded([self.clouds[index] for index in used]),
            scratch_for(self._count, np.float64),
        )
        never = np.full(len(pairs), np.inf)
        return soft_costs(blocks, self._orders[used], places, never, 1.0, self.squared, _DEPTH_64, scratch)

    def _moved(self, costs: np.ndarray, error: np.ndarray | float) -> np.ndarray:
        """How far plans' costs can rise, or fall, if each distance in them changes by `error`."""
        return np.maximum(costs ** (1 / self._power) + error, 0) ** self._power


class SquaredSoftMatching(SoftMatching):
    squared = True


def _unrounded(clouds: Clouds) -> Blocks:
    """Equally large clouds in float64 blocks, in their own units."""
    with Workers(1) as workers:
        blocks, _, _, orders = pack(clouds, workers, keep_orders=True)
    rows = np.arange(len(blocks.points) * WIDTH // len(clouds)).clip(max=len(clouds[0]) - 1)
    points = np.zeros(blocks.points.shape)
    ordered = np.stack([cloud[orders[index][rows]] for index, cloud in enumerate(clouds)])
    points[:, : ordered.shape[2]] = ordered.reshape(len(points), WIDTH, -1).transpose(0, 2, 1)
    corners = np.hstack([points.min(axis=2), points.max(axis=2)]).reshape(-1, WIDTH, 6)
    return blocks._replace(points=points, boxes=corners.transpose(0, 2, 1).copy())

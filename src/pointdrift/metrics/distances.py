"""Chamfer and earth mover's distances, as bounds that tighten level by level.

Float32 kernels serve every level but the last. That one is solved exactly in float64, by SciPy or POT,
and only near-ties, very tight tolerances and the EMD of unequally large clouds come to it.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from pointdrift.errors import InputError
from pointdrift.metrics.auction import emd_bounds
from pointdrift.metrics.blocks import pack
from pointdrift.metrics.chamfer import chamfer_bounds
from pointdrift.metrics.inputs import Clouds
from pointdrift.metrics.workers import Workers

#: Exact distances this close, relatively, are a tie.
TIE = 1e-12
#: An EMD takes memory, and more than time, in proportion to the square of this.
MOST_EMD_POINTS = 20_000


class Distance(ABC):
    """A distance between any two of `clouds`, which are named by their indices."""

    name: str
    #: The level that is exact.
    last_level: int
    #: About how many points a kernel call should get, to be brief and yet worth the call.
    batch_points: int

    def __init__(self, clouds: Clouds, workers: Workers) -> None:
        self.clouds, self.workers = clouds, workers
        self.blocks, self.unit, self.errors = pack(clouds, workers)

    def floors(self, row: int) -> np.ndarray:
        """Cheap lower bounds from a cloud to itself and to every later one."""
        return np.zeros(len(self.clouds) - row)

    def bounds(self, pairs: np.ndarray, cutoffs: np.ndarray, level: int) -> np.ndarray:
        """(lower, upper) for each pair: as tight as the level, or else with lower above the pair's cutoff."""
        if level < self.last_level:
            return self._estimate(pairs, cutoffs, level)
        values = [self._exact(*(self.clouds[index].astype(float) for index in pair)) for pair in pairs]
        return np.outer(values, [1 - TIE / 2, 1 + TIE / 2])

    @abstractmethod
    def _estimate(self, pairs: np.ndarray, cutoffs: np.ndarray, level: int) -> np.ndarray: ...

    @abstractmethod
    def _exact(self, a: np.ndarray, b: np.ndarray) -> float: ...


class Chamfer(Distance):
    name = "CD"
    last_level = 1
    batch_points = 2**21

    def _estimate(self, pairs: np.ndarray, cutoffs: np.ndarray, level: int) -> np.ndarray:
        # Rounding moves each of CD's two root mean squares by at most the clouds' errors.
        error, rounding = np.sqrt(2) * self.errors[pairs].sum(axis=1), 5e-7
        limits = ((np.sqrt(cutoffs) + error) * (1 + 2 * rounding) / self.unit) ** 2
        roots = np.sqrt(chamfer_bounds(self.blocks, pairs, limits)) * self.unit
        return np.maximum(roots + (roots * rounding + error[:, None]).clip(max=1e300) * [-1, 1], 0) ** 2

    def _exact(self, a: np.ndarray, b: np.ndarray) -> float:
        from scipy.spatial import KDTree

        # Repeated points would all share one leaf, which is searched by brute force.
        return sum(np.mean(KDTree(np.unique(y, axis=0)).query(x)[0] ** 2) for x, y in ((a, b), (b, a)))


class EarthMover(Distance):
    name = "EMD"
    #: The relative gap at each level. The default tolerance of 1e-4 is met, rounding included, at the third.
    gaps = (0.1, 5e-3, 9e-5, 0.0)
    last_level = len(gaps)
    batch_points = 2**15

    def floors(self, row: int) -> np.ndarray:
        """In any orthonormal frame EMD² ≥ Σ W², W being the 1D distance along an axis (by Jensen)."""
        along_axes = np.abs(self._profiles[row:] - self._profiles[row]).sum(axis=-1)
        bound = np.sqrt(np.square(along_axes).sum(axis=-1).max(axis=-1)) * (1 - 1e-9)
        return np.maximum(bound - self._slack[row:] - self._slack[row], 0)

    def __init__(self, clouds: Clouds, workers: Workers) -> None:
        super().__init__(clouds, workers)
        self._profiles = np.array(list(workers.map(self._profile, clouds)))
        self._slack = 1e-11 * np.abs(self._profiles).sum(axis=-1).max(axis=(1, 2))

    @cached_property
    def _frames(self) -> np.ndarray:
        """The coordinate axes, and those turned by 45° in each coordinate plane."""
        dimension = self.clouds[0].shape[1]
        frames = [np.eye(dimension)]
        for plane in zip(*np.triu_indices(dimension, 1), strict=True):
            frames.append(np.eye(dimension))
            frames[-1][np.ix_(plane, plane)] = np.sqrt(0.5) * np.array([[1, 1], [-1, 1]])
        return np.array(frames)

    def _profile(self, cloud: np.ndarray, slices: int = 16) -> np.ndarray:
        """(frames, axes, slices): the integral of each axis's quantile function over slices of equal mass."""
        ordered = np.sort(self._frames @ cloud.T.astype(float))
        whole, part = np.divmod(np.arange(slices + 1) * len(cloud), slices)
        sums = np.cumsum(ordered, axis=-1)
        last = np.minimum(whole, len(cloud) - 1)
        integrals = sums[..., last] - ordered[..., last] * (1 - part / slices - (whole - last))
        return np.diff(integrals) / len(cloud)

    def _estimate(self, pairs: np.ndarray, cutoffs: np.ndarray, level: int) -> np.ndarray:
        error = self.errors[pairs].sum(axis=1)
        equal = np.equal(*self.blocks.counts[pairs].T)
        limits = (cutoffs + error) * (1 + TIE) / self.unit
        bounds = np.tile([0, np.inf], (len(pairs), 1))
        bounds[equal] = emd_bounds(self.blocks, pairs[equal], limits[equal], self.gaps[level]) * self.unit
        return np.maximum(bounds * [1 - TIE / 2, 1 + TIE / 2] + np.outer(error, [-1, 1]), 0)

    def _exact(self, a: np.ndarray, b: np.ndarray) -> float:
        from scipy.optimize import linear_sum_assignment
        from scipy.spatial.distance import cdist

        costs = cdist(a, b)
        if len(a) == len(b):
            return costs[linear_sum_assignment(costs)].mean()
        import ot

        scale = costs.max() or 1.0  # POT's tolerances are absolute.
        costs /= scale
        return ot.emd2([], [], costs, numItermax=2**31 - 1) * scale


DISTANCES: dict[str, type[Distance]] = {"cd": Chamfer, "emd": EarthMover}


def distance_named(name: str, *sets: Clouds) -> type[Distance]:
    """The distance of that name, if it can handle these clouds."""
    if (kind := DISTANCES.get(str(name).lower())) is None:
        raise InputError(f"There is no distance {name!r}. Choose from {', '.join(DISTANCES)}.")
    if kind is EarthMover and (most := max(len(c) for clouds in sets for c in clouds)) > MOST_EMD_POINTS:
        raise InputError(
            f"A cloud has {most:,} points, and EMD takes up to {MOST_EMD_POINTS:,}. "
            "Subsample the clouds, or ask for the distance cd alone."
        )
    return kind

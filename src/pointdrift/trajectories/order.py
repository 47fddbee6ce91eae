"""Telling how someone's saved states are arranged: which axis is the steps, and which end is the noise."""

import numpy as np
from scipy import stats

from pointdrift.trajectories.motion import Array

#: Normal draws stay under this Kolmogorov-Smirnov distance, times √n, more than 99 times in 100.
_NORMAL_BELOW = 1.6
_MOST_POINTS, _MOST_PATHS = 4096, 64


def find_step_axis(array: Array) -> int | None:
    """The axis of (a, b, dimensions) or (a, b, points, dimensions) that is the steps, if that is clear.

    A state is near the one before it, while runs and points come in no order.
    """
    axes = [axis for axis in range(array.ndim - 1) if array.shape[axis] > 1]
    if len(axes) < 2 or array.shape[-2] == 1:
        return array.ndim - 3
    first, second = (_roughness(array, axis) for axis in axes[:2])
    if len(axes) == 2:  # One run. Its points may well be in order, so only rough steps are a sign.
        return None if array.shape[axes[0]] > 3 and first > 0.9 and second < 0.7 else axes[0]
    (smooth, steps), (rough, runs) = sorted([(first, axes[0]), (second, axes[1])])
    # Runs can be in order too: a few by chance, or many along an interpolation.
    unordered = rough > 0.65 or array.shape[runs] <= 4
    return steps if unordered and smooth < 0.7 * min(rough, 1) ** 2 else None


def _roughness(array: Array, axis: int) -> float:
    """Von Neumann's ratio, halved: about 1 for entries in random order, and near 0 along a path."""
    along = np.moveaxis(array, axis, 0)[:, :_MOST_PATHS, :_MOST_PATHS].astype(np.float64)
    moves = np.square(np.diff(along, axis=0)).mean()
    return float(moves / (2 * along.var(axis=0, ddof=1).mean())) if moves else 1.0


def is_noise(state: Array) -> bool:
    """Whether points, (..., dimensions), could be draws from one isotropic Gaussian."""
    points = state.reshape(-1, state.shape[-1])
    points = points[:: -(-len(points) // _MOST_POINTS)].astype(np.float64)
    points -= points.mean(axis=0)
    if not points.any():
        return False
    points /= points.std()
    tests = [stats.kstest(axis, "norm") for axis in points.T]
    tests.append(stats.kstest(np.square(points).sum(axis=1), "chi2", (points.shape[1],)))
    return bool(max(test.statistic for test in tests) * len(points) ** 0.5 < _NORMAL_BELOW)

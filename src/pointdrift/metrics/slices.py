"""A lower bound on EMD from projections, which takes well under a microsecond a pair.

Moving A to B moves their projections on each axis by at least W, the 1D transport cost. In any
orthonormal frame, Jensen's inequality then gives EMD² ≥ Σ W² over the axes. On real shapes the best
of a few frames reaches about 0.8 of the EMD.
"""

from functools import cache

import numpy as np

from pointdrift.metrics.kernels.floors import sliced_costs
from pointdrift.metrics.kernels.lanes import WIDTH

_SLICES = WIDTH


def profile(cloud: np.ndarray) -> np.ndarray:
    """(frames, axes, slices): each projection's quantile function, integrated on equal slices."""
    ordered = np.sort(_frames(cloud.shape[1]) @ cloud.T.astype(float))
    sums = np.cumsum(np.insert(ordered, 0, 0, axis=-1), axis=-1)
    whole, part = np.divmod(np.arange(_SLICES + 1) * len(cloud), _SLICES)
    integrals = sums[..., whole] + ordered[..., whole.clip(max=len(cloud) - 1)] * part / _SLICES
    return np.diff(integrals) / len(cloud)


def sliced_bounds(profiles: np.ndarray, row: int) -> np.ndarray:
    """Lower bounds on the EMD from one cloud to each."""
    rounding = 1e-11 * np.abs(profiles[row]).sum()
    return np.maximum(sliced_costs(profiles, row) * (1 - 1e-9) - rounding, 0)


@cache
def _frames(dimension: int) -> np.ndarray:
    """The coordinate axes, and those turned by 45° in each coordinate plane."""
    frames = [np.eye(dimension)]
    for plane in zip(*np.triu_indices(dimension, 1), strict=True):
        frames.append(np.eye(dimension))
        frames[-1][np.ix_(plane, plane)] = np.sqrt(0.5) * np.array([[1, 1], [-1, 1]])
    return np.array(frames)

"""When the shape forms, and when each point's destination is settled.

`positions` is (steps + 1, points, dimensions). No result changes if the cloud is turned, moved or scaled,
but for the gap, which is a length.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from sklearn.metrics import pairwise_distances_argmin

from pointdrift.trajectories.motion import Array, lengths

#: Formation is the fall of the gap from the first of these shares of its largest value to the second.
FORMATION = (0.9, 0.1)
#: A point is settled within this share of the final cloud's root-mean-square radius.
SETTLED = 0.25
_MOST_QUERIES = 2048
_ROUNDING = 1e-6
_TREE_DIMENSIONS = 8


class Phases(NamedTuple):
    """Exploration ends at `formation_step` and refinement starts at `refinement_step`.

    `phase_contrast` is how many times faster the gap falls in formation than in the faster of the other
    two phases. It is 1 for a steady approach, which has no phases.
    """

    formation_step: int
    refinement_step: int
    phase_contrast: float


def shape_gap(positions: Array) -> Array:
    """At each step, the mean distance from a point to the nearest point of the final cloud."""
    stride = -(-positions.shape[1] // _MOST_QUERIES)
    return nearest_distances(positions[:, ::stride], positions[-1]).mean(axis=1)


def nearest_distances(points: Array, cloud: Array) -> Array:
    """From each of `points`, (..., dimensions). In many dimensions, a tree is slower than brute force."""
    if cloud.shape[1] <= _TREE_DIMENSIONS:
        return KDTree(cloud).query(points)[0]
    nearest = pairwise_distances_argmin(points.reshape(-1, cloud.shape[1]), cloud)
    return lengths(points - cloud[nearest].reshape(points.shape))


def find_phases(gap: Array) -> Phases:
    """The last step at which the gap is 90% of its largest or more, and the first that stays within 10%."""
    if not gap.any():
        return Phases(0, 0, np.nan)
    share = gap / gap.max()
    start = int(np.flatnonzero(share >= FORMATION[0] - _ROUNDING)[-1])
    end = int(np.flatnonzero(share > FORMATION[1] + _ROUNDING)[-1]) + 1

    def fall(first: int, last: int) -> float:
        return float(abs(share[first] - share[last]) / (last - first)) if last > first else np.nan

    outer = np.max([fall(0, start), fall(end, len(gap) - 1)])
    return Phases(start, end, fall(start, end) / outer if outer != 0 else np.inf)


def settled_steps(positions: Array) -> NDArray[np.int64]:
    """For each point, the first step from which it stays near its final place."""
    final = positions[-1]
    reach = SETTLED * np.sqrt(final.var(axis=0).sum())
    away = lengths(positions - final) > reach * (1 + _ROUNDING)
    return np.where(away.any(axis=0), len(positions) - away[::-1].argmax(axis=0), 0)

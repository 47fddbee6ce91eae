"""The Jensen-Shannon divergence between where two sets put their points (Achlioptas et al., 2018)."""

from functools import cache

import numpy as np

from pointdrift.metrics.inputs import Clouds

CELLS = 28
#: The ball's radius, in cells: the outermost cell centres are a diameter apart.
_RADIUS = (CELLS - 1) / 2


def jsd(samples: Clouds, reference: Clouds, radius: float | None = None) -> float:
    """In bits, between pooled point counts on a grid of 28 cells a side, clipped to a ball.

    The ball has `radius` about the origin or, without one, just holds the references about their mean.
    """
    centre = np.zeros(reference[0].shape[1])
    if radius is None:
        centre += sum(_by_axis(cloud).sum(axis=1) for cloud in reference) / sum(map(len, reference))
        radius = _reach(reference, centre) or _reach(samples, centre) or 1.0
    p, q = (_shares(clouds, centre, radius) for clouds in (samples, reference))
    return float(np.clip(_entropy((p + q) / 2) - (_entropy(p) + _entropy(q)) / 2, 0, 1))


def _by_axis(cloud: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(cloud.T, float)  # NumPy is slow along an axis of three.


def _reach(clouds: Clouds, centre: np.ndarray) -> float:
    return max(np.square(_by_axis(cloud) - centre[:, None]).sum(axis=0).max() for cloud in clouds) ** 0.5


def _entropy(shares: np.ndarray) -> float:
    return -np.sum(shares[shares > 0] * np.log2(shares[shares > 0]))


def _shares(clouds: Clouds, centre: np.ndarray, radius: float) -> np.ndarray:
    """The share of all points that is nearest to each cell centre in the ball."""
    inside, rim, rim_centres = _grid(len(centre))
    counts, half_squares = np.zeros(len(inside)), np.square(rim_centres).sum(axis=0) / 2
    for cloud in clouds:
        points = (_by_axis(cloud) - centre[:, None]) * (_RADIUS / radius)
        indices = np.rint(points + _RADIUS).clip(0, CELLS - 1).astype(int)
        cells = np.ravel_multi_index(tuple(indices), (CELLS,) * len(centre))
        strays = np.flatnonzero(~inside[cells])
        for start in range(0, len(strays), 64):
            some = strays[start : start + 64]
            closeness = points[:, some].T @ rim_centres - half_squares
            cells[some] = rim[closeness.argmax(axis=1)]
        counts += np.bincount(cells, minlength=len(counts))
    return counts / counts.sum()


@cache
def _grid(dimension: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which cells are in the ball; those of them that have a neighbour outside; and their centres."""
    centres = np.indices((CELLS,) * dimension).reshape(dimension, -1) - _RADIUS
    squares = np.square(centres).sum(axis=0)
    inside = squares <= _RADIUS**2
    rim = np.flatnonzero(inside & (squares + 2 * np.abs(centres).max(axis=0) + 1 > _RADIUS**2))
    return inside, rim, centres[:, rim]

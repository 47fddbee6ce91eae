"""The Jensen-Shannon divergence between where two sets put their points (Achlioptas et al., 2018)."""

from functools import cache

import numpy as np

from pointdrift.metrics.inputs import Clouds
from pointdrift.metrics.protocols import Protocol

CELLS = 28
#: The ball's radius, in cells: the outermost cell centres are a diameter apart.
_RADIUS = (CELLS - 1) / 2
#: Stray points lie beyond so many times that quantile of the points' distances from the middle.
_FENCES = {0.999: 1.5, 0.99: 2, 0.5: 10}
#: A fixed ball suits references with at most this share of their points outside it, and that span some cells.
_MOST_OUTSIDE, _LEAST_CELLS = 0.25, 2


def divergence(samples: Clouds, reference: Clouds, protocol: Protocol) -> tuple[float | None, list[str]]:
    """The protocol's JSD, or None where its ball does not suit the references; and any warnings."""
    radius, origin = protocol.jsd_radius, np.zeros(reference[0].shape[1])
    if radius is None:
        kept = _without_strays(reference)
        centre = np.sum([_by_axis(cloud).sum(axis=1) for cloud in kept], axis=0) / sum(map(len, kept))
        radius = _radii(kept, centre).max() or _radii(samples, centre).max() or 1.0
        strays = sum(map(len, reference)) - sum(map(len, kept))
        warning = f"The references have stray points, far from all the others ({strays:,}). Check that set."
        return jsd(samples, reference, centre, radius), [warning] if strays else []
    reach = np.quantile(_radii(reference, origin), 1 - _MOST_OUTSIDE)
    # Boxed shapes overflow the ball, but they do so in every published table too.
    if protocol.boxed or _LEAST_CELLS / _RADIUS <= reach / radius <= 1:
        return jsd(samples, reference, origin, radius), []
    return None, [
        f"This protocol is for shapes that fill a ball of radius {radius} about the origin, and the "
        f"references reach about {reach:.3g}. JSD is left out, and no score compares with a published one."
    ]


def jsd(samples: Clouds, reference: Clouds, centre: np.ndarray, radius: float) -> float:
    """In bits, between pooled point counts on a grid of 28 cells a side, clipped to a ball."""
    p, q = (_shares(clouds, centre, radius) for clouds in (samples, reference))
    return float(np.clip(_entropy((p + q) / 2) - (_entropy(p) + _entropy(q)) / 2, 0, 1))


def _without_strays(clouds: Clouds) -> Clouds:
    """A ball that reached a stray point would put all the others in a few cells."""
    middle = np.median(np.concatenate([cloud[:: 1 + len(cloud) // 64] for cloud in clouds]), axis=0)
    radii = _radii(clouds, middle)
    fence = (np.quantile(radii, list(_FENCES), method="lower") * list(_FENCES.values())).min()
    if not fence or radii.max() <= fence:
        return clouds
    inside = (_radii([cloud], middle) <= fence for cloud in clouds)
    # A shape that is mostly outside is a stray as a whole.
    return [cloud[kept] for cloud, kept in zip(clouds, inside, strict=True) if kept.mean() >= 0.5]


def _by_axis(cloud: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(cloud.T, float)  # NumPy is slow along an axis of three.


def _radii(clouds: Clouds, centre: np.ndarray) -> np.ndarray:
    return (
        np.concatenate([np.square(_by_axis(cloud) - centre[:, None]).sum(axis=0) for cloud in clouds]) ** 0.5
    )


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

"""Whether two sets of shapes share their units, their origin and their axes."""

from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from pointdrift.errors import InputError
from pointdrift.metrics.inputs import Clouds

#: About how many shapes of a set, and points of a shape, are looked at.
_SHAPES, _POINTS = 256, 512
#: Sets of one frame differ less than this: by a factor in size, and by a share of the size in position.
_MOST_SCALE, _MOST_SHIFT = 1.4, 0.25
#: A difference counts only beyond so many standard errors, since a few shapes may differ by chance.
_ERRORS = 4
#: However alike a few shapes happen to be, others are taken to vary by this share of their size.
_LEAST_SPREAD = 0.12
_CELLS = 6


class _Poses(NamedTuple):
    centres: np.ndarray  #: (shapes, 2|3)
    radii: np.ndarray  #: (shapes,) the distance from the centre within which nine tenths of the points lie
    grids: np.ndarray  #: (shapes, cells, ...) where each shape has its points, once centred and scaled


def typical_radius(clouds: Clouds) -> float:
    """How far a typical shape reaches from its centre."""
    return float(np.median(_poses(clouds).radii))


def require_same_frame(train: Clouds, reference: Clouds) -> None:
    if difference := frame_difference(train, reference):
        raise InputError(
            f"train: the training shapes {difference}. Give both sets in the same units and frame."
        )


def frame_difference(clouds: Clouds, reference: Clouds) -> str:
    """How `clouds` differ from the references in frame, as the rest of a sentence; empty if they do not."""
    a, b = _poses(clouds), _poses(reference)
    size, unit = np.median(a.radii), np.median(b.radii)
    if not (size and unit):
        return "" if size == unit else "are of another size than the references, as one set has no extent"
    logs = (np.log(poses.radii[poses.radii > 0, None]) for poses in (a, b))
    if _shift(*logs) > np.log(_MOST_SCALE):
        return f"are {size / unit:.3g} times the size of the references"
    if (shift := _shift(a.centres / unit, b.centres / unit)) > _MOST_SHIFT:
        return f"are centred {shift:.3g} times a shape's radius away from the references"
    if _is_turned(a.grids, b.grids):
        return "are turned or mirrored against the references, as when another axis is up"
    return ""


def _poses(clouds: Clouds) -> _Poses:
    random, rows = np.random.default_rng(0), []
    for index in random.permutation(len(clouds))[:_SHAPES]:
        cloud = clouds[index]
        points = cloud[random.permutation(len(cloud))[:_POINTS]].astype(float)
        centre = points.mean(axis=0)
        radius = np.quantile(np.linalg.norm(points - centre, axis=1), 0.9)
        cells = (((points - centre) / (radius or 1) + 1) * _CELLS / 2).clip(0, _CELLS - 1).astype(int)
        grid = np.zeros((_CELLS,) * len(centre))
        np.add.at(grid, tuple(cells.T), 1 / len(cells))
        rows.append((centre, radius, grid))
    return _Poses(*map(np.array, zip(*rows, strict=True)))


def _shift(a: np.ndarray, b: np.ndarray) -> float:
    """The distance between the medians of two sets of rows, or 0 if chance may explain it."""
    middle_a, middle_b = np.median(a, axis=0), np.median(b, axis=0)
    deviations = (np.median(np.linalg.norm(rows, axis=1)) for rows in (a - middle_a, b - middle_b))
    spread = max(1.5 * max(deviations), _LEAST_SPREAD)  # About a standard deviation.
    error = spread * np.sqrt(np.pi / 2 * (1 / len(a) + 1 / len(b)))
    shift = float(np.linalg.norm(middle_a - middle_b))
    return shift if shift > _ERRORS * error else 0.0


def _is_turned(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether the mean shapes differ clearly, and mostly by swapped or reversed axes."""
    if len(a) + len(b) < 6:
        return False
    mean_a, mean_b = a.mean(axis=0), b.mean(axis=0)
    variance = (np.square(a - mean_a).sum() + np.square(b - mean_b).sum()) / (len(a) + len(b) - 2)
    chance = variance * (1 / len(a) + 1 / len(b))
    axes = range(mean_a.ndim)
    as_given, *turned = (
        np.square(mean_a.transpose(order)[tuple(slice(None, None, step) for step in steps)] - mean_b).sum()
        for order in permutations(axes)
        for steps in product((1, -1), repeat=len(axes))
    )
    return as_given > max(2 * min(turned), min(turned) + 4 * chance)

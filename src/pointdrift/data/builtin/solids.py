"""The solids that built-in shapes are made of. Each is a (T, 3, 3) array of triangles."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

Parts = list[np.ndarray]


class Dice:
    """The random choices of one shape."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._draw = rng.random

    def __call__(self, low: float, high: float) -> float:
        return low + (high - low) * self._draw()

    def chance(self, share: float) -> bool:
        return self._draw() < share

    def count(self, least: int, most: int) -> int:
        return int(self(least, most + 1))

    def pick(self, **weights: float) -> str:
        left = self(0, sum(weights.values()))
        return next(name for name, weight in weights.items() if (left := left - weight) <= 0)


def loft(rings: np.ndarray, capped: bool = True) -> np.ndarray:
    """The skin over (K, M, 3) rings: K convex cross-sections of M corners each."""
    return rings.reshape(-1, 3).take(_skin(len(rings), rings.shape[1], capped), axis=0)


@cache
def _skin(rings: int, corners: int, capped: bool) -> np.ndarray:
    index = np.arange(rings * corners).reshape(rings, corners)
    beside = np.roll(index, 1, axis=1)
    faces = [(index[:-1], beside[:-1], beside[1:]), (index[:-1], beside[1:], index[1:])]
    if capped:
        faces += [(end[:1].repeat(corners - 2), end[1:-1], end[2:]) for end in (index[0], index[-1])]
    return np.concatenate([np.stack(face, axis=-1).reshape(-1, 3) for face in faces])


@cache
def _outline(corners: int, squareness: float) -> np.ndarray:
    """A superellipse in [-1, 1]²: a circle at squareness 2, a square in the limit."""
    if corners == 4:
        return np.array([[1.0, 1], [-1, 1], [-1, -1], [1, -1]])
    angles = np.arange(corners) * 2 * np.pi / corners
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return np.sign(circle) * np.abs(circle) ** (2 / squareness)


def swept(
    axis: str, sections: ArrayLike, corners: int = 12, squareness: float = 2, capped: bool = True
) -> np.ndarray:
    """A solid along an axis. A section is its centre (x, y, z) and its half-widths on the other axes."""
    rows = np.asarray(sections, float)
    rings = rows[:, None, :3].repeat(corners, axis=1)
    rings[..., {"x": slice(1, 3), "y": slice(0, 3, 2), "z": slice(0, 2)}[axis]] += rows[
        :, None, 3:
    ] * _outline(corners, squareness)
    return loft(rings, capped)


def box(x: Sequence[float], y: Sequence[float], z: Sequence[float]) -> np.ndarray:
    """The box over three (from, to) ranges."""
    return _CUBE * (x[1] - x[0], y[1] - y[0], z[1] - z[0]) + (x[0], y[0], z[0])


def slab(half_x: float, half_z: float, y: Sequence[float], squareness: float = 2) -> np.ndarray:
    """A level plate about the y axis, from round to nearly square."""
    return swept("y", [(0, height, 0, half_x, half_z) for height in y], 16, squareness)


def rod(start: Sequence[float], end: Sequence[float], radius: float, taper: float = 1) -> np.ndarray:
    """A bar of square section, cut across the axis that it mostly follows."""
    axis = max("xyz", key=lambda name: abs(end["xyz".index(name)] - start["xyz".index(name)]))
    return swept(axis, [(*start, radius, radius), (*end, radius * taper, radius * taper)], 4, capped=False)


def mirrored(*parts: np.ndarray) -> np.ndarray:
    """The parts, and their twins on the other side of x = 0."""
    half = np.concatenate(parts)
    return np.concatenate([half, half * (-1, 1, 1)])


def spaced(start: float, end: float, count: int) -> list[float]:
    """The centres of `count` equal cells."""
    return [start + (end - start) * (cell + 0.5) / count for cell in range(count)]


_CUBE = swept("y", [(0.5, 0, 0.5, 0.5, 0.5), (0.5, 1, 0.5, 0.5, 0.5)], 4)

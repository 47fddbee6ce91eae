"""Surfaces: polygons as triangles, and points drawn uniformly from those."""

import zlib

import numpy as np
from mapbox_earcut import triangulate_float64

from pointdrift.errors import InputError


def triangulate(vertices: np.ndarray, corners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(T, 3) indices for polygons whose `sizes` corners follow one another in `corners`."""
    if (sizes == 3).all():
        return corners.reshape(-1, 3)
    counts, starts = np.maximum(sizes - 2, 0), sizes.cumsum() - sizes
    face = np.repeat(np.arange(len(sizes)), counts)
    second = starts[face] + 1 + np.arange(len(face)) - (counts.cumsum() - counts)[face]
    fans = corners[np.stack([starts[face], second, second + 1], axis=1)]
    areas = np.cross(*(vertices[fans[:, side]] - vertices[fans[:, 0]] for side in (1, 2)))
    np.add.at(normals := np.zeros((len(sizes), 3)), face, areas)
    # A fan covers its polygon unless one of its triangles is turned over.
    concave = np.unique(face[(areas * normals[face]).sum(axis=1) < 0])
    parts = [fans[~np.isin(face, concave)]]
    for index in concave:
        ring = corners[starts[index] :][: sizes[index]]
        flat = np.delete(vertices[ring].astype(float), np.abs(normals[index]).argmax(), axis=1)
        parts.append(ring[triangulate_float64(flat.copy(), np.array([len(ring)], "u4"))].reshape(-1, 3))
    return np.concatenate(parts)


def sample_mesh(vertices: np.ndarray, triangles: np.ndarray, points: int, where: str) -> np.ndarray:
    """`sample_triangles`, seeded by the mesh itself, so that copies of a mesh give the same points."""
    if not np.isfinite(vertices).all():
        row = np.isfinite(vertices).all(axis=1).argmin()
        raise InputError(f"{where}: vertex {row} has NaN or infinity as a coordinate. Export the mesh again.")
    corners = vertices.astype(float, copy=False).take(triangles, axis=0)
    try:
        return sample_triangles(corners, points, np.random.default_rng(zlib.crc32(corners.data)))
    except ValueError as error:
        raise InputError(f"{where}: {error}. Export the mesh again, with its surfaces.") from error


def sample_triangles(corners: np.ndarray, points: int, rng: np.random.Generator) -> np.ndarray:
    """Independent, uniform (points, 3) samples of (T, 3, 3) triangles, in random order.

    A triangle is drawn in proportion to its area, then a + u (b - a) + v (c - a), with (u, v) uniform on
    the unit square and folded into u + v ≤ 1.
    """
    origins = corners[:, 0]
    first, second = corners[:, 1] - origins, corners[:, 2] - origins
    longest = max(np.abs(first).max(), np.abs(second).max()) or 1.0  # Areas in any unit stay in range.
    (a, b, c), (d, e, f) = first.T / longest, second.T / longest
    areas = np.sqrt((b * f - c * e) ** 2 + (c * d - a * f) ** 2 + (a * e - b * d) ** 2).cumsum()
    if not areas[-1] > 1e-12:
        raise ValueError("the mesh has no area, as each face is a line or a point")
    # Sorted draws are found several times faster.
    chosen = rng.permutation(areas.searchsorted(np.sort(rng.random(points)) * areas[-1]))
    u, v = rng.random((2, points, 1))
    folded = u + v > 1
    u, v = np.abs(folded - u), np.abs(folded - v)
    return origins.take(chosen, axis=0) + u * first.take(chosen, axis=0) + v * second.take(chosen, axis=0)

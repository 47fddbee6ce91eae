"""The built-in data set: seeded shapes in ShapeNet's frame, for a first run that needs no licence."""

import zlib
from collections.abc import Callable

import numpy as np

from pointdrift.data.builtin.aircraft import airplane
from pointdrift.data.builtin.furniture import bench, chair, lamp, sofa, table
from pointdrift.data.builtin.solids import Dice, Parts
from pointdrift.data.builtin.vehicles import bus, car
from pointdrift.data.frames import turn_up
from pointdrift.data.names import BUILTIN_SOURCE, SPLITS
from pointdrift.data.prepared import write_metadata, write_split
from pointdrift.data.readers.surface import sample_triangles
from pointdrift.files import StrPath, atomic

POINTS = 2048
MAKERS: dict[str, Callable[[Dice], Parts]] = {
    maker.__name__: maker for maker in (airplane, bench, bus, car, chair, lamp, sofa, table)
}
_GENERATED = ("airplane", "car", "chair")


def builtin_cloud(category: str, split: str, index: int, points: int = POINTS) -> np.ndarray:
    """One (points, 3) shape: +Y up, facing -Z, centred on its box, whose diagonal is 1."""
    rng = np.random.default_rng([zlib.crc32(category.encode()), SPLITS.index(split), index])
    corners = np.concatenate(MAKERS[category](Dice(rng)))
    by_axis = corners.reshape(-1, 3).T.copy()
    low, high = by_axis.min(axis=1), by_axis.max(axis=1)
    cloud = (sample_triangles(corners, points, rng) - (low + high) / 2) / np.linalg.norm(high - low)
    return cloud.astype(np.float32)


def prepare_builtin(category: str, target: StrPath, up: str = "y") -> None:
    """Write a category as the new prepared folder `target`, turned so that the axis `up` is vertical."""
    counts = {"train": 500, "val": 100} if category in _GENERATED else {"train": 120, "val": 40}
    with atomic(target) as folder:
        for split, count in counts.items():
            clouds = (turn_up(builtin_cloud(category, split, index), "y", up) for index in range(count))
            write_split(folder, split, clouds, (count, POINTS), np.dtype(np.float32))
        ids = {split: [f"{split}-{index}" for index in range(count)] for split, count in counts.items()}
        write_metadata(folder, category, BUILTIN_SOURCE, up, ids, [])

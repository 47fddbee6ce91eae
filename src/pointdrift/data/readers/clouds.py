"""One file as clouds, whatever its format. Each reader is imported when a file needs it."""

from typing import Any, NamedTuple

import numpy as np

from pointdrift.data.dropped import note_dropped
from pointdrift.data.readers import layout
from pointdrift.data.readers.arrays import PICKLED, array_clouds
from pointdrift.data.readers.containers import Refusal, read_file, reading
from pointdrift.data.readers.meshes import parse_mesh
from pointdrift.data.readers.surface import sample_mesh
from pointdrift.data.validation import as_cloud
from pointdrift.errors import InputError


class CloudSet(NamedTuple):
    names: list[str]
    clouds: list[np.ndarray]  # Each (n, 2) or (n, 3), float32 or float64 as stored.
    normalisation: tuple[Any, Any] | None = None  # LION's mean and deviation, which are already applied.
    where: str = ""  # What messages call the set.


def parse_cloud(where: str, data: bytes, points: int) -> np.ndarray:
    """The (n, 3) points of one real shape. A mesh gives `points`, drawn by area with a fixed seed."""
    if len(clouds := parse_clouds(where, data, points, scans=True).clouds) != 1:
        raise InputError(f"{where}: holds {len(clouds):,} clouds, not one. Save each as a file of its own.")
    return require_3d(clouds[0], where)


def require_3d(cloud: np.ndarray, where: str) -> np.ndarray:
    if cloud.shape[1] != 3:
        raise InputError(f"{where}: has two coordinates per point, and a shape needs x, y and z.")
    return cloud


def parse_clouds(where: str, data: bytes | None, points: int, scans: bool, key: str = "") -> CloudSet:
    """The clouds in the file `where`, or in its bytes. With `scans`, NaN in PLY or text means no return."""
    suffix, normalisation = layout.suffix_of(where), None
    with reading(where):
        if suffix in layout.ARRAY_SUFFIXES:
            found, normalisation = array_clouds(where, data, key)
        elif suffix not in layout.SHAPE_SUFFIXES:
            unknown = f"is in a format that is not read. Save it as {' '.join(layout.SHAPE_SUFFIXES)}."
            raise Refusal(PICKLED if suffix in layout.PICKLE_SUFFIXES else unknown)
        elif not (data := read_file(where) if data is None else data) or data.isspace():
            raise Refusal("is empty. Remove it, or save it again.")
        elif suffix in (".parquet", *layout.TEXT_SUFFIXES):
            from pointdrift.data.readers.text_points import table_clouds

            found = table_clouds(where, data, suffix)
        else:
            vertices, triangles = parse_mesh(where, data)
            found = {"": sample_mesh(vertices, triangles, points, where) if len(triangles) else vertices}
            # PCD defines NaN as no return, and so does a PLY file that states a camera or its grid.
            scans |= suffix == ".pcd" or any(word in data[:2000] for word in (b"element camera", b"num_cols"))
        if not found:
            raise Refusal("holds no shapes. Save it again.")
    scans &= suffix not in (".parquet", *layout.ARRAY_SUFFIXES)
    for name, cloud in found.items():
        if scans and np.isnan(cloud[:, 0]).any():
            lost = np.isnan(cloud).all(axis=1)
            note_dropped(["points with no return (NaN)"], lost.sum())
            cloud = cloud[~lost]
        found[name] = as_cloud(cloud, f"{where}: shape {name}" if name else f"{where}: the cloud")
    return CloudSet(list(found), list(found.values()), normalisation)

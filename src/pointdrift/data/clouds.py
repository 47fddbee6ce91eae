"""One file as clouds, whatever its format. Each reader is imported when a file needs it."""

import io

import numpy as np

from pointdrift.data.arrays import as_cloud, open_arrays, pickle_refusal
from pointdrift.data.containers import read_file
from pointdrift.data.layout import (
    ARRAY_SUFFIXES,
    MESH_SUFFIXES,
    PICKLE_SUFFIXES,
    SHAPE_SUFFIXES,
    TEXT_SUFFIXES,
    suffix_of,
)
from pointdrift.data.names import listed
from pointdrift.data.surface import sample_mesh
from pointdrift.errors import InputError
from pointdrift.files import StrPath


def read_cloud(path: StrPath, points: int = 2048) -> np.ndarray:
    """The (n, 3) points of a cloud file, or `points` points of a mesh, drawn by area with a fixed seed."""
    return parse_cloud(str(path), read_file(path), points)


def parse_cloud(where: str, data: bytes, points: int) -> np.ndarray:
    """`read_cloud` for the bytes of the file `where`."""
    clouds = parse_clouds(where, data, points)
    if len(clouds) != 1:
        raise InputError(f"{where}: holds {len(clouds):,} clouds, not one. Save each as a file of its own.")
    (cloud,) = clouds.values()
    return require_3d(cloud, where)


def require_3d(cloud: np.ndarray, where: str) -> np.ndarray:
    if cloud.shape[1] != 3:
        raise InputError(
            f"{where}: has two coordinates a point, and a shape needs x, y and z. Add the third."
        )
    return cloud


def parse_clouds(where: str, data: bytes | None, points: int) -> dict[str, np.ndarray]:
    """The checked clouds in the file `where`, or in its bytes, by name. A lone cloud's name is empty."""
    suffix = suffix_of(where)
    if suffix in ARRAY_SUFFIXES:
        found = _array_clouds(where, data)
    elif suffix == ".parquet":
        found = _parquet_clouds(where, data)
    else:
        found = {"": _one_cloud(where, read_file(where) if data is None else data, points)}
    if not found:
        raise InputError(f"{where}: holds no shapes. Save it again.")
    return {
        name: as_cloud(cloud, f"{where}, shape {name}" if name else where) for name, cloud in found.items()
    }


def _one_cloud(where: str, data: bytes, points: int) -> np.ndarray:
    suffix = suffix_of(where)
    if not data or data.isspace():
        raise InputError(f"{where}: is empty. Remove it, or save it again.")
    if suffix in MESH_SUFFIXES:
        from pointdrift.data.meshes import parse_mesh

        vertices, triangles = parse_mesh(where, data)
        return sample_mesh(vertices, triangles, points, where) if len(triangles) else vertices
    if suffix == ".pcd":
        from pointdrift.data.pcd import parse_pcd

        return parse_pcd(where, data)
    if suffix in TEXT_SUFFIXES:
        from pointdrift.data.text_points import parse_text_cloud

        return parse_text_cloud(where, data)
    if suffix in PICKLE_SUFFIXES:
        raise pickle_refusal(where)
    raise InputError(f"{where}: is in a format that is not read. Save it as {' '.join(SHAPE_SUFFIXES)}.")


def _array_clouds(where: str, data: bytes | None) -> dict[str, np.ndarray]:
    with open_arrays(where, data) as arrays:
        first = next(iter(arrays.values()))
        if first.ndim == 2:
            return {key if len(arrays) > 1 else "": np.array(cloud) for key, cloud in arrays.items()}
        if len(arrays) > 1:
            raise InputError(
                f"{where}: holds several stacks of clouds ({listed(arrays)}). "
                "Save the one that you mean as a file of its own."
            )
        return {str(row): cloud for row, cloud in enumerate(np.array(first))}


def _parquet_clouds(where: str, data: bytes | None) -> dict[str, np.ndarray]:
    from pointdrift.parquet import read_parquet

    try:
        frame, _ = read_parquet(where if data is None else io.BytesIO(data))  # type: ignore[arg-type]
    except InputError as error:
        raise InputError(f"{where}: {str(error).partition(': ')[2]}") from error
    frame = frame.rename(columns=lambda name: str(name).lower())
    if not {"x", "y"} <= set(frame) or "step" in frame:
        raise InputError(
            f"{where}: has the columns {listed(frame, 10)}. Clouds need shape, x, y and z, and no step."
        )
    values = frame[[axis for axis in "xyz" if axis in frame]].to_numpy()
    if "shape" not in frame:
        return {"": values}
    return {str(name): values[rows] for name, rows in frame.groupby("shape", dropna=False).indices.items()}

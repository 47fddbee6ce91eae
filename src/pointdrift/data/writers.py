"""Writing sets of clouds."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pointdrift.data.npz import write_arrays
from pointdrift.errors import InputError
from pointdrift.files import StrPath, atomic

WRITTEN_SUFFIXES = (".npy", ".npz", ".parquet", ".ply", ".xyz")


def cloud_set_files(path: StrPath, shapes: int) -> list[Path]:
    """The files that `write_cloud_set` makes of that many shapes.

    `x.ply` becomes `x_0.ply`, `x_1.ply`, ... for several shapes, and so does `x.xyz`. A path with no suffix
    is a folder of PLY files.
    """
    path = Path(path)
    folder = path.is_dir() or not path.suffix
    if not folder and path.suffix.lower() not in WRITTEN_SUFFIXES:
        raise InputError(
            f"{path}: cannot write {path.suffix} files. End the name in one of {' '.join(WRITTEN_SUFFIXES)}."
        )
    if not folder and (shapes == 1 or path.suffix.lower() not in (".ply", ".xyz")):
        return [path]
    path, digits = path / "shape.ply" if folder else path, len(str(shapes - 1))
    return [path.with_name(f"{path.stem}_{row:0{digits}}{path.suffix.lower()}") for row in range(shapes)]


def write_cloud_set(
    path: StrPath, clouds: np.ndarray, metadata: Mapping[str, Any] | None = None
) -> list[Path]:
    """Write (S, N, 3) clouds in the format that the suffix names. Parquet, PLY and .npz keep `metadata`."""
    clouds = np.ascontiguousarray(clouds)
    files = cloud_set_files(path, len(clouds))
    for row, file in enumerate(files):
        match file.suffix.lower():
            case ".npy":  # np.save loses the error if the disk fills up within its last buffer.
                with atomic(file) as scratch, scratch.open("wb") as stream:
                    header = np.lib.format.header_data_from_array_1_0(clouds)
                    np.lib.format.write_array_header_1_0(stream, header)
                    stream.write(clouds.data)
            case ".npz":
                write_arrays(file, {"points": clouds}, metadata or {})
            case ".parquet":
                _write_table(file, clouds, metadata)
            case ".xyz":
                with atomic(file) as scratch:
                    np.savetxt(scratch, clouds[row], "%.9g" if clouds.dtype == np.float32 else "%.17g")
            case _:
                _write_ply(file, clouds[row], metadata or {})
    return files


def _write_table(path: Path, clouds: np.ndarray, metadata: Mapping[str, Any] | None) -> None:
    import pandas as pd

    from pointdrift.parquet import write_parquet

    shapes, points, dimensions = clouds.shape
    columns = {axis: clouds[..., index].ravel() for index, axis in enumerate("xyz"[:dimensions])}
    rows = np.repeat(np.arange(shapes, dtype=np.int32), points)
    write_parquet(path, pd.DataFrame({"shape": rows, **columns}, copy=False), metadata)


def _write_ply(path: Path, cloud: np.ndarray, metadata: Mapping[str, Any]) -> None:
    """Written here because trimesh stores float32 alone, which blurs a shape far from the origin."""
    kind, dtype = ("double", "<f8") if cloud.dtype == np.float64 else ("float", "<f4")
    header = [
        "ply",
        "format binary_little_endian 1.0",
        *(f"comment {key}: {value!a}" for key, value in metadata.items()),
        f"element vertex {len(cloud)}",
        *(f"property {kind} {axis}" for axis in "xyz"[: cloud.shape[1]]),
        "end_header\n",
    ]
    with atomic(path) as scratch:
        scratch.write_bytes("\n".join(header).encode() + cloud.astype(dtype).tobytes())

"""Sets of clouds, as generators save them and as scoring reads them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pointdrift.data.clouds import parse_clouds, require_3d
from pointdrift.data.containers import is_tar, open_container, plain_name
from pointdrift.data.faults import Faults
from pointdrift.data.layout import SHAPE_SUFFIXES, file_layout
from pointdrift.data.names import listed, same_category
from pointdrift.errors import InputError
from pointdrift.files import StrPath, atomic
from pointdrift.progress import log, progress


@dataclass(frozen=True)
class CloudSet:
    names: list[str]
    clouds: list[np.ndarray]
    """(n, 2) or (n, 3) arrays, float32 or float64 as stored. Each has its own n."""


def read_cloud_set(path: StrPath, mesh_points: int = 2048) -> CloudSet:
    """Read a stack, a Parquet table, one cloud or mesh, or a folder or zip file of those."""
    path = Path(path)
    if path.is_dir() or path.suffix.lower() == ".zip" or is_tar(path):
        return _read_files(path, mesh_points)
    clouds = parse_clouds(str(path), None, mesh_points)
    return CloudSet([name or path.stem for name in clouds], list(clouds.values()))


def read_shapes(path: StrPath) -> list[np.ndarray]:
    """The clouds of `read_cloud_set`, which must all be 3D."""
    return [require_3d(cloud, str(path)) for cloud in read_cloud_set(path).clouds]


def _read_files(path: Path, mesh_points: int) -> CloudSet:
    container = open_container(path)
    layout = file_layout(container.names, plain_name(path), path)
    (entries, *others) = layout.categories.values()
    splits = sorted({entry.split or "loose files" for entry in entries})
    if others or len(splits) > 1:
        parts = f"categories ({listed(layout.categories)})" if others else f"splits ({listed(splits)})"
        raise InputError(f"{path}: holds several {parts}. Name the folder of one.")
    if layout.left_out:
        log.warning("%s: not read as shapes: %s", path, listed(layout.left_out))
    found = CloudSet([], [])
    with Faults(path) as faults:
        for entry in progress(entries, what=f"reading {path.name}"):
            with faults.noted():
                clouds = parse_clouds(f"{path}/{entry.member}", container.read(entry.member), mesh_points)
                found.names.extend(f"{entry.name}[{name}]" if name else entry.name for name in clouds)
                found.clouds.extend(clouds.values())
    return found


def find_cloud_set(folder: StrPath, category: str) -> Path:
    """The file or sub-folder of `folder` that is named after `category` or its synset."""
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: no such folder. Name one that holds {category}.npy or the like.")
    matches = [
        path
        for path in sorted(Path(folder).iterdir())
        if (path.is_dir() or path.suffix.lower() in (*SHAPE_SUFFIXES, ".zip"))
        and same_category(plain_name(path), category)
    ]
    if not matches:
        raise InputError(
            f"{folder}: holds nothing for {category}. Add {category}.npy, or a folder {category} of clouds."
        )
    if len(matches) > 1:
        raise InputError(f"{folder}: {listed(path.name for path in matches)} all hold {category}. Keep one.")
    return matches[0]


def write_cloud_set(path: StrPath, clouds: np.ndarray, notes: Mapping[str, Any] | None = None) -> list[Path]:
    """Write (S, N, 3) clouds in the format that the suffix names, and return the files.

    `x.ply` becomes `x_0.ply`, `x_1.ply`, ... for several shapes; a path with no suffix is a folder of those.
    Parquet and PLY files keep `notes`.
    """
    path, clouds = Path(path), np.asarray(clouds)
    suffix = "" if path.is_dir() else path.suffix.lower()
    if suffix == ".npy":
        with atomic(path) as scratch, scratch.open("wb") as file:
            np.save(file, clouds)
        return [path]
    if suffix == ".parquet":
        _write_table(path, clouds, notes)
        return [path]
    if suffix not in ("", ".ply"):
        raise InputError(f"{path}: cannot write {suffix} files. End the name in .npy, .parquet or .ply.")
    stem, digits = path.with_suffix("") if suffix else path / "shape", len(str(len(clouds) - 1))
    files = [stem.with_name(f"{stem.name}_{row:0{digits}}.ply") for row in range(len(clouds))]
    if suffix and len(clouds) == 1:
        files = [path]
    for target, cloud in zip(files, clouds, strict=True):
        _write_ply(target, cloud, notes or {})
    return files


def _write_table(path: Path, clouds: np.ndarray, notes: Mapping[str, Any] | None) -> None:
    import pandas as pd

    from pointdrift.parquet import write_parquet

    shapes, points, dimensions = clouds.shape
    columns = {axis: clouds[..., index].ravel() for index, axis in enumerate("xyz"[:dimensions])}
    rows = np.repeat(np.arange(shapes, dtype=np.int32), points)
    write_parquet(path, pd.DataFrame({"shape": rows, **columns}, copy=False), notes)


def _write_ply(path: Path, cloud: np.ndarray, notes: Mapping[str, Any]) -> None:
    """Written here because trimesh stores float32 alone, which blurs a shape far from the origin."""
    kind, dtype = ("double", "<f8") if cloud.dtype == np.float64 else ("float", "<f4")
    header = [
        "ply",
        "format binary_little_endian 1.0",
        *(f"comment {key}: {value!a}" for key, value in notes.items()),
        f"element vertex {len(cloud)}",
        *(f"property {kind} {axis}" for axis in "xyz"),
        "end_header\n",
    ]
    with atomic(path) as scratch:
        scratch.write_bytes("\n".join(header).encode() + cloud.astype(dtype).tobytes())

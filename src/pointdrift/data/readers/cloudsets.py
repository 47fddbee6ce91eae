"""Sets of clouds, as generators save them and as scoring reads them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pointdrift.data.dropped import noting_dropped
from pointdrift.data.names import listed, same_category
from pointdrift.data.npz import write_arrays
from pointdrift.data.readers.arrays import denormalised
from pointdrift.data.readers.clouds import CloudSet, parse_clouds, require_3d
from pointdrift.data.readers.containers import is_tar, open_container, plain_name, reading
from pointdrift.data.readers.faults import Faults
from pointdrift.data.readers.layout import SHAPE_SUFFIXES, file_layout, split_key
from pointdrift.errors import InputError
from pointdrift.files import StrPath, atomic
from pointdrift.runtime.progress import log, progress

WRITTEN_SUFFIXES = (".npy", ".npz", ".parquet", ".ply", ".xyz")


def read_cloud_set(path: StrPath, mesh_points: int = 2048, *, scans: bool = False) -> CloudSet:
    """Read a stack, a table, one cloud or mesh, or a folder or zip file of those.

    `FILE::KEY` names one array of a file. `scans` says that these are real shapes and not a generator's,
    so that a point whose coordinates are all NaN in a PLY or text file had no return, and is dropped.
    """
    path, key = split_key(path)
    with noting_dropped(path):
        if path.is_dir() or path.suffix.lower() == ".zip" or is_tar(path):
            return _read_files(path, mesh_points, scans)
        found = parse_clouds(str(path), None, mesh_points, scans, key)
    return found._replace(names=[name or path.stem for name in found.names])


def read_samples(path: StrPath, reference: CloudSet, normalised: bool | None = None) -> CloudSet:
    """A generator's samples, in the units of `reference`. LION's own are `normalised`."""
    samples = read_cloud_set(path)
    if normalised and (samples.normalisation or not reference.normalisation):
        raise InputError(
            f"{path}: --normalised is for samples that have no mean and std of their own, against references "
            "in LION's format (ref, mean and std). Leave it out."
        )
    if samples.normalisation or not reference.normalisation or normalised is False:
        return samples
    if normalised is None:
        raise InputError(
            f"{path}: the references are in LION's format, and the samples may be normalised or not. Add "
            "--normalised if they are, as LION's own are, or --not-normalised if they have the data's units."
        )
    with reading(path):
        return samples._replace(clouds=denormalised(samples.clouds, *reference.normalisation, path))


def read_shapes(path: StrPath) -> list[np.ndarray]:
    """The clouds of `read_cloud_set`, which must all be 3D."""
    return [require_3d(cloud, str(path)) for cloud in read_cloud_set(path, scans=True).clouds]


def _read_files(path: Path, mesh_points: int, scans: bool) -> CloudSet:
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
                part = parse_clouds(
                    f"{path}/{entry.member}", container.read(entry.member), mesh_points, scans
                )
                found.names.extend(f"{entry.name}[{name}]" if name else entry.name for name in part.names)
                found.clouds.extend(part.clouds)
                found = found._replace(normalisation=found.normalisation or part.normalisation)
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
        *(f"property {kind} {axis}" for axis in "xyz"),
        "end_header\n",
    ]
    with atomic(path) as scratch:
        scratch.write_bytes("\n".join(header).encode() + cloud.astype(dtype).tobytes())

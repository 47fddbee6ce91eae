"""Sets of clouds, as generators save them and as scoring reads them."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from pointdrift.data.dropped import noting_dropped
from pointdrift.data.names import listed, same_category
from pointdrift.data.readers.arrays import denormalised
from pointdrift.data.readers.clouds import CloudSet, parse_clouds, require_3d
from pointdrift.data.readers.containers import is_tar, open_container, plain_name, reading
from pointdrift.data.readers.faults import Faults
from pointdrift.data.readers.layout import SHAPE_SUFFIXES, file_layout, split_key
from pointdrift.data.validation import as_clouds
from pointdrift.errors import InputError
from pointdrift.files import StrPath
from pointdrift.runtime.progress import log, progress


def read_cloud_set(path: StrPath, mesh_points: int = 2048, *, scans: bool = False) -> CloudSet:
    """Read a stack, a table, one cloud or mesh, or a folder or zip file of those.

    `FILE::KEY` names one array of a file. `scans` says that these are real shapes and not a generator's,
    so that a point whose coordinates are all NaN in a PLY or text file had no return, and is dropped.
    """
    path, key = split_key(path)
    with noting_dropped(path):
        if path.is_dir() or path.suffix.lower() == ".zip" or is_tar(path):
            return _read_files(path, mesh_points, scans)._replace(where=str(path))
        found = parse_clouds(str(path), None, mesh_points, scans, key)
    return found._replace(names=[name or path.stem for name in found.names], where=str(path))


def as_cloud_set(given: Any, what: str, mesh_points: int = 2048, *, scans: bool = True) -> CloudSet:
    """A path, one cloud, a stack, or a list of clouds or of paths. `what` names an array in messages."""
    if isinstance(given, CloudSet):
        return given
    if is_path(given):
        return read_cloud_set(given, mesh_points, scans=scans)
    if isinstance(given, list | tuple) and given and all(map(is_path, given)):
        parts = [read_cloud_set(path, mesh_points, scans=scans) for path in given]
        return CloudSet(
            [n for part in parts for n in part.names], [c for part in parts for c in part.clouds], where=what
        )
    clouds = as_clouds([given] if getattr(given, "ndim", 0) == 2 else given, what)
    return CloudSet(list(map(str, range(len(clouds)))), clouds, where=what)


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def read_samples(given: Any, reference: CloudSet, normalised: bool | None = None) -> CloudSet:
    """A generator's samples, in the units of `reference`. LION's own are `normalised`."""
    samples = as_cloud_set(given, "samples", scans=False)
    path = samples.where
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

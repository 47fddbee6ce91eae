"""Array files (NumPy, HDF5 and torch), and which of their arrays are the points. Nothing is unpickled."""

import io
import pickle
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path
from posixpath import dirname
from typing import Any

import numpy as np

from pointdrift.data.dropped import note_dropped
from pointdrift.data.limits import MOST_ARRAY_GIB, MOST_CHANNELS, MOST_SHAPES
from pointdrift.data.names import listed
from pointdrift.data.readers.containers import Refusal, reading
from pointdrift.data.readers.layout import split_key, suffix_of
from pointdrift.data.validation import as_array, as_clouds, from_torch, is_cloud_shape
from pointdrift.files import StrPath

Arrays = dict[str, Any]

PICKLED = "holds pickled Python objects, and loading those can run any code. Save plain arrays or tensors."
_OTHER = re.compile(r"(?i)(.*[/_])?(normal|colou?r|rgba?|face|triangle|feature|image|label|mask|mean|std)s?")
_PADDING = re.compile(r"(?i)(.*[/_])?(len|length|count|size|n(um)?_?points|mask|valid|batch|ptr|offset)s?")


def load_arrays(path: StrPath) -> Arrays:
    """A file's arrays by name, or those that `FILE::KEY` picks. A list of tensors stays a list."""
    file, key = split_key(path)
    with reading(file):
        return _picked(_load(str(file), None), key)


def read_stacks(where: str) -> Arrays:
    """Each stack of a file, such as one per category and split. They stay on disk where they can."""
    with reading(where):
        found = _candidates(arrays := _load(where, None), "")
        if names := [name for name, shape in found.items() if len(shape) == 3]:
            return dict(zip(names, _as_stated(arrays, names, where), strict=True))
        raise Refusal("holds no stack of clouds. Save an array of shape (shapes, points, 3).")


def array_clouds(where: str, data: bytes | None, key: str) -> tuple[Arrays, tuple[Any, Any] | None]:
    """The one set of clouds in a file, by name, and LION's mean and deviation if they were applied."""
    first, *others = found = _candidates(arrays := _load(where, data), key)
    single = all(len(shape) == 2 for shape in found.values())
    if others and not key and not (_numbered(found) and (single or "batch" in first)):
        remedy = f"Name one, as {where}::{first}, or take them all as one set, with {where}::*."
        raise Refusal(f"holds several arrays that could be the points: {_described(found)}. {remedy}")
    if (normalised := {"mean", "std"} <= set(arrays)) and not key and first != "ref":
        remedy = f"Call it ref, as LION does, to have them applied, or name {where}::{first} to leave them."
        raise Refusal(f"does not say whether {first} is normalised by its mean and std. {remedy}")
    unused = [name for name, shape in _shapes(arrays).items() if shape[1:] and name not in found]
    note_dropped([] if key or normalised else unused)
    parts = list(_as_stated(arrays, found, where))
    parts = [p if isinstance(p, list) else np.require(as_array(p, where), requirements="W") for p in parts]
    if single:
        return dict(zip(found if others else [""], parts, strict=True)), None
    lion = (arrays["mean"], arrays["std"]) if normalised and first == "ref" else None
    return {str(row): cloud for row, cloud in enumerate(chain.from_iterable(parts))}, lion


def denormalised(clouds: Any, mean: Any, std: Any, where: object) -> list[np.ndarray]:
    """LION's x × std + mean, with one mean and deviation for all shapes, or one for each."""
    mean, std = (np.reshape(rows, (len(rows) if rows.ndim > 1 else 1, 1, -1)) for rows in (mean, std))
    mean, std = (rows[:1] if (rows == rows[0]).all() else rows for rows in (mean, std))
    if (stated := max(len(mean), len(std))) not in (1, len(clouds := as_clouds(clouds, where))):
        raise Refusal(f"has {len(clouds):,} shapes, and LION's mean and std are for {stated:,} others.")
    return [cloud * std[row % len(std)] + mean[row % len(mean)] for row, cloud in enumerate(clouds)]


def _as_stated(arrays: Arrays, names: Iterable[str], where: str) -> Iterator[Any]:
    """Each named array without its padding, and in its units."""
    tables = {name: array for name, array in arrays.items() if getattr(array, "ndim", 0) in (1, 2)}
    padding = [n for n, a in tables.items() if _PADDING.fullmatch(n) or (a.ndim, a.dtype) == (2, bool)]
    for name in names:
        clouds = as_clouds(arrays[name], where) if isinstance(arrays[name], list) else arrays[name]
        for other in (other for other in padding if dirname(other) == dirname(name) and other != name):
            clouds = _unpadded(clouds, np.array(arrays[other]), other)
        lion = name == "ref" and {"mean", "std"} <= set(arrays)
        yield denormalised(clouds, arrays["mean"], arrays["std"], where) if lion else clouds


def _unpadded(clouds: Any, stated: np.ndarray, name: str) -> Any:
    """A mask is not honoured: True marks the points for some programs, and the padding for others."""
    if np.ndim(clouds[0]) == 2 and stated.shape == (len(clouds),) and stated.dtype.kind in "iu":
        rows = (row.T if row.shape[1] > MOST_CHANNELS else row for row in clouds)
        if list(map(len, cut := [row[:n] for row, n in zip(rows, stated, strict=True)])) == list(stated):
            return cut
    per_shape_size = stated.dtype.kind == "f" and name.rstrip("s").endswith("size")
    if len(clouds) in (len(stated), stated.sum(), stated.max()) and not per_shape_size:
        raise Refusal(f"its {name} may mark padding. Save a stack with `lengths`, or a list of clouds.")
    return clouds


def _candidates(arrays: Arrays, key: str) -> dict[str, tuple[int, ...]]:
    """The shapes of the arrays whose shape and name allow them to be the points."""
    shapes = _shapes(_picked(arrays, key))
    found = {n: shape for n, shape in shapes.items() if len(shape) in (2, 3) and is_cloud_shape(*shape[-2:])}
    if not (found := {n: shape for n, shape in found.items() if n == key or not _OTHER.fullmatch(n)}):
        raise Refusal(f"holds {_described(shapes)}, and no cloud. Save (points, 3) or (shapes, points, 3).")
    # Poses, cameras and boxes are small matrices, and a table with a row per shape describes a stack.
    stacked = {shape[:1] for shape in found.values() if len(shape) == 3 and max(shape[1:]) > MOST_CHANNELS}
    large = {n: s for n, s in found.items() if max(s[-2:]) > MOST_CHANNELS and s[:-1] not in stacked}
    if list(large.values()).count(large.get("points", ())) == 1 and all(len(s) == 2 for s in large.values()):
        large = {"points": large["points"]}
    return found if key or _numbered(found) else large or found


def _numbered(arrays: Arrays) -> bool:
    """Whether the names differ only in numbers, or in hexadecimal ids such as ShapeNet's."""
    return len({re.sub(r"[\da-f-]{16,}|\d+", "", name) for name in arrays}) == 1


def _picked(arrays: Arrays, key: str) -> Arrays:
    if not (picked := {n: arrays[n] for n in arrays if n == key or fnmatchcase(n, key or "*")}):
        raise Refusal(f"has no array {key or 'of numbers'}. It holds {_described(_shapes(arrays))}.")
    if any(array is None for array in picked.values()):
        raise Refusal(PICKLED)
    return picked


def _shapes(arrays: Arrays) -> dict[str, tuple[int, ...]]:
    """A list of clouds or of batches counts as a stack."""
    counts = {n: sum(len(x) if x.ndim > 2 else 1 for x in a) for n, a in arrays.items() if type(a) is list}
    return {n: (counts[n], *a[0].shape[-2:]) if n in counts else np.shape(a) for n, a in arrays.items()}


def _described(shapes: Arrays) -> str:
    return listed((f"{name} {shape}".strip() for name, shape in shapes.items()), 12) or "nothing"


def _load(where: str, data: bytes | None) -> Arrays:
    """Arrays of .npy and HDF5 files stay on disk. An array of objects is None."""
    with Path(where).open("rb") if data is None else io.BytesIO(data) as file:
        start = file.read(128)
        if suffix_of(where) in (".h5", ".hdf5"):
            arrays = dict(_hdf5(where if data is None else io.BytesIO(data)))
        elif start.startswith(b"PK") and not zipfile.is_zipfile(file):
            raise Refusal("is cut off: its archive has no end. Save or copy it again.")
        elif suffix_of(where) in (".pt", ".pth") and start.startswith((b"PK", b"\x80")):
            file.seek(0)
            arrays = dict(_torch(file))
        elif start.startswith(b"PK"):
            archive = zipfile.ZipFile(file)
            if sum(member.file_size for member in archive.infolist()) / 2**30 > MOST_ARRAY_GIB:
                raise Refusal(f"unpacks to more than {MOST_ARRAY_GIB} GiB, the limit. Split it.")
            members: Arrays = {n[:-4]: archive.open(n) for n in archive.namelist() if n.endswith(".npy")}
            arrays = {n: None if b"'|O'" in m.peek(128)[:128] else np.load(m) for n, m in members.items()}
        elif start.startswith(b"\x93NUMPY") and b"'|O'" not in start:
            try:
                arrays = {"": np.load(where, mmap_mode="r") if data is None else np.load(io.BytesIO(data))}
            except ValueError as error:
                raise Refusal("is cut off, or its header is damaged. Save or copy it again.") from error
        else:
            raise Refusal(PICKLED if start[:1] in (b"\x80", b"\x93") else "is no NumPy or torch file.")
    if many := {n: shape for n, shape in _shapes(arrays).items() if shape[2:] and shape[0] > MOST_SHAPES}:
        raise Refusal(f"declares {_described(many)}, and the limit is {MOST_SHAPES:,} shapes. Split it.")
    return arrays


def _hdf5(source: Any) -> Iterator[tuple[str, Any]]:
    import h5py

    file, names = h5py.File(source, "r"), list[str]()  # It closes when its last dataset is let go.
    file.visit(names.append)
    for name in names:
        if isinstance(array := file[name], h5py.Dataset) and array.shape is not None:
            written = array.is_virtual or array.id.get_space_status() == h5py.h5d.SPACE_STATUS_ALLOCATED
            if array.ndim > 1 and array.size and not written:  # It would read as zeros.
                raise Refusal(f"declares {name} {array.shape}, but not all of it was written. Save it again.")
            yield name, array


def _torch(file: Any) -> Iterator[tuple[str, Any]]:
    import torch

    def named(value: Any, name: str) -> Iterator[tuple[str, Any]]:
        ranks = {getattr(item, "ndim", 0) for item in value} if isinstance(value, list) else set()
        if isinstance(value, torch.Tensor) or (ranks and ranks <= {2, 3, 4}):
            yield name, list(map(from_torch, value)) if ranks else from_torch(value)
        elif ranks == {0} and isinstance(value[0], int):
            yield name, np.array(value)
        elif isinstance(value, Mapping | list | tuple):
            for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
                yield from named(item, f"{name}/{key}".lstrip("/"))

    try:
        return named(torch.load(file, map_location="cpu", weights_only=True), "")
    except pickle.UnpicklingError as error:
        raise Refusal(PICKLED) from error

"""From one category's files to a prepared folder, with one shape in memory at a time."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from pointdrift.data.dropped import noting_dropped
from pointdrift.data.limits import LEAST_CLOUD_POINTS, LEAST_EXTENT, MOST_EXTENT
from pointdrift.data.names import choose_category, listed
from pointdrift.data.outliers import GAP, outliers
from pointdrift.data.prepared import write_metadata, write_split
from pointdrift.data.readers.arrays import read_stacks
from pointdrift.data.readers.clouds import parse_cloud, require_3d
from pointdrift.data.readers.containers import Container, Zip, open_container, plain_name
from pointdrift.data.readers.faults import Faults
from pointdrift.data.readers.layout import ARRAY_SUFFIXES, file_layout, stack_layout, suffix_of
from pointdrift.data.sources.catalogue import SOURCES
from pointdrift.data.splits import SplitOf, listed_split, settle_splits, splits_within
from pointdrift.data.subsets import PC15K_POINTS, PC15K_TRAINING_POINTS, is_pc15k
from pointdrift.data.validation import as_cloud
from pointdrift.errors import InputError
from pointdrift.files import StrPath, atomic
from pointdrift.runtime.progress import log, progress

MESH_POINTS = 4096
MOST_KEPT_POINTS = 16_384
#: Where clouds differ in size, smaller ones are filled up to this many points rather than cut the rest.
_USUAL_POINTS = 2048
#: The share of a category that may be left out as faulty. Beyond it, the fault lies with the whole.
_MOST_LEFT_OUT = 0.1


class DamagedArchive(Exception):
    """A published archive no longer holds what was downloaded."""


class Shape(NamedTuple):
    name: str
    split: str | None
    where: str
    read: Callable[[], np.ndarray]


@dataclass(frozen=True, slots=True)
class _Kept:
    """A cloud in the scratch file."""

    shape: Shape
    offset: int
    points: int
    dtype: np.dtype
    digest: bytes
    centre: list[float]
    extent: float

    @property
    def needs_float64(self) -> bool:
        """Whether float32 would move a point by 1/16,000 of the shape's size, or overflow in a square."""
        return max(map(abs, self.centre)) > 1000 * self.extent or not 1e-12 < self.extent < 1e12


def prepare(
    data: StrPath,
    category: str,
    target: StrPath,
    *,
    up: str = "y",
    source: str | None = None,
    split_of: SplitOf | None = None,
    repacked: StrPath | None = None,
    published: bool = False,
) -> None:
    """Prepare a category of a folder, a zip file or a file of stacks, as the new folder `target`.

    `repacked` is the zip file made from a tar file. A user cannot mend a `published` archive, so its
    unreadable shapes are left out and reported.
    """
    data, target = Path(data), Path(target)
    name, shapes, findings = _shapes(data, category, split_of, repacked, published)
    with atomic(target) as folder, tempfile.TemporaryFile(dir=folder.parent) as scratch:
        kept, where = [], f"{data}, {name}"
        with Faults(data) as faults, noting_dropped() as dropped:
            for shape in progress(shapes, what=f"reading {name}"):
                with faults.noted():
                    kept.append(_keep(shape, scratch))
            if published and faults.messages and _few(len(faults.messages), len(shapes)):
                read = {cloud.shape.where for cloud in kept}
                unread = [shape.name for shape in shapes if shape.where not in read]
                findings.append(f"Left out, as they cannot be read: {listed(unread, len(unread))}.")
                for message in faults.messages:
                    log.info(message)
                faults.messages.clear()
        findings += dropped
        if not published:  # Scores on a public data set are comparable only on all of it.
            kept = _in_one_frame(kept, findings, where)
        names, given = [cloud.shape.name for cloud in kept], [cloud.shape.split for cloud in kept]
        rows, on_splits = settle_splits(names, given, [cloud.digest for cloud in kept], where)
        pc15k = all(is_pc15k(cloud.shape.where, cloud.points) for cloud in kept)
        points = _common_count(kept)
        dtype = np.dtype(np.float64 if any(cloud.needs_float64 for cloud in kept) else np.float32)
        for split, members in rows.items():
            chosen = _pc15k_points(split) if pc15k else range(points)
            clouds = (_stored(kept[row], scratch, chosen, shuffle=not pc15k) for row in members)
            write_split(folder, split, clouds, (len(members), len(chosen)), dtype)
        findings += on_splits
        if short := [cloud.shape.name for cloud in kept if cloud.points < points]:
            findings.append(f"Filled up to {points:,} points by repeating their own: {listed(short)}.")
        ids = {split: [names[row] for row in members] for split, members in rows.items()}
        write_metadata(folder, name, source or data.absolute().name, up, ids, findings)
    for finding in findings:
        log.info(finding)


def _few(count: int, total: int) -> bool:
    return count <= max(1, _MOST_LEFT_OUT * total) and count < total


def _in_one_frame(kept: list[_Kept], findings: list[str], where: str) -> list[_Kept]:
    """Without the outliers: a single one would set the scale that all shapes are trained at."""
    boxes = np.array([cloud.centre for cloud in kept]), np.array([cloud.extent for cloud in kept])
    names, apart = np.array([cloud.shape.name for cloud in kept]), outliers(*boxes, GAP)
    odd, spread = names[apart].tolist(), names[outliers(*boxes, 0) & ~apart].tolist()
    fault = "far from the others in size or place, as if in other units or frames"
    if not _few(len(odd), len(kept)):
        raise InputError(
            f"{where}: {len(odd):,} of {len(kept):,} shapes are {fault}: {listed(odd, 20)}. "
            "Bring all shapes into one frame and the same units."
        )
    if odd:
        findings.append(f"Left out, as they are {fault}: {listed(odd, 20)}.")
    if spread:
        findings.append(f"Kept, though {fault}: {listed(spread)}.")
    return [cloud for cloud, far in zip(kept, apart, strict=True) if not far]


def _shapes(
    data: Path, category: str, split_of: SplitOf | None, repacked: StrPath | None, published: bool
) -> tuple[str, list[Shape], list[str]]:
    """The category's name, its shapes, and findings on what is left out."""
    if suffix_of(data.name) in ARRAY_SUFFIXES and not data.is_dir():
        return *_stacked_shapes(data, read_stacks(str(data)), category), []
    with _intact(data, published):
        container = Zip(repacked, data) if repacked else open_container(data)
    return _file_shapes(container, category, split_of, published)


@contextmanager
def _intact(where: object, published: bool) -> Iterator[None]:
    """Tell damage to a download from a shape that was published broken."""
    try:
        yield
    except InputError as error:
        if published:
            raise DamagedArchive(f"{where}: cannot be read ({error.__cause__ or error})") from error
        raise


def _stacked_shapes(data: Path, stacks: Mapping[str, Any], category: str) -> tuple[str, list[Shape]]:
    def read(key: str, row: int, where: str) -> np.ndarray:
        return require_3d(as_cloud(stacks[key][row], where), where)

    layout = stack_layout(stacks, plain_name(data), data)
    name = choose_category(category, layout.categories, str(data))
    shapes = []
    for _, split, key in layout.categories[name]:
        for row in range(len(stacks[key])):
            where = f"{data}, shape {key}[{row}]"
            shapes.append(Shape(f"{key}[{row}]", split, where, partial(read, key, row, where)))
    return name, shapes


def _file_shapes(
    container: Container, category: str, split_of: SplitOf | None, published: bool
) -> tuple[str, list[Shape], list[str]]:
    def read(member: str, where: str) -> np.ndarray:
        with _intact(where, published):
            content = container.read(member)
        cloud = parse_cloud(where, content, MESH_POINTS)
        return _in_unit_box(cloud) if modelnet else cloud

    layout = file_layout(container.names, plain_name(container.path), container.path)
    name = choose_category(category, layout.categories, str(container.path))
    entries, findings = layout.categories[name], []
    modelnet = layout.modelnet and name in SOURCES["modelnet40"].categories
    if modelnet and not published:
        findings.append("Taken for ModelNet's files, which share no frame, and each centred and scaled to 1.")
    if layout.left_out:
        findings.append(f"Not read, as they are not shapes or repeat one's name: {listed(layout.left_out)}.")
    if all(entry.split is None for entry in entries) and (split_of := split_of or listed_split(container)):
        splits = splits_within(name, split_of)
        if published and (absent := splits.keys() - {entry.name for entry in entries}):
            findings.append(f"In the list of splits, but not in the archive: {listed(sorted(absent))}.")
        if unlisted := [entry.name for entry in entries if entry.name not in splits]:
            findings.append(f"Left out, as the list of splits lacks them: {listed(unlisted)}.")
        entries = [entry._replace(split=splits[entry.name]) for entry in entries if entry.name in splits]
        if not entries:
            raise InputError(
                f"{container.path}: the list of splits names no shape of {name}. Replace the list."
            )
    paths = [f"{container.path}/{entry.member}" for entry in entries]
    shapes = [
        Shape(*e[:2], path, partial(read, e.member, path)) for e, path in zip(entries, paths, strict=True)
    ]
    return name, shapes, findings


def _in_unit_box(cloud: np.ndarray) -> np.ndarray:
    """Centred on its box, whose diagonal becomes 1, as in ShapeNetCore."""
    low, high = cloud.min(axis=0).astype(float), cloud.max(axis=0).astype(float)
    return ((cloud - (low + high) / 2) / (np.linalg.norm(high - low) or 1)).astype(np.float32)


def _keep(shape: Shape, scratch: IO[bytes]) -> _Kept:
    cloud = shape.read()
    if len(cloud) < LEAST_CLOUD_POINTS:
        raise InputError(
            f"{shape.where}: has {len(cloud)} points, and a shape needs at least {LEAST_CLOUD_POINTS}. "
            "Sample it more densely."
        )
    ordered = np.sort(np.ascontiguousarray(cloud.T))  # The same whatever the order of the points.
    low, high = ordered[:, 0].astype(float), ordered[:, -1].astype(float)
    extent = float((high - low).max())
    if not LEAST_EXTENT < extent < MOST_EXTENT:
        fault = (
            f"is {extent:g} units across. Rescale it" if extent else "has all points in one place. Remove it"
        )
        raise InputError(f"{shape.where}: {fault}.")
    digest = hashlib.sha256(ordered.astype(float).data).digest()[:16]
    if len(cloud) > MOST_KEPT_POINTS:
        cloud = cloud[_generator(digest).choice(len(cloud), MOST_KEPT_POINTS, replace=False)]
    offset = scratch.tell()
    scratch.write(cloud.data)
    return _Kept(shape, offset, len(cloud), cloud.dtype, digest, ((low + high) / 2).tolist(), extent)


def _stored(kept: _Kept, scratch: IO[bytes], chosen: range, shuffle: bool) -> np.ndarray:
    """The `chosen` points of a cloud. One that has too few starts over, so that repeats come last."""
    scratch.seek(kept.offset)
    cloud = np.frombuffer(scratch.read(3 * kept.points * kept.dtype.itemsize), kept.dtype).reshape(-1, 3)
    order = _generator(kept.digest).permutation(kept.points) if shuffle else np.arange(kept.points)
    return cloud.take(np.resize(order, chosen.stop)[chosen.start :], axis=0)


def _generator(digest: bytes) -> np.random.Generator:
    return np.random.default_rng(int.from_bytes(digest))


def _pc15k_points(split: str) -> range:
    return range(PC15K_TRAINING_POINTS) if split == "train" else range(PC15K_TRAINING_POINTS, PC15K_POINTS)


def _common_count(kept: Sequence[_Kept]) -> int:
    counts = sorted(cloud.points for cloud in kept)
    return max(counts[0], min(counts[len(counts) // 2], _USUAL_POINTS))

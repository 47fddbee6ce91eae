"""Which file of a folder or archive is which shape, of which category and split, from the names alone."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pointdrift.data.names import category_name, listed, natural, split_named
from pointdrift.errors import InputError
from pointdrift.files import StrPath

MESH_SUFFIXES = (".obj", ".off", ".ply", ".glb", ".stl")
ARRAY_SUFFIXES = (".npy", ".npz", ".pt", ".pth", ".h5", ".hdf5")
TEXT_SUFFIXES = (".xyz", ".pts", ".csv", ".tsv", ".txt", ".asc", ".xyzn", ".xyzrgb")
SHAPE_SUFFIXES = (*MESH_SUFFIXES, *ARRAY_SUFFIXES, ".pcd", ".las", ".laz", ".parquet", *TEXT_SUFFIXES)
#: Shapes that cannot be read. They count as shapes, so that they are refused rather than passed over.
PICKLE_SUFFIXES = (".pkl", ".pickle")
_FOREIGN_SUFFIXES = (".3ds", ".3mf", ".blend", ".dae", ".e57", ".fbx", ".gltf", ".step")
_RANK = {suffix: rank for rank, suffix in enumerate((*SHAPE_SUFFIXES, *_FOREIGN_SUFFIXES, *PICKLE_SUFFIXES))}
#: What comes with shapes and is none: materials, pictures, labels, notes.
_COMPANION = re.compile(
    r"(\.(mtl|png|jpe?g|bmp|gif|tga|tiff?|binvox|seg|json|md|pdf|db|ini)"
    r"|^(readme|licen[cs]e|notes?|synsetoffset2category)(\.txt)?|^all\.csv)$",
    re.IGNORECASE,
)


class Entry(NamedTuple):
    name: str
    split: str | None
    member: str
    """Its path in the folder or archive, or its array's name in a file of stacks."""


@dataclass
class Layout:
    categories: dict[str, list[Entry]]
    left_out: list[str] = field(default_factory=list)
    """Files that are neither used nor known companions of a shape."""

    @property
    def modelnet(self) -> bool:
        """Whether these are ModelNet's own files, such as `chair/train/chair_0001.off`."""
        return all(
            entry.split and re.fullmatch(r"[a-z_]+_\d{4}\.off", entry.member.rpartition("/")[2])
            for entries in self.categories.values()
            for entry in entries
        )

    @property
    def up(self) -> str:
        return "z" if self.modelnet else "y"


class _Place(NamedTuple):
    folders: tuple[str, ...]
    stem: str
    split: str | None
    member: str


def suffix_of(name: str) -> str:
    return os.path.splitext(name)[1].lower()  # noqa: PTH122 (called for each of a million names)


def split_key(path: StrPath) -> tuple[Path, str]:
    """The file and the array's name in `FILE::KEY`. The key is empty if there is none."""
    file, found, key = str(path).rpartition("::")
    if not found or suffix_of(file) not in ARRAY_SUFFIXES or Path(path).exists():
        return Path(path), ""
    return Path(file), key.replace(os.sep, "/").strip("/")


def file_layout(names: Iterable[str], label: str, where: object) -> Layout:
    """Arrange relative paths. `label` names the category if no folder does; `where` is for messages.

    Folders that wrap everything are ignored. A split's folder may lie above or below the category's.
    """
    places, left_out = [], []
    for name in names:
        *folders, file = name.split("/")
        if _COMPANION.search(file):
            continue
        if (suffix := suffix_of(file)) in _RANK:
            places.append(_place(folders, file[: -len(suffix)], name))
        else:
            left_out.append(name)
    places = _without_lists(_one_format(places, left_out), left_out)
    if not places:
        raise InputError(
            f"{where}: holds no shapes. Put meshes or clouds in it ({' '.join(SHAPE_SUFFIXES)}), "
            "alone or as <category>/<split>/<file>."
        )
    places = _without_own_folders(places, left_out, where)
    return Layout(_categories(places, label, where), sorted(left_out))


def stack_layout(keys: Iterable[str], label: str, where: object) -> Layout:
    """Arrange the stacks of an HDF5 or NumPy file, such as `02691156/train`, `train`, `chair` or `data`."""
    places = [_place(key.split("/"), key, key) for key in keys]
    generic = {"", "data", "points", "clouds", "arr_0"}
    places = [p._replace(folders=tuple(f for f in p.folders if f not in generic)) for p in places]
    return Layout(_categories(places, label, where))


def _place(folders: list[str], stem: str, member: str) -> _Place:
    split = None
    for index in reversed(range(len(folders))):
        if split := split_named(folders[index]):
            del folders[index]
            break
    if folders and folders[-1] in ("models", "points"):  # ShapeNetCore's and ShapeNet part's
        folders.pop()
    return _Place(tuple(folders), stem, split, member)


def _one_format(places: list[_Place], left_out: list[str]) -> list[_Place]:
    """Of `a.obj` and `a.stl`, keep one: as two shapes, they could land on both sides of a split."""
    kept: dict[tuple[object, ...], _Place] = {}
    for place in sorted(places, key=lambda place: (_RANK[suffix_of(place.member)], place.member)):
        if kept.setdefault(place[:3], place) is not place:
            left_out.append(place.member)
    return list(kept.values())


def _without_lists(places: list[_Place], left_out: list[str]) -> list[_Place]:
    """Text files that lie above the folders of all shapes are lists of names or labels."""
    folders = {place.member.rpartition("/")[0] for place in places}
    top = os.path.commonpath(folders) if len(folders) > 1 else None
    lists = {
        p for p in places if p.member.rpartition("/")[0] == top and suffix_of(p.member) in (".txt", ".csv")
    }
    left_out += [place.member for place in lists]
    return [place for place in places if place not in lists]


def _without_own_folders(places: list[_Place], left_out: list[str], where: object) -> list[_Place]:
    """Where most shapes have a folder to themselves, as in `<id>/model.obj`, that folder names the shape."""
    if any(not p.folders or split_named(p.member.split("/")[-2]) for p in places):
        return places
    ((depth, _),) = Counter(len(place.folders) for place in places).most_common(1)
    known, folders = {place.folders for place in places}, defaultdict(list)
    for place in places:
        own = place.folders[:depth] if place.folders[:depth] in known else place.folders
        folders[own, place.split].append(place)
    alone = [files[0] for files in folders.values() if len(files) == 1]
    if len(alone) < 2 or 2 * len(alone) <= len(folders):
        return places
    # Where a folder holds more, its shape is the file that is named as the other folders' are.
    stems, suffixes = Counter(p.stem for p in alone), Counter(suffix_of(p.member) for p in alone)
    kept = []
    for (own, _), files in folders.items():
        likeness = [(p.folders == own, stems[p.stem], suffixes[suffix_of(p.member)]) for p in files]
        if likeness.count(max(likeness)) > 1:
            raise InputError(
                f"{where}: most folders hold one shape each, but {'/'.join(own)} holds "
                f"{listed(p.member for p in files)}. Keep one of those, or give each its own folder."
            )
        kept.append(files.pop(likeness.index(max(likeness)))._replace(folders=own[:-1], stem=own[-1]))
        left_out += [place.member for place in files]
    return kept


def _categories(places: list[_Place], label: str, where: object) -> dict[str, list[Entry]]:
    wrappers = os.path.commonprefix(list({place.folders for place in places}))  # noqa: RUF071
    depth = len(wrappers)
    loose = [place.member for place in places if len(place.folders) == depth]
    if 0 < len(loose) < len(places):
        raise InputError(
            f"{where}: {listed(loose)} lie beside the categories' folders, in none of them. "
            "Move each into its category's folder, or put all shapes into one folder."
        )
    categories = defaultdict(list)
    for place in sorted(places, key=lambda place: natural(place.member)):
        category, *below = place.folders[depth:] or [wrappers[-1] if depth else label]
        categories[category_name(category)].append(Entry("/".join([*below, place.stem]), *place[2:]))
    return dict(sorted(categories.items()))

"""What the workflow must know of the data before any job starts, from names and file dates alone."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pointdrift.data.names import BUILTIN_CATEGORIES, SYNSET_OF, listed
from pointdrift.data.readers.containers import is_tar, open_container, plain_name
from pointdrift.data.readers.layout import ARRAY_SUFFIXES, Layout, file_layout, stack_layout, suffix_of
from pointdrift.data.sources.catalogue import DATASAURUS, SOURCES
from pointdrift.data.splits import split_lists
from pointdrift.errors import InputError
from pointdrift.files import folder_name, write_text

_NAMED = ("builtin", *(name for name, source in SOURCES.items() if source.categories))


@dataclass(frozen=True)
class Shapes:
    """A 3D data set: `builtin`, a source's name or a path. `cache` is the folder that all runs share."""

    data: str
    cache: str

    @property
    def named(self) -> bool:
        return self.data in _NAMED

    @property
    def path(self) -> Path:
        return Path(self.data).expanduser()

    @property
    def key(self) -> str:
        """Its folder in the cache."""
        return self.data if self.named else _key(plain_name(self.path), self.path)

    @property
    def categories(self) -> list[str]:
        if self.data == "builtin":
            return list(BUILTIN_CATEGORIES)
        return list(SOURCES[self.data].categories if self.named else _layout(self).categories)

    def up(self, given: str) -> str:
        """The vertical axis, which is the data's own if `auto` is given."""
        if given != "auto":
            return given
        return _layout(self).up if not self.named else SOURCES[self.data].up if self.data in SOURCES else "y"

    def prepared(self, category: str, up: str) -> str:
        """The prepared folder. Its name changes with the input, so no run ever finds a stale one."""
        stamp = "0" if self.named else _category_stamp(self, category)
        return f"{self.cache}/prepared/{self.key}/{folder_name(category)}/{self.up(up)}-{stamp}"

    def inputs(self, category: str) -> dict[str, str]:
        """The files that other jobs make before a category is prepared."""
        if self.data == "shapenet-core":
            archive = fetched(self.cache, self.data, SYNSET_OF[category])
            return {"archive": archive, "split": fetched(self.cache, "shapenet-split")}
        if self.named:
            return {"archive": fetched(self.cache, self.data)}
        if is_tar(self.path):
            return {"repacked": f"{self.cache}/repacked/{self.key}/{_stamp([self.path])}.zip"}
        return {}


@dataclass(frozen=True)
class Points:
    """A 2D data set: one of Datasaurus's, or a file."""

    name: str
    file: Path | None

    @classmethod
    def of(cls, text: str, name: str | None = None) -> "Points":
        """From an entry of `injected.datasets`: a Datasaurus name or a file, and the name given to it."""
        if name is None and text.lower() in DATASAURUS:
            return cls(text.lower(), None)
        if not (file := Path(text).expanduser()).is_file():
            raise InputError(
                f"{text}: no such file. In injected.datasets, name a CSV or TSV file of points "
                f"or one of {', '.join(DATASAURUS)}."
            )
        return cls(name or file.stem, file)

    def key(self, datasaurus: str) -> str:
        """Its name in the cache. `datasaurus` says where those sets come from."""
        if self.file is None:
            return f"{self.name}-{datasaurus}"
        return f"{_key(self.name, self.file)}-{_stamp([self.file])}"


def distinct_points(datasets: Iterable[Points]) -> list[Points]:
    """Refuse two data sets whose results would share a folder, also where letter case does not count."""
    seen: dict[str, Points] = {}
    for points in datasets:
        if (other := seen.setdefault(points.name.casefold(), points)) is not points:
            both = listed(str(entry.file or entry.name) for entry in (other, points))
            raise InputError(
                f"injected.datasets: {both} are both called {points.name!r}. "
                "Give one another name, as {name: ..., file: ...}."
            )
    return list(seen.values())


def fetched(cache: str, source: str, synset: str = "") -> str:
    return f"{cache}/fetched/{source}/{SOURCES[source].file.format(synset=synset)}"


@cache
def _layout(shapes: Shapes) -> Layout:
    path = shapes.path
    if not path.exists():
        raise InputError(f"{path}: no such file or folder. Name a path, or one of {', '.join(_NAMED)}.")
    if path.is_dir() or is_tar(path) or suffix_of(path.name) == ".zip":
        return file_layout(_names(shapes), plain_name(path), path)
    if suffix_of(path.name) not in ARRAY_SUFFIXES:
        raise InputError(
            f"{path}: is not a set of shapes. Name a folder, a zip or tar file, or an HDF5 file."
        )
    from pointdrift.data.readers.arrays import read_stacks

    return stack_layout(read_stacks(str(path)), plain_name(path), path)


@cache
def _names(shapes: Shapes) -> list[str]:
    if not is_tar(shapes.path):
        return open_container(shapes.path).names
    # Listing a tar file means decompressing all of it, so the list is kept.
    listing = Path(shapes.inputs("")["repacked"]).with_suffix(".json")
    if not listing.exists():
        write_text(listing, json.dumps(open_container(shapes.path).names))
    return json.loads(listing.read_bytes())


@cache
def _category_stamp(shapes: Shapes, category: str) -> str:
    if not shapes.path.is_dir():
        return _stamp([shapes.path])
    root = shapes.path.resolve()
    members = [entry.member for entry in _layout(shapes).categories[category]]
    return _stamp(f"{root}/{name}" for name in [*members, *_split_lists(shapes)])


@cache
def _split_lists(shapes: Shapes) -> list[str]:
    return split_lists(_names(shapes))


def _key(label: str, path: Path) -> str:
    return f"{folder_name(label[:40])}-{_digest([label, str(path.resolve())])}"


def _stamp(files: Iterable[str | Path]) -> str:
    """Changes when a file is added, removed, renamed or written, even if its date is then put back."""

    def state(file: str | Path) -> str:
        try:
            found = os.stat(file)  # noqa: PTH116 (a Path costs more than the call)
        except OSError:  # A broken link: the job lists it with the other unreadable files.
            return str(file)
        name = file.name if isinstance(file, Path) else file
        return f"{name} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"

    return _digest(map(state, files))


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256(os.fsencode("\n".join(texts))).hexdigest()[:10]

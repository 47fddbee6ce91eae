"""Where files are, how they are named, and how they are written."""

import errno
import filecmp
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pointdrift.errors import InputError

StrPath = str | os.PathLike[str]

_PACKAGE = Path(__file__).resolve().parent
#: The folder that holds the Snakefile: inside the package in a wheel, above `src` in a checkout.
PROJECT = _PACKAGE / "_project" if (_PACKAGE / "_project").is_dir() else _PACKAGE.parents[1]
_SCRATCH = ".partial-"
#: NumPy and Open3D report a short write with no number.
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, None)


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path of the same name, for a file or a new folder, that becomes `path` on success.

    Several processes may write one path at once. A file is the last writer's. A folder with files in it is
    never replaced, which is an error only if they are not the same files.
    """
    target = Path(path)
    with scratch_beside(target) as scratch:
        made = scratch / target.name
        yield made
        try:
            made.replace(target)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise _unwritable(target, error) from error
            if not _same_files(made, target):
                raise InputError(f"{target}: already holds other files. Name a new folder.") from error


@contextmanager
def scratch_beside(target: Path) -> Iterator[Path]:
    """Yield an empty folder on the disk of `target`, and remove it afterwards."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=_SCRATCH, dir=target.parent))
    except OSError as error:
        raise _unwritable(target, error) from error
    try:
        yield scratch
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise _unwritable(target, error) from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _unwritable(target: Path, error: OSError) -> InputError:
    final = Path(*(part for part in target.parts if not part.startswith(_SCRATCH)))
    cause = os.strerror(error.errno) if error.errno else f"{error}; the disk may be full"
    remedy = "Free some space, or write elsewhere" if error.errno in _NO_ROOM else "Write elsewhere"
    return InputError(f"{final}: cannot be written ({cause}). {remedy}.")


def _same_files(one: Path, other: Path) -> bool:
    """Hidden files do not count: Snakemake leaves one in a folder that a job made."""
    names, others = (
        {file.relative_to(folder) for file in folder.rglob("[!.]*") if file.is_file()}
        for folder in (one, other)
    )
    return names == others and all(filecmp.cmp(one / name, other / name, shallow=False) for name in names)


def write_text(path: StrPath, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def folder_name(label: str) -> str:
    """A user's label as one path component, with what a path, a shell or a wildcard acts on as %XX."""
    unsafe = r"""^\.|[\x00-\x1f/\\{}%<>:"'`|?*$,=;&]"""
    return re.sub(unsafe, lambda found: f"%{ord(found[0]):02X}", label)


def versioned(version: int, fields: Mapping[str, Any], **options: Any) -> str:
    """The JSON that a stored file describes itself by. `options` go to `json.dumps`."""
    return json.dumps({"format_version": version, **fields}, **options)


def read_versioned(path: StrPath, text: str | bytes, newest: int) -> tuple[int, dict[str, Any]]:
    """Undo `versioned`, unless the format is newer than this release reads."""
    fields = dict(json.loads(text))
    if (version := fields.pop("format_version")) > newest:
        raise InputError(
            f"{path}: written in format version {version}, and this pointdrift reads up to {newest}. "
            "Upgrade pointdrift."
        )
    return version, fields

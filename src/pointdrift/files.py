"""Where files are, how they are named, and how they are written."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pointdrift.errors import InputError

StrPath = str | os.PathLike[str]

_PACKAGE = Path(__file__).resolve().parent
#: The folder that holds the Snakefile: inside the package in a wheel, above `src` in a checkout.
PROJECT = _PACKAGE / "_project" if (_PACKAGE / "_project").is_dir() else _PACKAGE.parents[1]


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path of the same name, for a file or a new folder, that becomes `path` on success."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".partial-", dir=target.parent))
    try:
        yield scratch / target.name
        (scratch / target.name).replace(target)
    finally:
        shutil.rmtree(scratch)


def write_text(path: StrPath, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def folder_name(label: str) -> str:
    """A user's label as one path component, with what a path, a shell or a wildcard acts on as %XX."""
    unsafe = r"""^\.|[\x00-\x1f/\\{}%<>:"'`|?*$,=;&]"""
    return re.sub(unsafe, lambda found: f"%{ord(found[0]):02X}", label)


def require_version(path: StrPath, found: int, newest: int) -> None:
    """Refuse a stored file whose format is newer than this release reads."""
    if found > newest:
        raise InputError(
            f"{path}: written in format version {found}, and this pointdrift reads up to {newest}. "
            "Upgrade pointdrift."
        )

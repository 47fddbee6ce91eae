"""One file of a public data set: from its address, a mirror or a local copy, and checked."""

import hashlib
import os
import re
from pathlib import Path

from pointdrift.data.containers import Zip
from pointdrift.data.download import Refused, download, shown
from pointdrift.data.sources import Source
from pointdrift.errors import InputError
from pointdrift.files import StrPath, atomic


def fetch(name: str, source: Source, target: StrPath, mirror: str | None = None) -> None:
    """Make `target` a link to a checked copy of the source's file of that name.

    A download is kept beside the link, so a job that is run again never loses or repeats it.
    """
    target = Path(target)
    instead = f"set mirrors.{name} to another address or to your own copy of {target.name}"
    if mirror and not re.match("https?://", mirror, re.IGNORECASE):
        file = Path(mirror).expanduser().absolute()
        file = file / target.name if file.is_dir() or _by_category(source) else file
        fault = _fault(file, source, target.name) if file.is_file() else "does not exist"
        if fault:
            raise InputError(
                f"{file}: {fault}. Correct mirrors.{name}, or name your own version as the data."
            )
    else:
        file = target.parent / "downloads" / target.name
        if not file.exists() or _fault(file, source, target.name):
            _download(source, mirror, file, instead)
        file = file.relative_to(target.parent)  # The cache can then be copied to another machine.
    with atomic(target) as link:
        link.symlink_to(file)


def _by_category(source: Source) -> bool:
    return "{synset}" in source.file


def _download(source: Source, mirror: str | None, file: Path, instead: str) -> None:
    address = mirror or source.address
    if address.endswith("/") or _by_category(source):
        address = f"{address.rstrip('/')}/{file.name}"
    # The token is the publisher's business alone.
    token = _token(source, instead) if source.token and not mirror else None
    partial = file.with_name(f"{file.name}.partial")
    partial.parent.mkdir(parents=True, exist_ok=True)
    try:
        download(address, partial, token)
    except Refused as error:
        advice = "A mirror is sent no token." if mirror and source.token else "" if mirror else source.access
        remedy = f"{advice} Or {instead}." if advice else f"Try again later, or {instead}."
        raise InputError(f"{shown(address)}: {error}. {remedy}") from None
    except ConnectionError as error:
        raise InputError(
            f"{shown(address)}: {error}. Check the network and run again, which resumes; or {instead}."
        ) from None
    if fault := _fault(partial, source, file.name):
        partial.unlink()
        raise InputError(f"{shown(address)}: the download {fault}. It was deleted. Run again, or {instead}.")
    partial.replace(file)


def _token(source: Source, instead: str) -> str:
    token = os.environ.get(source.token or "", "").strip()
    if not re.fullmatch(r"[!-~]+", token):
        state = "has characters that no token has" if token else "is not set"
        raise InputError(
            f"{source.title} needs a token, and {source.token} {state}. {source.access} Or {instead}."
        )
    return token


def _fault(file: Path, source: Source, name: str) -> str | None:
    """Why `file` is not the source's file `name`, if it is not."""
    with file.open("rb") as content:
        if content.read(512).lstrip().startswith(b"<"):
            return f"is a web page, not {name}"
        if source.checksum:
            algorithm, expected = source.checksum.split(":")
            content.seek(0)
            digest = hashlib.file_digest(content, lambda: hashlib.new(algorithm, usedforsecurity=False))
            if digest.hexdigest() != expected:
                return f"has the {algorithm} checksum {digest.hexdigest()}, and {name} has {expected}"
    if source.size not in (None, size := file.stat().st_size):
        return f"has {size:,} bytes, and {name} has {source.size:,}"
    if name.endswith(".zip"):
        try:
            Zip(file)
        except InputError as error:
            cause = str(error).removeprefix(f"{file}: ").rpartition(". ")[0]
            return f"is no sound zip file: {cause}"
    return None

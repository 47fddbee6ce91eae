"""One file of a public data set: from its address, a mirror or a local copy, and checked."""

import hashlib
import re
from pathlib import Path

from filelock import FileLock

from pointdrift.data.readers.containers import Zip
from pointdrift.data.sources.catalogue import Source
from pointdrift.data.sources.download import Interrupted, Refused, download, shown
from pointdrift.errors import InputError
from pointdrift.files import StrPath, atomic
from pointdrift.runtime.progress import log, progress


def fetch(name: str, source: Source, target: StrPath, mirror: str | None = None) -> None:
    """Make `target` a link to a checked copy of the source's file of that name.

    A download is kept beside the link, so a job that is run again repeats it only if it is damaged.
    """
    target = Path(target)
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
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.exists():  # Snakemake has just removed the link, which another run may need.
            _link(target, file.relative_to(target.parent))
        with FileLock(file.with_name(f".{file.name}.lock")):
            if file.exists() and (fault := _fault(file, source, file.name)):
                log.info("%s %s, so it is downloaded again", file, fault)
                file.unlink()
            if not file.exists():
                _download(name, source, mirror, file)
        file = file.relative_to(target.parent)  # The cache can then be copied to another machine.
    _link(target, file)


def _link(target: Path, file: Path) -> None:
    with atomic(target) as link:
        link.symlink_to(file)


def _by_category(source: Source) -> bool:
    return "{synset}" in source.file


def _download(name: str, source: Source, mirror: str | None, file: Path) -> None:
    address = mirror or source.address
    if address.endswith("/") or _by_category(source):
        address = f"{address.rstrip('/')}/{file.name}"
    copy = "the folder of your own copies" if _by_category(source) else f"the path of your own {file.name}"
    instead = f"set mirrors.{name} to another address or to {copy}"
    partial = file.with_name(f"{file.name}.partial")
    try:
        download(address, partial)
    except (Refused, Interrupted) as error:
        again = "Try again later" if isinstance(error, Refused) else "Check the network and run again"
        advice = "" if mirror else source.advice
        raise InputError(f"{shown(address)}: {error}. {again}, or {instead}. {advice}".strip()) from None
    if fault := _fault(partial, source, file.name):
        partial.unlink()
        raise InputError(f"{shown(address)}: the download {fault}. It was deleted. Run again, or {instead}.")
    partial.replace(file)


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
            return None
    try:
        archive = Zip(file)
        for member in progress(archive.names, what=f"checking {name}"):
            archive.read(member)  # This checks its CRC.
    except InputError as error:
        return f"is no sound zip file ({error.__cause__ or error})"
    return None

"""Folders and archives as one thing: a list of files that can be read. Nothing is ever unpacked to disk."""

import os
import shutil
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PureWindowsPath

from pointdrift.data.limits import MOST_FILES, require_size
from pointdrift.errors import InputError
from pointdrift.files import StrPath, atomic

TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")


def is_tar(path: StrPath) -> bool:
    return str(path).lower().endswith(TAR_SUFFIXES) and not Path(path).is_dir()


def plain_name(path: StrPath) -> str:
    """A folder's name, or a file's without its suffix."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps the name that the user gave it)
    return path.name if path.is_dir() else path.stem.removesuffix(".tar")


class Folder:
    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)

    @cached_property
    def names(self) -> list[str]:
        """Its files' relative paths, without hidden ones. Links are followed."""
        names: list[str] = []
        waiting: list[tuple[str, tuple[Path, ...]]] = [("", ())]
        while waiting:
            prefix, above = waiting.pop()
            if (real := (self.path / prefix).resolve()) in above:
                continue
            with reading(self.path / prefix), os.scandir(real) as entries:
                for entry in entries:
                    if _hidden(entry.name):
                        continue
                    if entry.is_dir():
                        waiting.append((f"{prefix}{entry.name}/", (*above, real)))
                    else:
                        names.append(prefix + entry.name)
            _require_few(self.path, len(names))
        return names

    def read(self, name: str) -> bytes:
        return read_file(f"{self.path}/{name}")


class Zip:
    def __init__(self, path: StrPath, shown: StrPath | None = None) -> None:
        """`shown` is what messages call it."""
        self.path = Path(shown or path)
        with reading(self.path):
            self._archive = zipfile.ZipFile(path)
        files = [member for member in self._archive.infolist() if not member.is_dir()]
        _require_few(self.path, len(files))
        members = {_inside(self.path, member.filename): member for member in files}
        self._members = {name: member for name, member in members.items() if not _hidden(name)}
        self.names = list(self._members)

    def read(self, name: str) -> bytes:
        require_size(self.path / name, self._members[name].file_size)
        with reading(self.path / name):
            return self._archive.read(self._members[name])


class Tar(Zip):
    """A tar file is read from front to back, so `repack` turns it into a zip file first."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        self.names = [name for name, _, _ in _tar_files(self.path)]

    def read(self, name: str) -> bytes:
        raise InputError(f"{self.path}: a tar file cannot be read here. Unpack it, and name the folder.")


Container = Folder | Zip


def open_container(path: StrPath) -> Container:
    if Path(path).is_dir():
        return Folder(path)
    return Tar(path) if is_tar(path) else Zip(path)


def read_file(path: StrPath) -> bytes:
    """The bytes of one shape or table."""
    with reading(path), open(path, "rb") as file:  # noqa: PTH123 (a Path costs as much as the read)
        require_size(path, os.fstat(file.fileno()).st_size)
        return file.read()


def repack(tar: StrPath, target: StrPath) -> None:
    """Copy a tar file into an uncompressed zip file, in one pass."""
    with atomic(target) as scratch, zipfile.ZipFile(scratch, "w") as packed, reading(tar):
        for name, member, archive in _tar_files(Path(tar)):
            content = archive.extractfile(member)
            assert content is not None
            with packed.open(name, "w") as copy:
                shutil.copyfileobj(content, copy)


def _tar_files(path: Path) -> Iterator[tuple[str, tarfile.TarInfo, tarfile.TarFile]]:
    with reading(path), tarfile.open(path) as archive:
        for count, member in enumerate(archive, 1):
            _require_few(path, count)
            name = _inside(path, member.name)
            if member.isdir() or _hidden(name):
                continue
            if not member.isfile():
                raise InputError(
                    f"{path}: {name} is a link or a device, not a file. Pack it again with `tar -h`."
                )
            require_size(path / name, member.size)
            yield name, member, archive
        # tarfile ends quietly at a cut that falls in a header; a whole file ends with a block of zeros.
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError("it is cut off")


def _inside(archive: Path, name: str) -> str:
    parts = name.replace("\\", "/").split("/")
    if ".." in parts or not parts[0] or (":" in parts[0] and PureWindowsPath(name).drive):
        raise InputError(
            f"{archive}: the path {name!r} points outside the archive, so it is not read. "
            "Get the archive from a source that you trust, or pack it with relative paths."
        )
    return "/".join(part for part in parts if part != ".")


def _hidden(name: str) -> bool:
    return name.startswith(".") or "/." in name or "__MACOSX" in name


def _require_few(path: Path, count: int) -> None:
    if count > MOST_FILES:
        raise InputError(f"{path}: holds more than {MOST_FILES:,} files, the limit. Name a part of it.")


def decode(where: object, data: bytes) -> str:
    """A user's bytes as text, without a byte-order mark."""
    from charset_normalizer import from_bytes

    codecs = ["utf_8", "utf_16", "cp1252", "latin_1"]
    text = from_bytes(data, threshold=1, cp_isolation=codecs).best()
    if text is None or "\0" in (content := str(text)):
        raise InputError(f"{where}: is not text. Save it as text, in UTF-8.")
    return content


class Refusal(Exception):
    """The cause and the remedy, from a reader. `reading` adds the file's name."""


@contextmanager
def reading(path: StrPath) -> Iterator[None]:
    """Turn whatever goes wrong with one file into an InputError that names it."""
    try:
        yield
    except (InputError, ImportError):
        raise
    except Refusal as error:
        raise InputError(f"{path}: {error}") from None
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file or folder. Check the path.") from error
    except Exception as error:  # Parsers let through whatever their own code raises on a bad file.
        cause = " ".join(str(getattr(error, "strerror", None) or error).split()).rstrip(".")
        raise InputError(f"{path}: cannot be read ({cause[:200]}). Check it, or copy it again.") from error

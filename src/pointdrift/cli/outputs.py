"""What a command writes: never over an input, and unless told to, never over a file that it did not write.

A hidden record beside the output has a line of JSON for each run, with the SHA-256 of each file written.
Lines are only added, and before the files move in, so a run that is killed leaves nothing unrecorded.
"""

import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pointdrift.data.names import listed
from pointdrift.data.readers.layout import split_key
from pointdrift.errors import InputError
from pointdrift.files import read_versioned, scratch_beside, versioned

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Outputs:
    """The `files` of one run, which replace those of the last. Make it before the work: it refuses at once.

    `path` names the set and its record, and the files lie beside it. `inputs` are files or folders.
    """

    path: Path
    files: Sequence[Path]
    inputs: Sequence[Path]
    overwrite: bool = False

    def __post_init__(self) -> None:
        folder = next(folder for folder in self.path.absolute().parents if os.path.lexists(folder))
        if not folder.is_dir():
            raise InputError(f"{folder}: is a file, and cannot be made a folder. Choose another --out.")
        if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
            raise InputError(f"{folder}: cannot be written to. Choose another --out.")
        self._check()

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield an empty folder to write the files in. They move to their places once all are whole."""
        with scratch_beside(self.path) as scratch:
            yield scratch
            stale = self._check()  # Again, as the work may have taken hours.
            digests = {file.name: _digest(scratch / file.name) for file in self.files}
            with self._record.open("a", encoding="utf-8") as record:
                record.write("\n" + versioned(FORMAT_VERSION, {"files": digests}))
            for file in self.files:
                (scratch / file.name).replace(file)
            for file in stale:
                file.unlink(missing_ok=True)

    @property
    def _record(self) -> Path:
        return self.path.with_name(f".{self.path.name}.pointdrift")

    def _check(self) -> list[Path]:
        """Refuse to lose a file or to mix two sets. Return the earlier runs' files that are to go."""
        written = self._written()

        def ours(file: Path) -> bool:
            regular = file.name in written and file.is_file() and not file.is_symlink()
            return regular and _digest(file) in written[file.name]

        replaced = [file for file in self.files if os.path.lexists(file)]
        planned = {file.name for file in self.files}
        others = [file for file in sorted(self.path.parent.glob("*")) if file.name not in planned]
        stale = [file for file in others if ours(file)]
        self._spare_inputs([*replaced, *stale])
        _refuse([file for file in replaced if file.is_dir()], "is a folder. Choose another --out.")
        if not self.overwrite:
            _refuse(
                [file for file in replaced if not ours(file)],
                "would be replaced, and this command did not write it, or it has changed since. "
                "Choose another --out, or add --overwrite.",
            )
        numbered = re.compile(rf"{re.escape(self.path.stem)}_\d+{re.escape(self.path.suffix)}", re.I)
        if any(map(numbered.fullmatch, planned)):
            _refuse(
                sorted({file for file in others if numbered.fullmatch(file.name)} - set(stale)),
                "would be left among the new shapes, and this command did not write it, or it has changed "
                "since. Move or delete it, or choose another --out.",
            )
        return stale

    def _spare_inputs(self, files: Sequence[Path]) -> None:
        """Files are compared by identity, which sees through links, and disks that ignore letter case."""
        for given in filter(os.path.exists, (split_key(path)[0] for path in self.inputs)):
            for file in filter(os.path.exists, files):
                if any(given.samefile(place) for place in (file, *file.resolve().parents)):
                    what = f"in the input folder {given}" if given.is_dir() else "also an input"
                    raise InputError(f"{file}: is {what}, and would be overwritten. Choose another --out.")

    def _written(self) -> dict[str, set[str]]:
        """Each name's digests. A line that cannot be read vouches for nothing."""
        written = defaultdict(set)
        for line in self._record.read_bytes().splitlines() if self._record.is_file() else []:
            with suppress(json.JSONDecodeError, UnicodeError):
                run = read_versioned(self._record, line, FORMAT_VERSION)[1]
                for name, digest in run["files"].items():
                    written[name].add(digest)
        return written


def _digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _refuse(files: Sequence[Path], cause: str) -> None:
    if files:
        also = f" The same goes for {listed(file.name for file in files[1:])}." if files[1:] else ""
        raise InputError(f"{files[0]}: {cause}{also}")

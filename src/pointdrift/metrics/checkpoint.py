"""A side file from which a scoring job that was killed carries on."""

import time
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from pointdrift.errors import InputError
from pointdrift.files import StrPath, atomic

VERSION = 3
SECONDS_BETWEEN_SAVES = 60.0


def _is_checkpoint(path: Path) -> bool:
    """Whether the file is empty, or starts as a checkpoint does, even if the rest is damaged."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(256)
            return not start or (start[30:37] == b"key.npy" and "version ".encode("utf-32-le") in start)
    return False


class Checkpoint:
    """Named arrays, saved now and then. `key` identifies the job; without a path nothing is stored."""

    def __init__(self, path: StrPath | None = None, key: str = "") -> None:
        self._path = None if path is None else Path(path)
        self._key = f"version {VERSION} {key}"
        self._arrays: dict[str, np.ndarray] = {}
        self._tracked, self._owns_file = 0, False
        self._saved_at = time.monotonic()
        if self._path is not None:
            self._owns_file = self._path.exists()
            if self._owns_file and not _is_checkpoint(self._path):
                raise InputError(
                    f"{path} exists, and is not a checkpoint of scores. Name a new file for the checkpoint, "
                    "which is written during the work and removed at its end."
                )
            # What cannot be read is computed again. The zip's checksums reveal damage.
            unreadable = OSError, EOFError, ValueError, KeyError, RuntimeError, zipfile.BadZipFile
            with suppress(*unreadable), self._path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
                if stored["key"] == self._key:
                    self._arrays = {name: stored[name] for name in stored if name != "key"}

    def track(self, fresh: np.ndarray) -> np.ndarray:
        """The array to work in: `fresh`, or what an earlier run made of it. Runs ask in one order."""
        if self._path is None:
            return fresh
        self._tracked += 1
        return self._arrays.setdefault(f"array{self._tracked}", fresh)

    def save_if_due(self) -> None:
        if self._path is not None and time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES:
            with atomic(self._path) as scratch, scratch.open("wb") as file:
                np.savez(file, key=self._key, **self._arrays)  # type: ignore[arg-type]
            self._saved_at, self._owns_file = time.monotonic(), True

    def remove(self) -> None:
        if self._path is not None and self._owns_file:
            self._path.unlink(missing_ok=True)

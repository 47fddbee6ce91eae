"""Checkpoints: side files that let a killed job go on from where it was."""

import hashlib
import shutil
import time
from collections.abc import Mapping
from pathlib import Path

from torch import Tensor

from pointdrift.errors import InputError
from pointdrift.models.storage import load_tensors, save_tensors
from pointdrift.runtime.progress import log

KIND = "checkpoint"


class Checkpoints:
    """The two latest states of one piece of work, in a folder of their own.

    `key` spells out all that the work depends on. States saved under another key are never loaded.
    Without a folder, nothing is saved.
    """

    def __init__(self, folder: Path | None, key: str, seconds: float) -> None:
        self.folder, self.seconds = folder, seconds
        self.key = hashlib.sha256(key.encode()).hexdigest()[:16]
        self._saved = time.monotonic()

    def due(self) -> bool:
        return time.monotonic() - self._saved >= self.seconds

    def save(self, step: int, state: Mapping[str, Tensor]) -> None:
        if self.folder is None:
            return
        path = self.folder / f"{self.key}-{step:09}.safetensors"
        save_tensors(path, KIND, state, {"step": step})
        for old in self._files()[2:]:
            old.unlink()
        self._saved = time.monotonic()
        log.debug("checkpoint at step %d", step)

    def latest(self) -> tuple[int, dict[str, Tensor]]:
        """The newest intact state and its step, or step 0 and nothing."""
        for path in self._files():
            try:
                state, metadata = load_tensors(path, KIND)
            except InputError:
                log.warning("%s is damaged, and is set aside", path)
                path.replace(path.with_suffix(".damaged"))
            else:
                log.info("resuming from the checkpoint at step %d", metadata["step"])
                return metadata["step"], state
        return 0, {}

    def _files(self) -> list[Path]:
        return sorted(self.folder.glob(f"{self.key}-*.safetensors"), reverse=True) if self.folder else []


def clear_checkpoints(folder: Path) -> None:
    """Call once the work's outputs are written. Brief work may have saved none."""
    shutil.rmtree(folder, ignore_errors=True)

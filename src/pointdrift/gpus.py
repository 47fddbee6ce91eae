"""The machine's GPUs, seen without torch, and how jobs share them out."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from pointdrift.files import folder_name
from pointdrift.runtime.progress import log

#: Set in a job that was given a GPU, which then may not fall back to the CPU.
GIVEN = "POINTDRIFT_JOB_GPU"


def describe_gpus(fields: str = "name,memory.total,driver_version") -> list[str]:
    """A line of nvidia-smi's `fields` for each GPU."""
    if not shutil.which("nvidia-smi"):
        return []
    command = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader"]
    done = subprocess.run(command, capture_output=True, text=True)
    return [] if done.returncode else done.stdout.splitlines()


def visible_gpus() -> list[str]:
    """The GPUs that this process may use, as CUDA_VISIBLE_DEVICES names them."""
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    return describe_gpus("uuid") if listed is None else listed.replace(",", " ").split()


@contextmanager
def own_gpu(locks: Path = Path(".snakemake/gpus")) -> Iterator[None]:
    """Hide all GPUs but one that no other job holds. Enter before the first use of CUDA.

    Snakemake counts the GPUs in use, but does not say which is free. A lock ends with its process.
    """
    os.environ[GIVEN] = "1"
    log.debug("the machine's GPUs: %s", "; ".join(describe_gpus()) or "none")
    with ExitStack() as held:
        # A scheduler shows each job one GPU, which may have the same number in all of them.
        if len(gpus := visible_gpus()) > 1:
            locks.mkdir(parents=True, exist_ok=True)
            files = {gpu: FileLock(locks / folder_name(gpu), timeout=0) for gpu in gpus}
            while not (free := next((gpu for gpu, file in files.items() if _lock(file, held)), None)):
                time.sleep(1)
            os.environ["CUDA_VISIBLE_DEVICES"] = free
            log.debug("using GPU %s", free)
        yield


def _lock(file: FileLock, held: ExitStack) -> bool:
    try:
        held.enter_context(file)
    except Timeout:
        return False
    return True

"""Where a 3D model runs, and at what precision."""

import ctypes
import os
import platform
import shutil
import sysconfig
import time
import warnings
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import torch

from pointdrift.errors import InputError
from pointdrift.gpus import GIVEN, visible_gpus
from pointdrift.runtime.progress import log


def choose_device(name: str, threads: int | None = None) -> torch.device:
    """`cpu`, `cuda`, or `auto`: a GPU if one works. A job that was given a GPU never runs without it."""
    if threads:
        torch.set_num_threads(threads)
    given = [key for key in ("SLURM_JOB_GPUS", "SLURM_STEP_GPUS", GIVEN) if os.environ.get(key)]
    if name != "cpu":
        if not (fault := _gpu_fault()):
            return torch.device("cuda")
        cause = f"torch {torch.__version__} cannot use one: {fault}"
        remedy = "Install a CUDA build of torch that suits the GPU and its driver, or set the device to cpu."
        if given or name == "cuda":
            asked = f"the job was given a GPU ({given[0]})" if given else "the device is set to cuda"
            raise InputError(f"{asked}, but {cause}. {remedy}")
        if torch.cuda.is_available() or visible_gpus():
            log.warning("Running on the CPU. This machine has a GPU, but %s. %s", cause, remedy)
    _keep_freed_memory()
    return torch.device("cpu")


def _gpu_fault() -> str | None:
    """torch calls a GPU available even if its build has no kernels for it, so one is run."""
    try:
        torch.ones(1, device="cuda").add(1).item()
    except (AssertionError, RuntimeError) as error:
        return str(error).splitlines()[0].rstrip(".")
    return None


def mixed_precision(device: torch.device) -> torch.autocast:
    """Matrix products in bfloat16 where the hardware has it. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def compiled_on_gpu[**P, R](function: Callable[P, R], device: torch.device) -> Callable[P, R]:
    """The function with its kernels fused. That takes a while, so it is for long work."""
    if device.type != "cuda" or not _can_compile():
        return function
    # Advice for a model's author. TensorFloat32 would ruin the ODE and the mixture's densities.
    warnings.filterwarnings("ignore", r"\s*(TensorFloat32 tensor cores|Online softmax is disabled)")
    return torch.compile(function)


@cache
def _can_compile() -> bool:
    needs = {
        "a C compiler": any(map(shutil.which, [os.environ.get("CC", "gcc"), "clang"])),
        "Python's headers": Path(sysconfig.get_path("include"), "Python.h").exists(),
        "the package triton": find_spec("triton"),
        "a GPU of compute capability 7.0 or more": torch.cuda.get_device_capability() >= (7, 0),
    }
    if lacking := [need for need, present in needs.items() if not present]:
        log.warning("Running uncompiled, which is slower. This machine lacks %s.", " and ".join(lacking))
    return not lacking


def points_at_once(device: torch.device) -> int:
    """How many points' activations fit the CPU's cache, or a part of the GPU's memory."""
    return 4096 if device.type == "cpu" else torch.cuda.get_device_properties(device).total_memory // 131_072


def clock(device: torch.device) -> float:
    """Seconds to report a cost in: CPU time on a CPU, where jobs share cores, and wall time on a GPU."""
    return time.process_time() if device.type == "cpu" else time.monotonic()


def _keep_freed_memory() -> None:
    """By default glibc hands activations back to the system after each step, and faults them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 2**29)
        libc.mallopt(mmap_threshold, 2**25)

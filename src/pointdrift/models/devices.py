"""Where a 3D model runs, and at what precision."""

import ctypes
import os
import platform
import shutil
import time
import warnings
from collections.abc import Callable
from typing import ParamSpec, TypeVar

import torch

from pointdrift.errors import InputError
from pointdrift.gpus import GIVEN

P = ParamSpec("P")
R = TypeVar("R")


def choose_device(name: str, threads: int | None = None) -> torch.device:
    """`cpu`, `cuda`, or `auto`: a GPU if one works. A job that was given a GPU never runs without it."""
    if threads:
        torch.set_num_threads(threads)
    given = [key for key in ("SLURM_JOB_GPUS", "SLURM_STEP_GPUS", GIVEN) if os.environ.get(key)]
    if name == "cpu" or (name == "auto" and not given and not torch.cuda.is_available()):
        _keep_freed_memory()
        return torch.device("cpu")
    try:
        torch.ones(1, device="cuda").add(1).item()
    except (AssertionError, RuntimeError) as error:
        asked = f"the job was given a GPU ({given[0]})" if given else "the device is set to cuda"
        raise InputError(
            f"{asked}, but torch {torch.__version__} cannot use one: {str(error).splitlines()[0]}. "
            "Install a CUDA build of torch that suits the driver, or set the device to cpu."
        ) from error
    return torch.device("cuda")


def mixed_precision(device: torch.device) -> torch.autocast:
    """Matrix products in bfloat16 where the hardware has it. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def compiled_on_gpu(function: Callable[P, R], device: torch.device) -> Callable[P, R]:
    """The function with its kernels fused. That takes a while, so it is for long work."""
    if device.type != "cuda":
        return function
    if not any(map(shutil.which, [os.environ.get("CC", "gcc"), "clang"])):
        raise InputError("this machine has no C compiler, which torch needs on a GPU. Install gcc or set CC.")
    # Advice for a model's author. TensorFloat32 would ruin the ODE and the mixture's densities.
    warnings.filterwarnings("ignore", r"\s*(TensorFloat32 tensor cores|Online softmax is disabled)")
    return torch.compile(function)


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

"""How kernels are compiled and cached."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding

#: Every file whose code can end up inside a kernel.
SOURCES = ("compiled", "lanes", "blocks", "chamfer", "auction", "transport")


def _stamp() -> str:
    digest = hashlib.sha256(f"{binding.get_host_cpu_name()} {os.getenv('NUMBA_CPU_NAME')}".encode())
    for name in SOURCES:
        digest.update(Path(__file__).with_name(f"{name}.py").read_bytes())
    return digest.hexdigest()[:12]


_STAMP = _stamp()
# Wrappers that nothing calls would only lengthen the first compilation.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_INTERNAL: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, with one set of argument types. It releases the GIL.

    numba names cache files after the function, and notices edits to its own file only. The stamp in
    the name extends that to all `SOURCES`, and keeps apart unlike processors that share a disk.
    """
    function.__qualname__ += f"_{_STAMP}"
    return numba.njit(function, cache=True, nogil=True, **_OPTIONS)


def routine(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return numba.njit(function, **_INTERNAL)


def inner(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call, and that is merged into its callers."""
    return numba.njit(function, forceinline=True, **_INTERNAL)

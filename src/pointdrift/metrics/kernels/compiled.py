"""How kernels are compiled and cached."""

import hashlib
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps

#: Every file whose code can end up inside a kernel.
SOURCES = sorted(file.stem for file in Path(__file__).parent.glob("[a-z]*.py"))


def _stamp() -> str:
    digest = hashlib.sha256(f"{binding.get_host_cpu_name()} {os.getenv('NUMBA_CPU_NAME')}".encode())
    for name in SOURCES:
        digest.update(Path(__file__).with_name(f"{name}.py").read_bytes())
    return digest.hexdigest()[:12]


_STAMP = _stamp()
# Wrappers that nothing calls would only lengthen the first compilation.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_INTERNAL: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}


class _Checksummed(CompileResultCacheImpl):
    """Damaged machine code would crash the process, or give wrong distances."""

    def reduce(self, cres: Any) -> tuple[bytes, bytes]:
        data = dumps(super().reduce(cres))
        return hashlib.sha256(data).digest(), data

    def rebuild(self, target_context: Any, payload: tuple[bytes, bytes]) -> Any:
        checksum, data = payload
        if hashlib.sha256(data).digest() != checksum:
            raise ValueError("the cached kernel is damaged")
        return super().rebuild(target_context, pickle.loads(data))


class _Cache(FunctionCache):
    """numba's cache, except that a file that cannot be read or written only costs a compilation."""

    _impl_class = _Checksummed

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # Unpickling damaged bytes can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # Saving starts by reading the index, which may still be damaged.
            super().save_overload(sig, data)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, with one set of argument types. It releases the GIL.

    numba names cache files after the function, and notices edits to its own file only. The stamp in
    the name extends that to all `SOURCES`, and keeps apart unlike processors that share a disk.
    """
    function.__qualname__ += f"_{_STAMP}"
    compiled: Any = numba.njit(function, nogil=True, **_OPTIONS)
    with suppress(RuntimeError):  # No folder is writable.
        compiled._cache = _Cache(function)
    return compiled


def routine(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return numba.njit(function, **_INTERNAL)


def inner(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call, and that is merged into its callers."""
    return numba.njit(function, forceinline=True, **_INTERNAL)

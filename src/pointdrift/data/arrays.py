"""Clouds in array files: NumPy, HDF5 and torch. Nothing is ever unpickled."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pointdrift.data.layout import suffix_of
from pointdrift.errors import InputError

#: More columns than coordinates, normals, colours and labels take mean that points lie along the rows.
_MOST_COLUMNS = 12
_NOT_COORDINATES = {"normal", "normals", "color", "colors", "colours", "rgb", "faces", "mean", "std"}


def pickle_refusal(where: object) -> InputError:
    return InputError(
        f"{where}: holds pickled Python objects, and loading those can run any code. "
        "Save a plain array of numbers with numpy.save, or one file for each cloud if their sizes differ."
    )


def as_cloud(array: Any, where: object) -> np.ndarray:
    """Check one (n, 2 or 3) cloud. Further columns are dropped, and a (3, n) array is transposed."""
    cloud = np.asarray(array)
    if cloud.size == 0:
        raise InputError(f"{where}: has no points. Remove it, or save it again.")
    if not _holds_points(cloud, (2,)):
        raise InputError(
            f"{where}: is an array of {cloud.dtype} with shape {cloud.shape}, not a cloud. "
            "Save numbers with shape (points, 3)."
        )
    cloud = cloud.T if cloud.shape[1] > _MOST_COLUMNS else cloud[:, :3]
    single = cloud.dtype.kind == "f" and cloud.dtype.itemsize <= 4
    cloud = np.ascontiguousarray(cloud, np.float32 if single else np.float64)
    if not np.isfinite(cloud).all():
        row = int(np.isfinite(cloud).all(axis=1).argmin())
        fault = "NaN" if np.isnan(cloud[row]).any() else "infinity"
        raise InputError(f"{where}: point {row} has {fault} as a coordinate. Remove such points.")
    return cloud


@contextmanager
def open_arrays(where: str, data: bytes | None = None) -> Iterator[dict[str, Any]]:
    """The (n, 3) clouds and (S, n, 3) stacks in the file `where`, or in its bytes, by name.

    NumPy and HDF5 stacks stay on disk until they are indexed.
    """
    source, suffix = where if data is None else io.BytesIO(data), suffix_of(where)
    try:
        if suffix in (".h5", ".hdf5"):
            import h5py

            with h5py.File(source, "r") as file:
                keys: list[str] = []
                file.visit(keys.append)
                yield _clouds({key: file[key] for key in keys if isinstance(file[key], h5py.Dataset)}, where)
        else:
            yield _clouds(
                _torch(source, where) if suffix in (".pt", ".pth") else _numpy(source, where), where
            )
    except FileNotFoundError as error:
        raise InputError(f"{where}: no such file or folder. Check the path.") from error
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{where}: is damaged or cut off ({error}). Save or copy it again.") from error


def _holds_points(array: Any, ranks: tuple[int, ...]) -> bool:
    if array.dtype.kind not in "fiu" or array.ndim not in ranks:
        return False
    return bool(2 <= array.shape[-1] <= _MOST_COLUMNS or (array.shape[-1] > 3 and array.shape[-2] == 3))


def _clouds(arrays: Mapping[str, Any], where: str) -> dict[str, Any]:
    found = {
        key: array
        for key, array in arrays.items()
        if _holds_points(array, (2, 3)) and key.rpartition("/")[2].lower() not in _NOT_COORDINATES
    }
    if not found:
        held = ", ".join(f"{key} {array.dtype} {array.shape}".strip() for key, array in [*arrays.items()][:5])
        raise InputError(
            f"{where}: holds {held or 'nothing'}, and no cloud. "
            "Save numbers with shape (points, 3) or (shapes, points, 3)."
        )
    stacks = {key: array for key, array in found.items() if array.ndim == 3}
    return stacks or found


def _numpy(source: str | io.BytesIO, where: str) -> dict[str, np.ndarray]:
    try:
        loaded = np.load(source, mmap_mode="r" if isinstance(source, str) else None)
        if isinstance(loaded, np.ndarray):
            return {"": loaded}
        with loaded:
            return {key: np.asarray(loaded[key]) for key in loaded}
    except (ValueError, MemoryError) as error:
        if "object" in str(error).lower() and "contains pickled" not in str(error):
            raise pickle_refusal(where) from error
        if "pickle" not in str(error):
            raise OSError(error) from error
        # NumPy calls any file without its signature a pickle.
        with Path(source).open("rb") if isinstance(source, str) else io.BytesIO(source.getvalue()) as file:
            if file.read(1) == b"\x80":
                raise pickle_refusal(where) from error
        raise OSError("it is not a NumPy file") from error


def _torch(source: str | io.BytesIO, where: str) -> dict[str, np.ndarray]:
    import pickle

    import torch

    try:
        loaded = torch.load(source, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise pickle_refusal(where) from error
    except (RuntimeError, KeyError, IndexError) as error:
        raise OSError("it is not a whole torch file") from error
    if not isinstance(loaded, Mapping):
        loaded = dict(enumerate(loaded)) if isinstance(loaded, list | tuple) else {"": loaded}
    return {
        str(key): (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True)
        for key, tensor in loaded.items()
        if isinstance(tensor, torch.Tensor)
    }

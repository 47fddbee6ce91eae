"""Anyone's trajectories: the Parquet store, or a NumPy array."""

from pathlib import Path

import numpy as np

from pointdrift.errors import InputError
from pointdrift.trajectories.store import Trajectories, read_trajectories

_LAYOUT = "an array of steps × points × dimensions, or of runs × steps × points × dimensions"


def read_any_trajectories(path: Path) -> Trajectories:
    """From .parquet, .npy, or .npz with one array. The first step is the noise, and `t` counts down to 0."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. Name a .parquet, .npy or .npz file of trajectories.")
    if path.suffix.lower() in (".parquet", ".pq"):
        run = read_trajectories(path)
    else:
        positions = _checked(path, _load(path))
        run = Trajectories(positions, np.arange(positions.shape[1])[::-1])
    _, states, points, _ = run.positions.shape
    if states < 2 or points < 2:
        raise InputError(
            f"{path}: holds {states} state(s) of {points} point(s). Save at least two states of two points."
        )
    return run


def _load(path: Path) -> np.ndarray:
    remedy = f"Save {_LAYOUT} with numpy.save, or a .parquet table of point, step, x, y and, in 3D, z."
    try:
        found = np.load(path, allow_pickle=False)
        arrays = [found] if isinstance(found, np.ndarray) else list(found.values())
    except Exception as error:  # NumPy lets through whatever its zip and header parsers raise.
        raise InputError(f"{path}: is not a NumPy file of numbers, or is cut short. {remedy}") from error
    if len(arrays) != 1 or not isinstance(arrays[0], np.ndarray):
        raise InputError(f"{path}: holds {len(arrays)} entries, not one array. {remedy}")
    return arrays[0]


def _checked(path: Path, array: np.ndarray) -> np.ndarray:
    if array.ndim not in (3, 4) or array.shape[-1] not in (2, 3) or not array.size:
        raise InputError(f"{path}: has shape {array.shape}. Save {_LAYOUT}, in 2 or 3 dimensions.")
    if array.dtype.kind not in "fiu" or not np.isfinite(array).all():
        raise InputError(f"{path}: some coordinates are not finite numbers. Remove those trajectories.")
    array = array.astype(np.result_type(array, np.float32), copy=False)
    return array if array.ndim == 4 else array[None]

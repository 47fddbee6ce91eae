"""Anyone's trajectories and means, from a file or from memory, arranged as the store arranges them."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from pointdrift.data.names import listed
from pointdrift.data.readers.arrays import load_arrays
from pointdrift.data.validation import as_array
from pointdrift.errors import InputError
from pointdrift.trajectories.motion import Array, lengths, split_moves
from pointdrift.trajectories.order import find_step_axis, is_noise
from pointdrift.trajectories.store import Trajectories, from_table, read_table

End = Literal["first", "last"]
#: Drift and noise are uncorrelated. Anything else that is given as means makes them cancel.
_CANCELLING = -0.9


def as_trajectories(
    states: Any, means: Any = None, step_axis: int | None = None, noise: End | None = None, times: Any = None
) -> tuple[Trajectories, Array | None]:
    """The states from the noise on, and a mean for each. What is not given is told from the states.

    `states` and `means` are paths, arrays, tensors or lists of them. `times` has a time for each state.
    """
    where = _name(states, "states")
    run, step_axis, counts_down = _read(where, states, step_axis)
    _, count, points, _ = run.positions.shape
    if count < 2 or points < 2:
        raise InputError(
            f"{where}: holds {count} state(s) of {points} point(s). Save at least two states of two points."
        )
    if noise not in (None, "first", "last"):
        raise InputError(f"noise is {noise!r}. Give first or last.")
    order = slice(None, None, 1 if (noise or _noise_end(where, run, counts_down)) == "first" else -1)
    if times is None:
        counted = np.array_equal(run.times, np.arange(count)[::-1])
        times = run.times if counted else run.times[order]
    elif (times := as_array(times, "times")[order]).shape != (count,):
        raise InputError(
            f"times: has shape {times.shape}, and there are {count} states. Give a time for each."
        )
    run = replace(run, positions=run.positions[:, order], times=times)
    if means is None:
        return run, None
    where = _name(means, "means")
    return run, _aligned(where, _read(where, means, step_axis)[0].positions[:, order], run.positions)


def _name(given: Any, otherwise: str) -> Path | str:
    """The path, or what messages call an array in memory."""
    return Path(given) if isinstance(given, str | os.PathLike) else otherwise


def _read(where: Path | str, given: Any, step_axis: int | None) -> tuple[Trajectories, int | None, bool]:
    """The states as stored, an array's step axis, and whether a table's `step` seems to count down."""
    if isinstance(where, Path) and where.suffix.lower() in (".parquet", ".pq"):
        frame, metadata = read_table(where)
        run = from_table(where, frame, metadata)
        one_point = frame["step"][frame["point"] == frame["point"].iloc[0]].drop_duplicates()
        rising_time = run.times.dtype.kind in "fiu" and run.times[0] < run.times[-1]
        return run, step_axis, bool(rising_time or ("t" not in frame and one_point.is_monotonic_decreasing))
    is_list = isinstance(given, list | tuple)
    given = [as_array(state, f"{where}: a state") for state in given] if is_list else given
    array = _checked(where, as_array(_load(where) if isinstance(where, Path) else given, f"{where}: it"))
    axis = find_step_axis(array) if step_axis is None else step_axis
    axis = 0 if axis is None and is_list else axis  # A loop appends a state at a time.
    if axis is None or not 0 <= axis <= array.ndim - 2:
        raise InputError(
            f"{where}: has shape {array.shape}, and it is not clear which axis is the steps. "
            "Give its number, counted from 0, as --step-axis (step_axis in Python and in settings)."
        )
    positions = np.moveaxis(array, axis, -3)
    positions = positions if positions.ndim == 4 else positions[None]
    return Trajectories(positions, np.arange(positions.shape[1])[::-1]), axis, False


def _noise_end(path: object, run: Trajectories, counts_down: bool) -> End:
    """The order is reversed only when the points and the table's columns agree on that."""
    first, last = is_noise(run.positions[:, 0]), is_noise(run.positions[:, -1])
    signs = {
        "only its last state looks like noise": last and not first,
        "its step column seems to count down": counts_down and (last or not first),
    }
    if sum(signs.values()) == 1:
        raise InputError(
            f"{path}: {max(signs, key=signs.__getitem__)}. Give --noise last if sampling starts from the "
            "highest step, or --noise first if from the lowest. "
            "In Python and in settings, the option is noise."
        )
    return "last" if all(signs.values()) else "first"


def _aligned(path: object, means: Array, positions: Array) -> Array:
    """A mean for every state, from one for every move, or from those with padding for the start."""
    runs, states, *rest = positions.shape
    if means.shape not in (positions.shape, (runs, states - 1, *rest)):
        raise InputError(
            f"{path}: holds runs × steps × points × dimensions of {means.shape}, and the trajectories of "
            f"{positions.shape}. Save a mean for every state after the first."
        )
    near = 1e-3 * lengths(positions[:, 1] - positions[:, 0]).mean()
    is_start = np.abs(means[:, 0] - positions[:, 0]).max() <= near
    if means.shape == positions.shape:
        if not (is_start or not means[:, 0].any() or np.array_equal(means[:, 0], means[:, 1])):
            raise InputError(
                f"{path}: has {states} means for {states - 1} moves, and the first is not the start, "
                "so they seem to be padded at the wrong end. Save a mean for each move, with no padding."
            )
        means = means[:, 1:]
    elif is_start and near:
        raise InputError(f"{path}: starts with the noise itself, and so lacks the last move's mean. Add it.")
    means = np.concatenate([positions[:, :1], means], axis=1)
    for pair in zip(positions, means, strict=True):
        drift, injected = split_moves(*(part[:, :256].astype(np.float64) for part in pair))
        if np.vdot(drift, injected) < _CANCELLING * np.linalg.norm(drift) * np.linalg.norm(injected):
            raise InputError(
                f"{path}: these are not the means of those trajectories: each move would undo its own drift. "
                "Save each new state just before its noise is added, not the predicted data or noise."
            )
    return means


def _load(path: Path) -> Any:
    arrays = load_arrays(path)
    if len(arrays) != 1:
        raise InputError(
            f"{path}: holds {len(arrays)} entries. Name one of {listed(arrays)} as {path}::NAME."
        )
    return next(iter(arrays.values()))


def _checked(path: object, array: np.ndarray) -> np.ndarray:
    channels_first = array.ndim > 1 and array.shape[-2] <= 3 < array.shape[-1]
    if array.ndim not in (3, 4) or channels_first or not array.size:
        raise InputError(
            f"{path}: has shape {array.shape}. Save an array of steps × points × dimensions, or of "
            "steps × runs × points × dimensions. Put the coordinates last, and flatten an image to one row."
        )
    if not np.isfinite(array).all():
        raise InputError(f"{path}: some coordinates are not finite numbers. Remove those trajectories.")
    return array

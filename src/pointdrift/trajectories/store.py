"""Trajectories in Parquet: a row for each point at each sampler step, in 2D or 3D."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pointdrift.errors import InputError
from pointdrift.files import StrPath
from pointdrift.parquet import read_parquet, write_parquet

AXES = ("x", "y", "z")
GROUPS = ("seed", "shape")


@dataclass(frozen=True, eq=False)
class Trajectories:
    """`positions` is (groups, steps + 1, points, dimensions); step 0 is pure noise.

    A group is one model's run (`seed`) or one cloud (`shape`). `times` is the diffusion time of each step.
    """

    positions: NDArray[np.floating]
    times: NDArray[Any]
    group: str = "seed"
    metadata: dict[str, Any] = field(default_factory=dict)


def write_trajectories(path: StrPath, trajectories: Trajectories) -> None:
    *counts, dimensions = trajectories.positions.shape
    group, step, point = np.indices(counts, dtype=np.int32).reshape(3, -1)
    columns = {trajectories.group: group, "point": point, "step": step, "t": trajectories.times[step]}
    columns.update(zip(AXES[:dimensions], trajectories.positions.reshape(-1, dimensions).T, strict=True))
    write_parquet(path, pd.DataFrame(columns), trajectories.metadata)


def read_trajectories(path: StrPath) -> Trajectories:
    """Read rows in any order. Without a group column there is one group; without `t`, it counts down to 0."""
    return from_table(path, *read_table(path))


def read_table(path: StrPath) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The rows as stored, under headings in lower case, and the notes."""
    frame, metadata = read_parquet(path)
    frame = frame.rename(columns=lambda name: str(name).strip().lower())
    if missing := [name for name in ("point", "step", *_axes(frame)) if name not in frame]:
        raise InputError(
            f"{path}: no column {', '.join(missing)}. Trajectories need point, step, x, y and, in 3D, z. "
            "In more dimensions, name the coordinates x0, x1 and so on."
        )
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"{path}: has two columns named {twice}. Keep one.")
    frame["step"] = pd.to_numeric(frame["step"], errors="coerce")  # As text, 10 would come before 2.
    if frame["step"].isna().any():
        raise InputError(f"{path}: some values of step are not numbers. Number the steps from 0, the noise.")
    return frame, metadata


def _axes(frame: pd.DataFrame) -> list[str]:
    numbered = sorted((name for name in frame if re.fullmatch(r"x\d+", name)), key=lambda name: int(name[1:]))
    return numbered if numbered and "x" not in frame else list(AXES if "z" in frame else AXES[:2])


def from_table(path: StrPath, frame: pd.DataFrame, metadata: dict[str, Any]) -> Trajectories:
    groups = [name for name in GROUPS if name in frame]
    group = frame.groupby(groups, dropna=False).ngroup().to_numpy() if groups else np.zeros(len(frame), int)
    step, point = (
        pd.factorize(frame[name], sort=True, use_na_sentinel=False)[0] for name in ("step", "point")
    )
    counts = [int(index.max(initial=0)) + 1 for index in (group, step, point)]
    row = np.ravel_multi_index((group, step, point), counts)
    if len(frame) != np.prod(counts) or np.bincount(row).max() != 1:
        raise InputError(
            f"{path}: {len(frame):,} rows do not fill {counts[0]:,} group(s) × {counts[1]:,} steps × "
            f"{counts[2]:,} points. Give each point exactly one row at every step."
        )
    values = frame[_axes(frame)].to_numpy()
    if values.dtype.kind not in "fiu" or not np.isfinite(values).all():
        raise InputError(f"{path}: some coordinates are not finite numbers. Remove those trajectories.")
    positions = np.empty(values.shape, np.result_type(values, np.float32))
    positions[row] = values
    times = frame["t"].groupby(step).first().to_numpy() if "t" in frame else np.arange(counts[1])[::-1]
    return Trajectories(positions.reshape(*counts, -1), times, groups[-1] if groups else "seed", metadata)

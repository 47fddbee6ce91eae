"""Another method's samples and trajectories, as an entry of `compare` gives them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pointdrift.data.readers.cloudsets import read_cloud_set
from pointdrift.errors import InputError
from pointdrift.trajectories.arrays import as_trajectories
from pointdrift.trajectories.motion import Array
from pointdrift.trajectories.store import Trajectories


def their_samples(theirs: Mapping[str, Any], dimensions: int) -> list[np.ndarray]:
    """The samples, or else the trajectories' last states."""
    if "samples" not in theirs:
        return list(their_trajectories(theirs, dimensions)[0].positions[:, -1])
    clouds = read_cloud_set(theirs["samples"]).clouds
    for cloud in clouds:
        _require(theirs["samples"], cloud, dimensions)
    return clouds


def their_trajectories(
    theirs: Mapping[str, Any], dimensions: int, runs: int | None = None, points: int | None = None
) -> tuple[Trajectories, Array | None]:
    """The first `runs`, on a seeded draw of at most `points` points, and their means if those are given."""
    options = {key: theirs.get(key) for key in ("means", "step_axis", "noise")}
    run, means = as_trajectories(theirs["trajectories"], **options)
    _require(theirs["trajectories"], run.positions, dimensions)
    kept = np.sort(np.random.default_rng(0).permutation(run.positions.shape[2])[:points])
    run = replace(run, positions=run.positions[:runs, :, kept])
    return run, None if means is None else means[:runs, :, kept]


def _require(path: object, points: Array, dimensions: int) -> None:
    if points.shape[-1] != dimensions:
        raise InputError(f"{path}: has {points.shape[-1]} coordinates per point. Give them in {dimensions}D.")

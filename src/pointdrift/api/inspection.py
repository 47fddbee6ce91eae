"""`pointdrift.inspect`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pointdrift.api.arguments import require_choice
from pointdrift.data.readers.cloudsets import as_cloud_set, is_path
from pointdrift.data.validation import as_array
from pointdrift.errors import InputError
from pointdrift.files import StrPath
from pointdrift.report.trajectories.inspection import Runs, describe, joined, left_out, save_inspection
from pointdrift.trajectories.arrays import End, as_trajectories
from pointdrift.trajectories.inspection import inspect_run
from pointdrift.trajectories.store import Trajectories


@dataclass(frozen=True, eq=False, repr=False)
class Inspection:
    """The tables of docs/diagnostics.md. With several runs, each has a first column `run`."""

    runs: Runs

    @property
    def steps(self) -> pd.DataFrame:
        """A row for each move of the sampler."""
        return joined(self.runs, "steps")

    @property
    def paths(self) -> pd.DataFrame:
        """A row for each point."""
        return joined(self.runs, "paths")

    @property
    def clusters(self) -> pd.DataFrame:
        """A row for each number of clusters."""
        return joined(self.runs, "clusters")

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each seed or shape."""
        return joined(self.runs, "summary")

    @property
    def fields(self) -> pd.DataFrame | None:
        """The first run's drift over the plane, given its denoiser and 2D data."""
        return next(iter(self.runs.values())).fields

    @property
    def left_out(self) -> list[str]:
        """Sentences on what could not be measured, and why."""
        return left_out(self.runs)

    def save(self, folder: StrPath) -> None:
        """Write the figures and tables into `folder`, as `pointdrift inspect` does."""
        save_inspection(Path(folder), self.runs)

    def __repr__(self) -> str:
        return describe(self.runs)


def inspect(
    states: Any,
    means: Any = None,
    denoiser: Any = None,
    alpha_bar: Any = None,
    predicts: Any = "eps",
    data: Any = None,
    *,
    held_out: Any = None,
    timesteps: Any = None,
    times: Any = None,
    step_axis: int | None = None,
    noise: End | None = None,
    up: str | None = None,
) -> Inspection:
    """Measure how a sampler's points move, in any number of dimensions.

    Args:
        states: every state from the noise on, as steps × points × dimensions or as steps × runs × points ×
            dimensions: an array, a tensor, a list of states or a path. A dict of those compares several
            samplers. Each argument up to `times` is then one value for all, or a dict with the same keys.
        means: each new state before its noise was added. They separate the drift from the noise.
        denoiser: `denoiser(x, t)` takes (B, N, D) points and (B,) integer timesteps. It gives the errors
            against the optimal denoiser and, with 2D `data`, the drift fields.
        alpha_bar: ᾱ at each timestep, such as `scheduler.alphas_cumprod`. It gives the prior gap.
        predicts: what the denoiser returns: "eps", "v" or "x0".
        data: the training points, (n, D), in the states' units, to score the samples against. For a model
            of whole shapes, some training shapes, which give the errors and no scores.
        held_out: points that training never saw, which show memorisation.
        timesteps: the timestep of each move, if the sampler skips some, such as `scheduler.timesteps`.
        times: any time for each state, to label it with. Flow matching's rises from 0 to 1.
        step_axis, noise: the axis of the steps, and whether the noise is "first" or "last", where the
            states leave that unclear.
        up: the vertical axis in 3D pictures.

    Example:
        >>> start, end = np.random.default_rng(0).normal(size=(2, 100, 5))
        >>> times = np.linspace(0, 1, 11)
        >>> result = pointdrift.inspect([start + t * (end - start) for t in times], times=times)
        >>> round(result.summary.straightness.item(), 3)
        1.0
    """
    require_choice("up", up or "y", ("x", "y", "z"))
    named = (
        states
        if isinstance(states, Mapping)
        else {Path(states).name if is_path(states) else "states": states}
    )
    if not named:
        raise InputError("states: is empty. Give at least one run.")

    def own(name: Any, given: Any) -> Any:
        if isinstance(given, Mapping) and (unknown := given.keys() - named.keys()):
            raise InputError(f"{min(map(str, unknown))}: is no key of states. Give each run the same name.")
        return given.get(name) if isinstance(given, Mapping) else given

    runs = {}
    for name, given in named.items():
        run, centres = as_trajectories(given, own(name, means), step_axis, noise, own(name, times))
        run = _timed(replace(run, metadata=run.metadata | ({"up": up} if up else {})), own(name, timesteps))
        model = own(name, denoiser), own(name, alpha_bar), own(name, predicts) or "eps"
        unseen = _clouds(own(name, held_out), "held_out")
        points = _clouds(own(name, data), "data"), np.concatenate(unseen) if unseen else None
        runs[str(name)] = inspect_run(run, centres, *model, *points)
    return Inspection(runs)


def _timed(run: Trajectories, timesteps: Any) -> Trajectories:
    if timesteps is None:
        return run
    steps = as_array(timesteps, "timesteps")
    if steps.shape != (moves := len(run.times) - 1,) or (steps % 1).any():
        raise InputError(f"timesteps: is not a whole number for each of the {moves:,} moves. Give those.")
    return replace(run, times=np.append(steps.astype(int) + 1, 0), metadata=run.metadata | {"timed": True})


def _clouds(given: Any, what: str) -> list[np.ndarray]:
    """Unlike other clouds, these have any number of dimensions."""
    if given is None or is_path(given):
        return [] if given is None else as_cloud_set(given, what).clouds
    is_set = np.ndim(given[0]) == 2 if isinstance(given, list | tuple) and given else np.ndim(given) == 3
    clouds = [as_array(cloud, what) for cloud in (given if is_set else [given])]
    if not all(cloud.ndim == 2 and cloud.size and np.isfinite(cloud).all() for cloud in clouds):
        raise InputError(f"{what}: is not finite points. Give a row for each point, or a stack of shapes.")
    return clouds

"""The denoiser's errors, recovered from stored trajectories in which each group is one generated shape.

A generated shape has no true surface to compare with, so its own final cloud takes the place of the data.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from pointdrift.diffusion.optimal import optimal_noise
from pointdrift.diffusion.samplers import SAMPLERS, Sampler
from pointdrift.diffusion.schedule import Schedule
from pointdrift.trajectories.denoising import prior_gap, squared_error
from pointdrift.trajectories.diagnose import diagnose, stacked
from pointdrift.trajectories.motion import Array
from pointdrift.trajectories.store import Trajectories
from pointdrift.trajectories.tables import Diagnostics

_MOST_STEPS, _MOST_QUERIES, PRIOR_DRAWS = 25, 256, 4096


def diagnose_shapes(run: Trajectories, means: Array) -> Diagnostics:
    """`diagnose`, with `excess_error` at up to 25 steps and `prior_gap`.

    The run's notes give the `sampler`, `alpha_bar` at each step, and the `center` and `scale` of its units.
    """
    found, metadata = diagnose(run, means), run.metadata
    errors, gaps = [], []
    for pair in zip(run.positions, means, strict=True):
        positions, centres = (
            torch.tensor((x - np.array(metadata["center"])) / metadata["scale"]) for x in pair
        )
        errors.append(_excess(positions, centres, metadata["sampler"], metadata["alpha_bar"]))
        gaps.append(prior_gap(positions[-1], metadata["alpha_bar"][0], PRIOR_DRAWS))
    steps = found.steps.merge(stacked(run.group, errors), how="left")
    return replace(found, steps=steps, summary=found.summary.assign(prior_gap=gaps))


def predictions(sampler: Sampler, alpha_bar: list[float], positions: Tensor, means: Tensor) -> Tensor:
    """The ε of each step, (steps, N, D), from the states and means that it led to, (steps + 1, N, D)."""
    known = torch.cat([positions, means])
    return (_inverse(sampler, tuple(alpha_bar)) @ known.flatten(1)).unflatten(1, known.shape[1:])


@lru_cache(maxsize=1)
def _inverse(sampler: Sampler, alpha_bar: tuple[float, ...]) -> Tensor:
    """The matrix that takes states and means to predictions.

    A sampler is linear in its predictions and its noise. Running it on a unit vector for each of those
    gives the equations to solve, whatever the sampler.
    """
    steps = len(alpha_bar) - 1
    units = torch.eye(2 * steps + 2, dtype=torch.float64)
    guesses, draws = iter(units[:steps]), iter(units[steps:])
    schedule = Schedule(np.array(alpha_bar[::-1]), np.arange(steps + 1))
    states = list(sampler(lambda noisy, t: next(guesses), schedule, lambda: next(draws)))
    equations = torch.stack([state.x for state in states] + [state.mean for state in states])
    return torch.linalg.pinv(equations)[:steps]


def _excess(positions: Tensor, means: Tensor, sampler: str, alpha_bar: list[float]) -> pd.DataFrame:
    predicted = predictions(
        SAMPLERS[sampler], alpha_bar, positions[:, :_MOST_QUERIES], means[:, :_MOST_QUERIES]
    )
    return excess_along(positions, predicted.__getitem__, alpha_bar)


def excess_along(
    positions: Tensor, predicted: Callable[[int], Tensor], alpha_bar: list[float]
) -> pd.DataFrame:
    """The `excess_error` of the ε `predicted` at a `step`, over the optimal denoiser of the final cloud."""
    rows = []
    for step in np.unique(np.linspace(0, len(positions) - 2, _MOST_STEPS).round().astype(int)).tolist():
        best = optimal_noise(positions[-1], positions[step, :_MOST_QUERIES], alpha_bar[step])
        rows.append((step, squared_error(predicted(step)[:_MOST_QUERIES], best).mean().item()))
    return pd.DataFrame(rows, columns=["step", "excess_error"])

"""The denoiser's errors, recovered from stored trajectories in which each group is one generated shape.

A generated shape has no true surface to compare with, so its own final cloud stands in for the data.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from pointdrift.diffusion.optimal import optimal_noise
from pointdrift.diffusion.process import diffuse, reverse_mean, to_clean
from pointdrift.trajectories.denoising import prior_gap, squared_error
from pointdrift.trajectories.diagnose import diagnose, stacked
from pointdrift.trajectories.motion import Array
from pointdrift.trajectories.store import Trajectories
from pointdrift.trajectories.tables import Diagnostics

_MOST_STEPS, _MOST_QUERIES, _PRIOR_DRAWS = 25, 256, 4096


def diagnose_shapes(run: Trajectories, means: Array) -> Diagnostics:
    """`diagnose`, with `excess_error` at up to 25 steps and `prior_gap`.

    The run's notes give the `sampler`, `alpha_bar` at each step, and the `center` and `scale` of its units.
    """
    found, notes = diagnose(run, means), run.notes
    errors, gaps = [], []
    for pair in zip(run.positions, means, strict=True):
        positions, centres = (torch.tensor((x - np.array(notes["center"])) / notes["scale"]) for x in pair)
        errors.append(_excess(positions, centres, notes["sampler"], notes["alpha_bar"]))
        gaps.append(prior_gap(positions[-1], notes["alpha_bar"][0], _PRIOR_DRAWS))
    steps = found.steps.merge(stacked(run.group, errors), how="left")
    return replace(found, steps=steps, summary=found.summary.assign(prior_gap=gaps))


def implied_noise(sampler: str, noisy: Tensor, mean: Tensor, alpha_bar: float, next_bar: float) -> Tensor:
    """The ε that takes `noisy` to `mean`. Either sampler's step is linear in ε, so two trials invert it."""

    def step(noise: Tensor) -> Tensor:
        if sampler == "ddim":
            return diffuse(to_clean(noise, noisy, alpha_bar), noise, next_bar)
        return reverse_mean(noise, noisy, alpha_bar / next_bar, alpha_bar)

    at_zero, at_one = step(torch.zeros_like(noisy)), step(torch.ones_like(noisy))
    return (mean - at_zero) / (at_one - at_zero)


def _excess(positions: Tensor, means: Tensor, sampler: str, alpha_bar: list[float]) -> pd.DataFrame:
    rows = []
    for step in np.unique(np.linspace(0, len(positions) - 2, _MOST_STEPS).round().astype(int)):
        noisy, mean = positions[step, :_MOST_QUERIES], means[step + 1, :_MOST_QUERIES]
        predicted = implied_noise(sampler, noisy, mean, alpha_bar[step], alpha_bar[step + 1])
        best = optimal_noise(positions[-1], noisy, alpha_bar[step])
        rows.append((step, squared_error(predicted, best).mean().item()))
    return pd.DataFrame(rows, columns=["step", "excess_error"])

"""A 2D denoiser's drift over the plane (InJecteD eqs. 10 to 12), beside the optimal denoiser's."""

from collections.abc import Sequence

import pandas as pd
import torch
from torch import Tensor

from pointdrift.diffusion.optimal import log_density, optimal_denoiser, optimal_noise
from pointdrift.diffusion.process import reverse_mean
from pointdrift.diffusion.samplers import NoisePredictor
from pointdrift.diffusion.schedule import Schedule
from pointdrift.trajectories.denoising import squared_error

#: How far along the schedule each field is.
_SHARES = (1, 0.7, 0.4, 0.2, 0.06)
_PIXELS = 61


def drift(denoise: NoisePredictor, schedule: Schedule, points: Tensor, entry: int) -> Tensor:
    """μ - x at that entry of the schedule: eq. 12 for a model, and eq. 10 for the optimal denoiser."""
    alpha, alpha_bar = float(schedule.alpha[entry]), float(schedule.alpha_bar[entry])
    return reverse_mean(denoise(points, int(schedule.times[entry])), points, alpha, alpha_bar) - points


def grid(ticks: Tensor) -> Tensor:
    """The (n², 2) points of a square grid; y varies fastest."""
    return torch.cartesian_prod(ticks, ticks)


def field_table(
    denoisers: Sequence[NoisePredictor],
    schedule: Schedule,
    train: Tensor,
    extent: float,
    analytic: NoisePredictor | None = None,
) -> pd.DataFrame:
    """A row for each `t` and grid point `x`, `y`.

    `forward_*` is the drift of `analytic`, by default the optimal denoiser, and `backward_*` the first
    denoiser's. `excess_error` is the mean over the denoisers, and `log_density` is that of the noised data.
    """
    points, frames = grid(torch.linspace(-extent, extent, _PIXELS)), []
    drifting = {"forward": analytic or optimal_denoiser(train, schedule), "backward": denoisers[0]}
    for entry in dict.fromkeys(max(1, round(share * schedule.steps)) for share in _SHARES):
        t, alpha_bar = int(schedule.times[entry]), float(schedule.alpha_bar[entry])
        best = optimal_noise(train, points, alpha_bar)
        errors = torch.stack([squared_error(denoise(points, t), best) for denoise in denoisers])
        columns = {"x": points[:, 0], "y": points[:, 1], "excess_error": errors.mean(0)}
        columns["log_density"] = log_density(train, points, alpha_bar)
        for name, denoise in drifting.items():
            columns[f"{name}_dx"], columns[f"{name}_dy"] = drift(denoise, schedule, points, entry).T
        frames.append(pd.DataFrame({"t": t, **{name: values.numpy() for name, values in columns.items()}}))
    return pd.concat(frames, ignore_index=True)

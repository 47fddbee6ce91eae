"""The noised data, and the analytic drift and the alignment curve as the paper prints them."""

import numpy as np
import pandas as pd
import torch
from scipy.interpolate import RegularGridInterpolator
from torch import Tensor

from pointdrift.diffusion.process import diffuse, implied_noise
from pointdrift.diffusion.samplers import NoisePredictor
from pointdrift.diffusion.schedule import Schedule, linear
from pointdrift.models.mlp_config import STEPS
from pointdrift.trajectories.fields import drift, grid
from pointdrift.trajectories.motion import Array, alignment


def published_denoiser(train: Tensor, schedule: Schedule) -> NoisePredictor:
    """Eq. 11 as printed: the optimal denoiser, but with the distances in its weights left unsquared."""

    def denoise(noisy: Tensor, t: int) -> Tensor:
        data, alpha_bar = train.double(), float(schedule.alpha_bar[t])
        weights = (torch.cdist(noisy.double(), alpha_bar**0.5 * data) / (-2 * (1 - alpha_bar))).softmax(1)
        return implied_noise(weights @ data, noisy, alpha_bar).to(noisy.dtype)

    return denoise


def forward_table(train: Tensor, schedule: Schedule) -> pd.DataFrame:
    """Eq. 2 at every tenth `t`, on about a thousand points `x`, `y`, each of which keeps its ε."""
    clean = train.repeat(max(1, 1000 // len(train)), 1)
    noise = torch.randn(clean.shape, generator=torch.Generator().manual_seed(0))
    frames = {t: diffuse(clean, noise, float(schedule.alpha_bar[t])).numpy() for t in range(0, STEPS + 1, 10)}
    return pd.concat(pd.DataFrame({"t": t, "x": x[:, 0], "y": x[:, 1]}) for t, x in frames.items())


class PublishedAlignment:
    """The curve that the paper prints as eq. 13, which never consults the model.

    It takes the analytic drift with unsquared distances, always on the 0.95 schedule, interpolates it on a
    coarse grid, and runs time backwards: the state after k steps meets the field of t = k.
    """

    def __init__(self, train: Tensor) -> None:
        schedule, ticks = linear(STEPS, 1 - 0.9999, 1 - 0.95), torch.arange(-2, 2, 0.15, dtype=torch.float64)
        analytic, points = published_denoiser(train, schedule), grid(ticks)
        self.fields = [
            RegularGridInterpolator(
                (ticks.numpy(), ticks.numpy()),
                drift(analytic, schedule, points, step).reshape(len(ticks), len(ticks), 2).numpy(),
                bounds_error=False,
                fill_value=0,
            )
            for step in range(1, STEPS)
        ]

    def __call__(self, positions: Array) -> Array:
        """A value for each move. Step 0 has none, since the authors do not keep the starting noise."""
        vectors = np.stack([field(state) for field, state in zip(self.fields, positions[1:-1], strict=True)])
        return np.concatenate([[np.nan], alignment(vectors, positions[1:])])

"""A denoiser and its schedule against the best that the data allows, in any dimension.

Errors are mean squares per coordinate, in units of ε, so that predicting nothing scores 1.
"""

import math
from collections.abc import Sequence

import pandas as pd
import torch
from torch import Tensor

from pointdrift.diffusion.optimal import log_density, optimal_noise
from pointdrift.diffusion.process import diffuse
from pointdrift.diffusion.samplers import NoisePredictor
from pointdrift.diffusion.schedule import Schedule


def squared_error(a: Tensor, b: Tensor) -> Tensor:
    """A value for each point."""
    return (a - b).square().mean(dim=-1)


def errors_by_time(
    denoisers: Sequence[NoisePredictor],
    schedule: Schedule,
    train: Tensor,
    held_out: Tensor | None,
    draws: int = 512,
) -> list[pd.DataFrame]:
    """A table for each denoiser, with a row for each `t`, all on the same noised points.

    `noise_error` is ‖ε_θ - ε‖² on `train` and `held_out_error` on `held_out`. `optimal_error` is what the
    optimal denoiser ε* of `train` gets, and `excess_error` is ‖ε_θ - ε*‖², which in the mean is the rest.
    """
    generator = torch.Generator().manual_seed(0)
    rows: list[list[dict[str, float]]] = [[] for _ in denoisers]
    for t, alpha_bar in zip(schedule.times[1:].tolist(), schedule.alpha_bar[1:].tolist(), strict=True):
        seen, seen_noise = _noised(train, alpha_bar, draws, generator)
        unseen, unseen_noise = _noised(train if held_out is None else held_out, alpha_bar, draws, generator)
        best = optimal_noise(train, seen, alpha_bar)
        for table, denoise in zip(rows, denoisers, strict=True):
            predicted = denoise(seen, t)
            pairs = {
                "noise_error": (predicted, seen_noise),
                "held_out_error": (denoise(unseen, t), unseen_noise),
                "optimal_error": (best, seen_noise),
                "excess_error": (predicted, best),
            }
            table.append(
                {"t": t} | {name: squared_error(*pair).mean().item() for name, pair in pairs.items()}
            )
    return [pd.DataFrame(table).drop(columns=["held_out_error"] * (held_out is None)) for table in rows]


def prior_gap(data: Tensor, alpha_bar: float, draws: int = 16_384) -> float:
    """KL(q(x_T) ‖ N(0, I)) in nats: how far the last noised distribution is from where sampling starts.

    It is a mean of log q / N over draws from q, with an error of about √(2 KL / draws).
    """
    noisy = _noised(data.double(), alpha_bar, draws, torch.Generator().manual_seed(0))[0]
    gaussian = -(noisy.square() + math.log(2 * math.pi)).sum(dim=1) / 2
    return max(0.0, (log_density(data, noisy, alpha_bar) - gaussian).mean().item())


def _noised(data: Tensor, alpha_bar: float, draws: int, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    clean = data[torch.randint(len(data), (draws,), generator=generator)]
    noise = torch.randn(clean.shape, generator=generator, dtype=data.dtype)
    return diffuse(clean, noise, alpha_bar), noise

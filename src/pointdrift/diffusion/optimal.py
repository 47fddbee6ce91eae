"""The best possible denoiser of a finite set of points, in closed form, in any dimension.

Noising the set gives a mixture of Gaussians, q(x_t) = mean_i N(x_t; √ᾱ x_i, (1 - ᾱ) I).
"""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from pointdrift.diffusion.samplers import Denoiser
from pointdrift.diffusion.schedule import Schedule

#: Pairs of points held at once, which bounds the memory.
_PAIRS = 2**18


def optimal_noise(data: Tensor, noisy: Tensor, alpha_bar: float, *, squared: bool = True) -> Tensor:
    """E[ε | x_t], for `data` (n, D) and `noisy` (m, D).

    InJecteD's eq. 11 leaves the distance in the weights unsquared, which `squared=False` repeats.
    """
    data = data.double()
    clean = torch.cat([part.softmax(dim=1) @ data for part in _exponents(data, noisy, alpha_bar, squared)])
    return ((noisy - alpha_bar**0.5 * clean) / (1 - alpha_bar) ** 0.5).to(noisy.dtype)


def optimal_denoiser(data: Tensor, schedule: Schedule, *, squared: bool = True) -> Denoiser:
    alpha_bar = dict(zip(schedule.times.tolist(), schedule.alpha_bar.tolist(), strict=True))
    return lambda noisy, t: optimal_noise(data, noisy, alpha_bar[t], squared=squared)


def log_density(data: Tensor, noisy: Tensor, alpha_bar: float) -> Tensor:
    """log q(x_t) at each of `noisy`, as float64."""
    count, dimensions = data.shape
    total = torch.cat([part.logsumexp(dim=1) for part in _exponents(data.double(), noisy, alpha_bar, True)])
    return total - math.log(count) - dimensions / 2 * math.log(2 * math.pi * (1 - alpha_bar))


def _exponents(data: Tensor, noisy: Tensor, alpha_bar: float, squared: bool) -> Iterator[Tensor]:
    """-‖x_t - √ᾱ x_i‖² / 2(1 - ᾱ), some rows at a time. At low noise this needs float64."""
    for part in noisy.double().split(max(1, _PAIRS // len(data))):
        distance = torch.cdist(part, alpha_bar**0.5 * data)
        yield (distance.square_() if squared else distance).div_(-2 * (1 - alpha_bar))

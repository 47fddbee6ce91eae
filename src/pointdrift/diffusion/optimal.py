"""The best possible denoiser of a finite set of points, in closed form, in any dimension.

Noising the set gives a mixture of Gaussians, q(x_t) = mean_i N(x_t; √ᾱ x_i, (1 - ᾱ) I).
"""

import math

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

from pointdrift.diffusion.process import implied_noise
from pointdrift.diffusion.samplers import NoisePredictor
from pointdrift.diffusion.schedule import Schedule

#: Pairs of points held at once, which bounds the memory.
_PAIRS = 2**18


def expected_clean(clouds: Tensor, noisy: Tensor, alpha_bar: Tensor | float) -> Tensor:
    """E[x_0 | x_t], (B, N, D), if x_0 is one of the points of `clouds`, (B, M, D).

    The weights are a softmax of -‖x_t - √ᾱ x_i‖² / 2(1 - ᾱ). As attention, it never holds all N × M of them.
    """
    centres = alpha_bar**0.5 * clouds
    queries = pad(noisy, (0, 1), value=1) / (1 - alpha_bar)
    keys = torch.cat([centres, -0.5 * centres.square().sum(-1, keepdim=True)], -1)
    values = pad(clouds, (0, 1))
    mean = scaled_dot_product_attention(queries[:, None], keys[:, None], values[:, None], scale=1)
    return mean[:, 0, :, :-1]


def optimal_noise(data: Tensor, noisy: Tensor, alpha_bar: float) -> Tensor:
    """E[ε | x_t], for `data` (n, D) and `noisy` (m, D). At low noise this needs float64."""
    clean = expected_clean(data.double()[None], noisy.double()[None], alpha_bar)[0]
    return implied_noise(clean, noisy, alpha_bar).to(noisy.dtype)


def optimal_denoiser(data: Tensor, schedule: Schedule) -> NoisePredictor:
    alpha_bar = dict(zip(schedule.times.tolist(), schedule.alpha_bar.tolist(), strict=True))
    return lambda noisy, t: optimal_noise(data, noisy, alpha_bar[t])


def log_density(data: Tensor, noisy: Tensor, alpha_bar: float) -> Tensor:
    """log q(x_t) at each of `noisy`, as float64."""
    count, dimensions = data.shape
    parts, centres = noisy.double().split(max(1, _PAIRS // count)), alpha_bar**0.5 * data.double()
    exponents = (torch.cdist(part, centres).square_().div_(-2 * (1 - alpha_bar)) for part in parts)
    total = torch.cat([part.logsumexp(dim=1) for part in exponents])
    return total - math.log(count) - dimensions / 2 * math.log(2 * math.pi * (1 - alpha_bar))

"""Priors over shape latents: what they share, and the standard Gaussian."""

import math

import torch
from torch import Tensor, nn


def gaussian_log_density(x: Tensor) -> Tensor:
    return -0.5 * (x.square() + math.log(2 * math.pi)).sum(-1)


class Prior(nn.Module):
    """A map from standard normal draws, (B, L), to latents."""

    #: The steps of the ODE solver behind `log_density`, if it has one.
    ode_steps = 0

    def path(self, noise: Tensor) -> Tensor:
        """The states on the way, (steps, B, L); the last is the latent."""
        raise NotImplementedError

    def log_density(self, latent: Tensor, random: torch.Generator) -> tuple[Tensor, Tensor | float]:
        """log p(z) for the KL term, and a penalty. A prior that is fitted later counts as N(0, I)."""
        return gaussian_log_density(latent), 0

    def refine(self) -> dict[str, float]:
        """Check the solver on the latest batch, and return values for the training curves."""
        return {}


class GaussianPrior(Prior):
    def __init__(self, latent: int) -> None:
        super().__init__()

    def path(self, noise: Tensor) -> Tensor:
        return noise[None]

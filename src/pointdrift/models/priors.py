"""Priors over shape latents: a standard Gaussian, and the continuous normalising flow of section 3.3."""

import math

import torch
from torch import Tensor, nn
from torchdiffeq import odeint, odeint_adjoint

from pointdrift.models.layers import zeroed


def gaussian_log_density(x: Tensor) -> Tensor:
    return -0.5 * (x.square() + math.log(2 * math.pi)).sum(-1)


class Prior(nn.Module):
    """A map from standard normal draws, (B, L), to latents."""

    def path(self, noise: Tensor) -> Tensor:
        """The states on the way, (steps, B, L); the last is the latent."""
        raise NotImplementedError

    def log_density(self, latent: Tensor) -> Tensor:
        raise NotImplementedError


class GaussianPrior(Prior):
    def __init__(self, latent: int) -> None:
        super().__init__()

    def path(self, noise: Tensor) -> Tensor:
        return noise[None]

    def log_density(self, latent: Tensor) -> Tensor:
        return gaussian_log_density(latent)


class Field(nn.Module):
    """f(w, t) of eq. 10: two tanh layers, gated and shifted by time. Bounded, so the solver cannot stall."""

    def __init__(self, latent: int, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(latent, width), nn.Linear(width, width)
        self.last = zeroed(nn.Linear(width, latent))
        self.timing = nn.Parameter(torch.zeros(2, 2, width))  # layer, gate or shift, unit

    def forward(self, time: Tensor, state: Tensor) -> Tensor:
        """The rate of a state (B, L + 1): the velocity, then the trace of its Jacobian.

        With two hidden layers of slopes d₁ and d₂, the trace is d₂ᵀ (W₂ ∘ (W₁W₃)ᵀ) d₁. That is exact, and
        cheaper than Hutchinson's estimate.
        """
        hidden, slopes = state[:, :-1], []
        for layer, (gate, shift) in zip((self.first, self.second), time * self.timing, strict=True):
            gate = 1 + gate
            hidden = torch.addcmul(shift, layer(hidden), gate).tanh()
            slopes.append(gate * (1 - hidden.square()))
        loop = self.second.weight * (self.first.weight @ self.last.weight).T
        trace = (slopes[1] @ loop * slopes[0]).sum(-1, keepdim=True)
        return torch.cat([self.last(hidden), trace], -1)


class CNFPrior(Prior):
    """z = shift + scale · w(1), where dw/dt = f(w, t) and w(0) is standard normal (eqs. 10 and 11).

    The solver is always adaptive: given fixed steps, training learns to inflate the density between them.
    The `adjoint` method saves memory and costs time.
    """

    def __init__(self, latent: int, width: int, tolerance: float, adjoint: bool) -> None:
        super().__init__()
        self.field, self.tolerance, self.adjoint = Field(latent, width), tolerance, adjoint
        self.shift, self.log_scale = nn.Parameter(torch.zeros(latent)), nn.Parameter(torch.zeros(latent))

    def path(self, noise: Tensor) -> Tensor:
        times = torch.linspace(0, 1, 17).to(noise)
        states = odeint(self.field, nn.functional.pad(noise, (0, 1)), times, rtol=1e-5, atol=1e-5)[..., :-1]
        return times[:, None, None] * self.shift + (times[:, None, None] * self.log_scale).exp() * states

    def invert(self, latent: Tensor) -> tuple[Tensor, Tensor]:
        """The draw that leads to each latent, and the log-determinant of this map."""
        start = nn.functional.pad((latent - self.shift) / self.log_scale.exp(), (0, 1))
        solve = odeint_adjoint if self.adjoint else odeint
        options = {"first_step": 0.5, "max_num_steps": 1000}
        times = start.new_tensor([1, 0])
        end = solve(self.field, start, times, rtol=self.tolerance, atol=self.tolerance, options=options)[-1]
        return end[:, :-1], end[:, -1] - self.log_scale.sum()

    def log_density(self, latent: Tensor) -> Tensor:
        noise, log_determinant = self.invert(latent)
        return gaussian_log_density(noise) + log_determinant

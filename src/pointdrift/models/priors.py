"""Priors over shape latents: a standard Gaussian, and the continuous normalising flow of section 3.3."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torchdiffeq import odeint

from pointdrift.models.layers import zeroed

#: d₁ and d₂: the derivatives of a field's two hidden layers.
Slopes = tuple[Tensor, Tensor]


def gaussian_log_density(x: Tensor) -> Tensor:
    return -0.5 * (x.square() + math.log(2 * math.pi)).sum(-1)


class Prior(nn.Module):
    """A map from standard normal draws, (B, L), to latents."""

    def path(self, noise: Tensor) -> Tensor:
        """The states on the way, (steps, B, L); the last is the latent."""
        raise NotImplementedError


class GaussianPrior(Prior):
    def __init__(self, latent: int) -> None:
        super().__init__()

    def path(self, noise: Tensor) -> Tensor:
        return noise[None]


class Field(nn.Module):
    """f(w, t) of eq. 10: two tanh layers, gated and shifted by time. Bounded, so the solver cannot stall."""

    def __init__(self, latent: int, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(latent, width), nn.Linear(width, width)
        self.last = zeroed(nn.Linear(width, latent))
        self.timing = nn.Parameter(torch.zeros(2, 2, width))  # layer, gate or shift, unit

    def modulation(self, times: Tensor) -> tuple[Tensor, ...]:
        """The first layer's gate and shift, then the second's, at times (T,): (T, 1, width) each."""
        gate1, shift1, gate2, shift2 = times[:, None, None] * self.timing.flatten(0, 1)[:, None, None]
        return 1 + gate1, shift1, 1 + gate2, shift2

    def forward(self, state: Tensor, modulation: Sequence[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """The velocity at states (B, L), and both hidden layers, given one time's `modulation`."""
        gate1, shift1, gate2, shift2 = modulation
        first = torch.addcmul(shift1, self.first(state), gate1).tanh()
        second = torch.addcmul(shift2, self.second(first), gate2).tanh()
        return self.last(second), first, second

    def trace(self, slopes: Slopes) -> Tensor:
        """The trace of the Jacobian W₃ diag(d₂) W₂ diag(d₁) W₁, which is d₂ᵀ (W₂ ∘ (W₁W₃)ᵀ) d₁.

        That is exact, and cheaper than Hutchinson's estimate.
        """
        loop = self.second.weight * (self.first.weight @ self.last.weight).T
        return (slopes[1] @ loop * slopes[0]).sum(-1)

    def stiffness(self, slopes: Slopes, probe: Tensor) -> Tensor:
        """|Jv|². Over standard normal probes v, its mean is the Jacobian's squared Frobenius norm."""
        pushed = (probe @ self.first.weight.T * slopes[0]) @ self.second.weight.T * slopes[1]
        return (pushed @ self.last.weight.T).square().sum(-1)


class Solve(NamedTuple):
    """A batch of latents, followed back through the flow."""

    noise: Tensor
    log_density: Tensor
    #: At each evaluation of the field on the way, (evaluations, B, width).
    slopes: Slopes


class CNFPrior(Prior):
    """z = shift + scale · w(1), where dw/dt = f(w, t) and w(0) is standard normal (eqs. 10 and 11)."""

    def __init__(self, latent: int, width: int) -> None:
        super().__init__()
        self.field = Field(latent, width)
        self.shift, self.log_scale = nn.Parameter(torch.zeros(latent)), nn.Parameter(torch.zeros(latent))

    def path(self, noise: Tensor) -> Tensor:
        def velocity(time: Tensor, state: Tensor) -> Tensor:
            return self.field(state, [part[0] for part in self.field.modulation(time[None])])[0]

        times = torch.linspace(0, 1, 17).to(noise)
        states = odeint(velocity, noise, times, rtol=1e-5, atol=1e-5)
        return times[:, None, None] * self.shift + (times[:, None, None] * self.log_scale).exp() * states

    def invert(self, latent: Tensor, steps: int) -> Solve:
        """Eq. 11 by `steps` classical Runge-Kutta steps. With no choice to make, a GPU never waits."""
        state, size = (latent - self.shift) / self.log_scale.exp(), -1 / steps
        # A step evaluates the field at its start, twice at its middle, and at its end.
        index = torch.arange(4 * steps, dtype=latent.dtype, device=latent.device)
        modulation = self.field.modulation(1 + size * (index // 4 + (index % 4 + 1) // 2 / 2))
        stages, hidden = zip(*modulation, strict=True), []
        for _ in range(steps):
            point = start = state
            for weight, advance in ((1 / 6, 0.5), (1 / 3, 0.5), (1 / 3, 1), (1 / 6, 0)):
                velocity, *layers = self.field(point, next(stages))
                hidden.append(layers)
                state = state.add(velocity, alpha=size * weight)
                point = start.add(velocity, alpha=size * advance)
        # The state does not depend on the traces, so they are all taken at once.
        first, second = map(torch.stack, zip(*hidden, strict=True))
        slopes = modulation[0] * (1 - first.square()), modulation[2] * (1 - second.square())
        a, b, c, d = self.field.trace(slopes).unflatten(0, (steps, 4)).sum(0)
        log_determinant = size / 6 * (a + 2 * (b + c) + d) - self.log_scale.sum()
        return Solve(state, gaussian_log_density(state) + log_determinant, slopes)

"""The continuous normalising flow of Diff-PCG (section 3.3), with its likelihood kept true.

Gradient descent finds any error of the ODE solver that raises the density, and then grows it: the KL term
falls below zero while the prior drifts away from the latents. Two things stop that. A penalty on the field's
Jacobian (Finlay et al., 2020) makes stiffness cost more than it can gain, and a regular check against a finer
solve adds steps as soon as the solver's error shows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torchdiffeq import odeint

from pointdrift.models.layers import zeroed
from pointdrift.models.priors import Prior, gaussian_log_density

#: The mean absolute error of a latent's log density that is allowed, in nats.
TOLERANCE = 0.1
FEWEST_STEPS, MOST_STEPS = 2, 32


class Evaluations(NamedTuple):
    """Where a field was evaluated, its gain there, and its hidden layers' slopes d₁ and d₂: (T, B, ·)."""

    states: Tensor
    gains: Tensor
    first_slopes: Tensor
    second_slopes: Tensor


class Field(nn.Module):
    """f(w, t) = W₃h + (g · h) w of eq. 10, where h comes from two tanh layers, gated and shifted by time.

    The gain g · h shrinks all axes at once, which lets the flow form tight clusters of near-identical shapes.
    Without `gain`, g stays zero. As h is bounded, the solver cannot stall.
    """

    def __init__(self, latent: int, width: int, gain: bool) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(latent, width), nn.Linear(width, width)
        self.last = zeroed(nn.Linear(width, latent))
        self.timing = nn.Parameter(torch.zeros(2, 2, width))  # layer, gate or shift, unit
        zeros = torch.zeros(width, 1)
        self.gain = nn.Parameter(zeros) if gain else nn.Buffer(zeros, persistent=False)

    def modulation(self, times: Tensor) -> tuple[Tensor, ...]:
        """The first layer's gate and shift, then the second's, at times (T,): (T, 1, width) each."""
        gate1, shift1, gate2, shift2 = times[:, None, None] * self.timing.flatten(0, 1)[:, None, None]
        return 1 + gate1, shift1, 1 + gate2, shift2

    def forward(self, state: Tensor, modulation: Sequence[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """The velocity at states (B, L), and both hidden layers, given one time's `modulation`."""
        gate1, shift1, gate2, shift2 = modulation
        first = torch.addcmul(shift1, self.first(state), gate1).tanh()
        second = torch.addcmul(shift2, self.second(first), gate2).tanh()
        return torch.addcmul(self.last(second), second @ self.gain, state), first, second

    def trace(self, at: Evaluations) -> Tensor:
        """The Jacobian's trace, (T, B). It is exact, and cheaper than Hutchinson's estimate.

        W₃h adds d₂ᵀ (W₂ ∘ (W₁W₃)ᵀ) d₁. The other term adds the gain on each axis, and its slope along w.
        """
        loop = self.second.weight * (self.first.weight @ self.last.weight).T
        radial = at.gains * at.states.shape[-1] + self._pushed(at, at.states) @ self.gain
        return (at.second_slopes @ loop * at.first_slopes).sum(-1) + radial[..., 0]

    def stiffness(self, at: Evaluations, probe: Tensor) -> Tensor:
        """|Jv|². Over standard normal probes v, its mean is the Jacobian's squared Frobenius norm."""
        pushed = self._pushed(at, probe)
        product = pushed @ self.last.weight.T + pushed @ self.gain * at.states + at.gains * probe
        return product.square().sum(-1)

    def _pushed(self, at: Evaluations, direction: Tensor) -> Tensor:
        """The derivative of h along a direction."""
        return (direction @ self.first.weight.T * at.first_slopes) @ self.second.weight.T * at.second_slopes


class Solve(NamedTuple):
    """A batch of latents, followed back through the flow."""

    noise: Tensor
    log_density: Tensor
    evaluations: Evaluations


class CNFPrior(Prior):
    """z = shift + scale · w(1), where dw/dt = f(w, t) and w(0) is standard normal (eqs. 10 and 11)."""

    ode_steps = FEWEST_STEPS

    def __init__(self, latent: int, width: int, gain: bool = False) -> None:
        super().__init__()
        self.field = Field(latent, width, gain)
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
                hidden.append((point, *layers))
                state = state.add(velocity, alpha=size * weight)
                point = start.add(velocity, alpha=size * advance)
        # The state does not depend on the traces, so they are all taken at once.
        points, first, second = map(torch.stack, zip(*hidden, strict=True))
        slopes = modulation[0] * (1 - first.square()), modulation[2] * (1 - second.square())
        evaluations = Evaluations(points, second @ self.field.gain, *slopes)
        a, b, c, d = self.field.trace(evaluations).unflatten(0, (steps, 4)).sum(0)
        log_determinant = size / 6 * (a + 2 * (b + c) + d) - self.log_scale.sum()
        return Solve(state, gaussian_log_density(state) + log_determinant, evaluations)

    def log_density(self, latent: Tensor, random: torch.Generator) -> tuple[Tensor, Tensor]:
        """Each latent's log density, and the mean squared norm of the field's Jacobian along the paths."""
        self.latest = latent.detach()
        solve = self.invert(latent, self.ode_steps)
        probe = torch.empty_like(latent).normal_(generator=random)
        middles = Evaluations(*(part[1::4] for part in solve.evaluations))
        return solve.log_density, self.field.stiffness(middles, probe).mean()

    @torch.no_grad()
    def refine(self) -> dict[str, float]:
        """Add steps until the latest batch is within the tolerance of a solve with four times as many.

        Returns the new `ode_steps`, and the `ode_error` that training had before it.
        """
        errors = []
        for steps in range(self.ode_steps, MOST_STEPS + 1):
            used, finer = (self.invert(self.latest, count).log_density for count in (steps, 4 * steps))
            errors.append((used - finer).abs().mean().item())
            if errors[-1] <= TOLERANCE:
                self.ode_steps = steps
                return {"ode_steps": steps, "ode_error": errors[0]}
        raise FloatingPointError(f"the CNF's log density is {errors[-1]:.2g} off with {MOST_STEPS} ODE steps")

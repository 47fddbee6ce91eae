"""The CNF's likelihood during training, kept true.

Gradient descent finds any error of the ODE solver that raises the density, and then grows it: the KL term
falls below zero while the prior drifts away from the latents. Two things stop that. A penalty on the field's
Jacobian (Finlay et al., 2020) makes stiffness cost more than it can gain, and a regular check against a finer
solve adds steps as soon as the solver's error shows.
"""

import torch
from torch import Tensor

from pointdrift.models.priors import CNFPrior, Evaluations

#: The mean absolute error of a latent's log density that is allowed, in nats.
TOLERANCE = 0.1
FEWEST_STEPS, MOST_STEPS = 2, 32


class Likelihood:
    """log p(z) under a CNF, by as few Runge-Kutta `steps` as keep it within the tolerance."""

    def __init__(self, prior: CNFPrior) -> None:
        self.prior, self.steps = prior, FEWEST_STEPS

    def __call__(self, latent: Tensor, random: torch.Generator) -> tuple[Tensor, Tensor]:
        """Each latent's log density, and the mean squared norm of the field's Jacobian along the paths."""
        self.latest = latent.detach()
        solve = self.prior.invert(latent, self.steps)
        probe = torch.empty_like(latent).normal_(generator=random)
        middles = Evaluations(*(part[1::4] for part in solve.evaluations))
        return solve.log_density, self.prior.field.stiffness(middles, probe).mean()

    @torch.no_grad()
    def refine(self) -> dict[str, float]:
        """Add steps until the latest batch is within the tolerance of a solve with four times as many.

        Returns the new `ode_steps`, and the `ode_error` that training had before it.
        """
        errors = []
        for steps in range(self.steps, MOST_STEPS + 1):
            used, finer = (self.prior.invert(self.latest, count).log_density for count in (steps, 4 * steps))
            errors.append((used - finer).abs().mean().item())
            if errors[-1] <= TOLERANCE:
                self.steps = steps
                return {"ode_steps": steps, "ode_error": errors[0]}
        raise FloatingPointError(f"the CNF's log density is {errors[-1]:.2g} off with {MOST_STEPS} ODE steps")

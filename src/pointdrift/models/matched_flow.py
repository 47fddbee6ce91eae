"""The `tuned` prior: a continuous flow fitted afterwards by flow matching (Lipman et al., 2023)."""

import torch
from torch import Tensor, nn
from torchdiffeq import odeint

from pointdrift.models.layers import FourierFeatures, Residual, zeroed
from pointdrift.models.priors import Prior


class MatchedFlow(Prior):
    """z = shift + w(1) · axes, where w(0) is standard normal and w moves at the learned velocity.

    w lives on the latents' principal axes, along which they have the standard deviations `spread`.
    """

    shift: Tensor
    axes: Tensor
    spread: Tensor

    def __init__(self, latent: int, width: int, depth: int) -> None:
        super().__init__()
        self.register_buffer("shift", torch.zeros(latent))
        self.register_buffer("axes", torch.eye(latent))
        self.register_buffer("spread", torch.ones(latent))
        self.fourier = FourierFeatures(1, 8, 30)
        self.first = nn.Linear(latent + self.fourier.width, width)
        self.blocks = nn.Sequential(*(Residual(width) for _ in range(depth)))
        self.last = zeroed(nn.Linear(width, 2 * latent))

    def align(self, latents: Tensor) -> Tensor:
        """Take the frame from these latents, (S, L), and return them in it."""
        self.shift.copy_(latents.mean(0))
        centred = (latents - self.shift).double()
        variances, directions = torch.linalg.eigh(centred.T @ centred / len(centred))
        scale = variances.mean().sqrt().clamp_min(1e-6)
        self.axes.copy_(scale * directions.T)
        self.spread.copy_(variances.clamp_min(0).sqrt() / scale + 1e-3)
        return (centred @ directions / scale).float()

    def velocity(self, time: Tensor, state: Tensor) -> Tensor:
        """The velocity that would suit Gaussian latents of this spread, plus the network's correction.

        The correction has a gain for each axis, so that noise need not pass through the hidden layers.
        """
        time = time.expand(len(state), 1)
        deviation = ((time * self.spread) ** 2 + (1 - time) ** 2).sqrt()
        whitened, weight = state / deviation, self.spread / deviation
        hidden = self.first(torch.cat([whitened * (time * weight), self.fourier(time)], -1))
        offset, gain = self.last(self.blocks(hidden)).float().chunk(2, -1)
        return (time * self.spread**2 - (1 - time)) / deviation * whitened + weight * (
            offset + gain * whitened
        )

    def path(self, noise: Tensor) -> Tensor:
        times = 1 - torch.linspace(1, 0, 33).to(noise) ** 2  # Detail is settled late.
        return self.shift + odeint(self.velocity, noise, times, method="midpoint") @ self.axes

"""The `tuned` prior: a continuous flow fitted afterwards by flow matching (Lipman et al., 2023)."""

import torch
from torch import Tensor, nn
from torchdiffeq import odeint

from pointdrift.models.layers import Waves, mlp, zeroed
from pointdrift.models.priors import Prior


class MatchedFlow(Prior):
    """z = shift + scale · w(1), where w(0) is standard normal and w moves at the learned velocity."""

    shift: Tensor
    scale: Tensor

    def __init__(self, latent: int, width: int, depth: int) -> None:
        super().__init__()
        self.register_buffer("shift", torch.zeros(latent))
        self.register_buffer("scale", torch.ones(()))
        self.waves = Waves(1, 8, 30)
        self.first = nn.Linear(latent + self.waves.width, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), mlp([width, width]), zeroed(nn.Linear(width, width)))
            for _ in range(depth)
        )
        self.last = zeroed(nn.Linear(width, latent))

    def velocity(self, time: Tensor, state: Tensor) -> Tensor:
        """The velocity that would suit standard normal latents, plus the network's correction."""
        time = time.expand(len(state), 1)
        variance = time**2 + (1 - time) ** 2
        hidden = self.first(torch.cat([state / variance.sqrt(), self.waves(time)], -1))
        for block in self.blocks:
            hidden = hidden + block(hidden)
        return (2 * time - 1) / variance * state + self.last(hidden)

    def path(self, noise: Tensor) -> Tensor:
        times = torch.linspace(0, 1, 33).to(noise)
        return self.shift + self.scale * odeint(self.velocity, noise, times, method="midpoint")

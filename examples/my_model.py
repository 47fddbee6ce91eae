"""A denoiser of your own. `own_denoiser.py` trains it, and the settings name it as my_model.py:Net."""

import torch
from torch import Tensor, nn


class Net(nn.Module):
    """Each point sees itself, the timestep, and the mean of all the points' features."""

    def __init__(self, dimensions: int = 3, width: int = 96) -> None:
        super().__init__()
        self.time = nn.Sequential(nn.Linear(8, width), nn.SiLU())
        self.first = nn.Linear(7 * dimensions, width)
        self.pooled = nn.ModuleList(nn.Linear(width, 2 * width) for _ in range(3))
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(3))
        self.last = nn.Linear(width, dimensions)

    def forward(self, x: Tensor, t: Tensor) -> Tensor:
        """Points (B, N, D) and timesteps (B,) to the predicted noise, (B, N, D)."""
        angles = torch.cat([2 * x, 4 * x, 8 * x], -1)
        hidden = self.first(torch.cat([x, angles.sin(), angles.cos()], -1))
        time = self.time(torch.cos((t[:, None, None] / 100).sqrt() * torch.arange(1, 17, 2, device=t.device)))
        for pooled, layer in zip(self.pooled, self.layers, strict=True):
            scale, shift = pooled(time + hidden.relu().mean(1, keepdim=True)).chunk(2, -1)
            hidden = hidden + layer(nn.functional.silu(hidden * (1 + scale) + shift))
        return self.last(hidden)

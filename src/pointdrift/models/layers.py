"""Layers that the 3D networks share."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from pointdrift.models.embeddings import Embedding


def mlp(widths: Sequence[int], *, plain_end: bool = False) -> nn.Sequential:
    """Linear layers through `widths`, each followed by SiLU but for the last when `plain_end`."""
    linears = [nn.Linear(*pair) for pair in pairwise(widths)]
    for linear in linears:
        nn.init.kaiming_normal_(linear.weight, nonlinearity="relu")
    layers = [layer for linear in linears for layer in (linear, nn.SiLU())]
    return nn.Sequential(*(layers[:-1] if plain_end else layers))


def zeroed(layer: nn.Linear) -> nn.Linear:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class Residual(nn.Sequential):
    """x plus a hidden layer's correction, which starts at zero."""

    def __init__(self, width: int) -> None:
        super().__init__(nn.LayerNorm(width), mlp([width, width]), zeroed(nn.Linear(width, width)))

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class FourierFeatures(Embedding):
    """sin(fx), cos(fx) and x on each axis, for `count` frequencies f from 1 to `max_frequency`."""

    def __init__(self, dimensions: int, count: int, max_frequency: float) -> None:
        frequencies = torch.logspace(0, math.log10(max_frequency), count)
        super().__init__(torch.kron(frequencies[None], torch.eye(dimensions)), raw=True)

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):  # Half precision would scramble the phases.
            return super().forward(x)


class Context(nn.Module):
    """What a denoiser is told: times in [0, 1], (B,), and latents, (B, L), to (B, width).

    It has this many residual `blocks`, or two plain layers if that is 0.
    """

    def __init__(self, latent: int, width: int, blocks: int = 0) -> None:
        super().__init__()
        self.fourier = FourierFeatures(1, 8, 30)
        inputs = self.fourier.width + latent
        if blocks:
            residuals = (Residual(width) for _ in range(blocks))
            self.network = nn.Sequential(nn.Linear(inputs, width), *residuals, nn.LayerNorm(width))
        else:
            self.network = mlp([inputs, width, width])

    def forward(self, time: Tensor, latent: Tensor) -> Tensor:
        return self.network(torch.cat([self.fourier(time[:, None]), latent], -1))


class FiLM(nn.Module):
    """A per-point layer that its shape's context scales and shifts: (B, N, in), (B, C) to (B, N, out)."""

    def __init__(self, inputs: int, outputs: int, context: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs, bias=False)
        self.modulation = zeroed(nn.Linear(context, 2 * outputs))

    def forward(self, features: Tensor, context: Tensor) -> Tensor:
        scale, shift = self.modulation(context)[:, None].chunk(2, -1)
        output = nn.functional.silu(torch.addcmul(shift, self.linear(features), 1 + scale))
        return features + output if features.shape == output.shape else output


class Trunk(nn.Module):
    """FiLM layers from each point's features to its 3D prediction."""

    def __init__(self, widths: Sequence[int], context: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(FiLM(*pair, context) for pair in pairwise(widths))
        self.head = zeroed(nn.Linear(widths[-1], 3))

    def forward(self, features: Tensor, context: Tensor) -> Tensor:
        for layer in self.layers:
            features = layer(features, context)
        return self.head(features)

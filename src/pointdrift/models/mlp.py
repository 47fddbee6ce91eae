"""InJecteD's denoiser: a small ReLU network on one embedded point and time (§3.1)."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from pointdrift.diffusion.process import to_noise
from pointdrift.models.embeddings import embedding
from pointdrift.models.mlp_config import STEPS, MlpConfig

HIDDEN = (64, 64, 64, 64)


class Mlp(nn.Module):
    """Each layer is an (inputs + 1, outputs) matrix whose last row is the bias. `seed` fixes every draw."""

    def __init__(self, config: MlpConfig, seed: int) -> None:
        super().__init__()
        generator = torch.Generator().manual_seed(seed)
        self.config, self.schedule = config, config.schedule
        self.point = embedding(config.point, 2, 32, generator)
        self.time = embedding(config.time, 1, 16, generator)
        self.widths = (self.point.width + self.time.width, *HIDDEN, 2)
        # U(-1/√inputs, 1/√inputs), as nn.Linear starts.
        self.layers = nn.ParameterList(
            torch.empty(inputs + 1, outputs).uniform_(-1, 1, generator=generator) / inputs**0.5
            for inputs, outputs in pairwise(self.widths)
        )

    def features(self, x: Tensor, t: Tensor) -> Tensor:
        """The first layer's input, for points (n, 2) and integer times (n,) from 1 to T.

        The embedded time is (t - 1) / T - 0.5, since the authors count from 0.
        """
        every_time = self.time(torch.arange(STEPS)[:, None] / STEPS - 0.5)
        return torch.cat([*self.point.parts(x), every_time.index_select(0, t - 1)], dim=1)

    def forward(self, x: Tensor, t: Tensor) -> Tensor:
        *hidden, last = self.layers
        value = self.features(x, t)
        for layer in hidden:
            value = torch.addmm(layer[-1], value, layer[:-1]).relu_()
        return torch.addmm(last[-1], value, last[:-1])

    @torch.no_grad()
    def denoise(self, x: Tensor, t: int) -> Tensor:
        """The predicted ε: a `NoisePredictor`."""
        output = self(x, torch.full((len(x),), t))
        return to_noise(self.config.target, output, x, float(self.schedule.alpha_bar[t]))

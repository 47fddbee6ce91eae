"""A token encoder without places, and a neural denoiser that attends to tokens.

No recipe trains them. They are the baselines of `tuned`'s ablation, and stored models name them.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pointdrift.models.layers import Context, Modulated, Waves, mlp, zeroed


class TokenEncoder(nn.Module):
    """Clouds, (B, N, 3), to the mean and raw log-variance of q(z | X), (B, 2 · latent).

    Each token learns which points to average.
    """

    def __init__(self, latent: int, tokens: int, waves: int, width: int) -> None:
        super().__init__()
        self.waves = Waves(3, waves, 6)
        self.points = mlp([self.waves.width, width, width])
        self.claims = nn.Linear(width, tokens, bias=False)
        self.identities = nn.Parameter(0.3 * torch.randn(tokens, width))
        self.part = nn.Linear(width + 3, width)
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * latent // tokens))

    def forward(self, points: Tensor) -> Tensor:
        features = self.points(self.waves(points))
        parts = self.claims(features).mT.softmax(-1) @ torch.cat([features, points.to(features.dtype)], -1)
        return self.head(self.part(parts) + self.identities).unflatten(-1, (2, -1)).transpose(1, 2).flatten(1)


class Attend(nn.Module):
    """Points, (B, N, width), look at their shape's tokens, (B, M, token width).

    There are far fewer tokens than points, so the tokens carry every projection.
    """

    def __init__(self, width: int, token_width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.keys_and_values = nn.Linear(token_width, 2 * heads * width)

    def forward(self, features: Tensor, tokens: Tensor) -> Tensor:
        both = self.keys_and_values(tokens).unflatten(-1, (2, self.heads, -1))
        keys, values = both.permute(2, 0, 3, 1, 4).flatten(2, 3)
        scores = features @ (keys * keys.shape[-1] ** -0.5).mT
        return torch.baddbmm(features, scores.unflatten(-1, (self.heads, -1)).softmax(-1).flatten(2), values)


class TokenNet(nn.Module):
    """Noisy clouds, (B, N, 3), times, (B,), and latents, (B, L), to a prediction for each point alone.

    The layers numbered in `attending` are followed by a look at the tokens.
    """

    anchors = 0

    def __init__(
        self,
        latent: int,
        tokens: int,
        token_width: int,
        heads: int,
        context: int,
        waves: int,
        highest: float,
        width: int,
        depth: int,
        attending: Sequence[int],
    ) -> None:
        super().__init__()
        self.whole = mlp([latent, 256, token_width], plain_end=True)
        self.part = nn.Linear(latent // tokens, token_width)
        self.identities = nn.Parameter(0.5 * torch.randn(tokens, token_width))
        self.refine = nn.Sequential(
            mlp([token_width, token_width]), zeroed(nn.Linear(token_width, token_width))
        )
        self.context = Context(token_width, context)
        self.waves = Waves(3, waves, highest)
        self.layers = nn.ModuleList(
            Modulated(width if i else self.waves.width, width, context) for i in range(depth)
        )
        self.looks = nn.ModuleDict({str(i): Attend(width, token_width, heads) for i in attending})
        self.head = zeroed(nn.Linear(width, 3))

    def forward(self, points: Tensor, time: Tensor, latent: Tensor) -> Tensor:
        whole = self.whole(latent)
        tokens = self.part(latent.unflatten(1, (len(self.identities), -1))) + self.identities + whole[:, None]
        tokens = nn.functional.layer_norm(tokens + self.refine(tokens), tokens.shape[-1:])
        features, context = self.waves(points), self.context(time, whole)
        for index, layer in enumerate(self.layers):
            features = layer(features, context)
            if str(index) in self.looks:
                features = self.looks[str(index)](features, tokens)
        return self.head(features)

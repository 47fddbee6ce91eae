"""The `tuned` encoder and denoiser. The latent is several small tokens, each for the part near its place."""

import torch
from torch import Tensor, nn

from pointdrift.diffusion.mixture import Mixture
from pointdrift.models.layers import Residual, Waves, mlp, zeroed

#: How far a token first reaches from its place, and the first size of a Gaussian, in normalised units.
_REACH, _SIZE = 0.25, 0.1


class PartEncoder(nn.Module):
    """Clouds, (B, N, 3), to the mean and raw log-variance of q(z | X), (B, 2 · latent).

    Tokens compete for each point. A token reads its points' mean features, their centre and their share.
    """

    def __init__(
        self, latent: int, tokens: int, waves: int, highest: float, features: int, width: int
    ) -> None:
        super().__init__()
        self.places = nn.Parameter(torch.randn(tokens, 3))
        self.waves = Waves(3, waves, highest)
        self.points = mlp([self.waves.width, features])
        self.claims = zeroed(nn.Linear(features, tokens, bias=False))
        self.identities = nn.Parameter(0.3 * torch.randn(1, tokens, width))
        self.part = nn.Linear(features + 4, width)
        self.head = nn.Sequential(
            Residual(width), nn.LayerNorm(width), nn.Linear(width, 2 * latent // tokens)
        )

    def forward(self, points: Tensor) -> Tensor:
        features = self.points(self.waves(points))
        learned = self.claims.weight @ features.mT
        with torch.autocast(points.device.type, enabled=False):
            # With a fourth coordinate of 1, the products also add and count: a pass over the claims is dear.
            affine = nn.functional.pad(points.mT, (0, 0, 0, 1), value=1)
            nearness = torch.cat([self.places, self.places.square().sum(-1, keepdim=True) / -2], -1)
            nearness = nearness.expand(len(points), -1, -1) / _REACH**2
            claims = torch.baddbmm(learned.float(), nearness, affine).softmax(1)
            sums, claimed = (claims @ affine.mT).split(3, -1)
            counts = claimed + 1  # A token with no points reads zeros.
            offsets = (sums - claimed * self.places) / counts / _REACH
        shares = (counts * len(self.places) / points.shape[1]).log()
        parts = self.part(torch.cat([claims @ features / counts, offsets, shares], -1)) + self.identities
        return self.head(parts).unflatten(-1, (2, -1)).transpose(1, 2).flatten(1)


class PartMixture(nn.Module):
    """Latents, (B, L), to a mixture with `each` Gaussians a token, which denoises points in closed form."""

    anchors = 0

    def __init__(self, latent: int, tokens: int, each: int, width: int, depth: int) -> None:
        super().__init__()
        self.places = nn.Parameter(torch.randn(tokens, 3))
        self.whole = mlp([latent, 256, width], plain_end=True)
        self.part = nn.Linear(latent // tokens, width)
        self.identities = nn.Parameter(0.5 * torch.randn(1, tokens, width))
        self.blocks = nn.Sequential(*(Residual(width) for _ in range(depth)))
        # A token moves as a whole. Each Gaussian has a centre, three sizes, three shears and a weight.
        self.head = zeroed(nn.Linear(width, 3 + 10 * each))
        self.usual = nn.Parameter(torch.zeros(10, 1, tokens, each))
        nn.init.normal_(self.usual[:3], std=0.15)

    def forward(self, latent: Tensor) -> Mixture:
        parts = self.part(latent.unflatten(1, (len(self.places), -1)))
        tokens = self.blocks(parts + self.identities + self.whole(latent)[:, None])
        with torch.autocast(latent.device.type, enabled=False):
            output = self.head(nn.functional.layer_norm(tokens, tokens.shape[-1:])) / 4
        moves = (self.places + output[..., :3]).permute(2, 0, 1)[..., None]
        own = self.usual + output[..., 3:].unflatten(-1, (10, -1)).permute(2, 0, 1, 3)
        means, sizes, (p, q, r), (weights,) = own.split(3)
        a, b, c = (2 * sizes.clamp_max(3)).exp()
        zero = torch.zeros_like(a)
        factors = _SIZE * torch.stack([a, zero, zero, p, b, zero, q, r, c]).unflatten(0, (3, 3))
        return Mixture(
            (means + moves).flatten(-2), factors.flatten(-2), (2 * weights).flatten(-2).log_softmax(-1)
        )

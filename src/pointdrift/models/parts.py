"""The `tuned` encoder and denoiser. The latent is several small tokens, each for the part near its place."""

import torch
from torch import Tensor, nn

from pointdrift.diffusion.mixture import Mixture
from pointdrift.diffusion.samplers import NoisePredictor
from pointdrift.models.config import LossConfig
from pointdrift.models.denoisers import Denoiser, Process
from pointdrift.models.layers import FourierFeatures, Residual, mlp, zeroed

#: How far a token first reaches from its place, and the first size of a Gaussian, in normalised units.
_REACH, _SIZE = 0.25, 0.1


class PartEncoder(nn.Module):
    """Clouds, (B, N, 3), to the mean and raw log-variance of q(z | X), (B, 2 · latent).

    Tokens compete for each point. A token reads its points' mean features, their centre and their share.
    """

    def __init__(
        self, latent: int, tokens: int, frequencies: int, max_frequency: float, features: int, width: int
    ) -> None:
        super().__init__()
        self.places = nn.Parameter(torch.randn(tokens, 3))
        self.fourier = FourierFeatures(3, frequencies, max_frequency)
        self.points = mlp([self.fourier.width, features])
        self.claims = zeroed(nn.Linear(features, tokens, bias=False))
        self.identities = nn.Parameter(0.3 * torch.randn(1, tokens, width))
        self.part = nn.Linear(features + 4, width)
        self.head = nn.Sequential(
            Residual(width), nn.LayerNorm(width), nn.Linear(width, 2 * latent // tokens)
        )

    def forward(self, points: Tensor) -> Tensor:
        features = self.points(self.fourier(points))
        learned = self.claims.weight @ features.mT
        with torch.autocast(points.device.type, enabled=False):
            # With a fourth coordinate of 1, the products also add and count, which saves a pass.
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


class PartMixture(Denoiser):
    """Latents, (B, L), to a mixture with `each` Gaussians per token, which denoises points in closed form.

    Gaussians under `min_weight` of an even share draw no points. The parts that a shape lacks are faint,
    never absent, and would scatter strays.
    """

    compiled_method = "log_likelihood"

    def __init__(
        self, latent: int, tokens: int, each: int, width: int, depth: int, min_weight: float = 0.0
    ) -> None:
        super().__init__()
        self.min_weight = min_weight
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

    def loss(
        self, clouds: Tensor, latent: Tensor, process: Process, config: LossConfig, random: torch.Generator
    ) -> Tensor:
        """The negative log-likelihood of lightly noised points.

        But for a constant, that is the denoising error integrated over all higher noise (Song et al., 2021).
        """
        (low, high), count = config.blur, len(clouds)
        offset = torch.rand(1, generator=random, device=clouds.device)
        spread = low * (high / low) ** ((torch.arange(count, device=clouds.device) + offset) / count)
        noisy = clouds + spread[:, None, None] * torch.empty_like(clouds).normal_(generator=random)
        with process.precision():
            return -self.log_likelihood(noisy, spread[:, None] ** 2, latent, config.margin)

    def log_likelihood(self, noisy: Tensor, variance: Tensor, latent: Tensor, margin: float) -> Tensor:
        mixture = self(latent)
        with torch.autocast(noisy.device.type, enabled=False):
            return mixture.log_likelihood(noisy, variance, margin)

    @torch.no_grad()
    def noise_predictor(self, latent: Tensor, process: Process) -> NoisePredictor:
        mixture = self(latent).without(self.min_weight)
        return lambda noisy, t: mixture.noise(noisy, float(process.schedule.alpha_bar[t]))

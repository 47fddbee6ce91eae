"""A mixture of 3D Gaussians under diffusion, whose density and ideal denoiser are known at every noise level.

Noise of variance σ² adds σ²I to each covariance. A component's log density is then a quadratic in the
point, so all points meet all components in one matrix product.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

#: Pairs of a point and a component that fit a CPU's cache.
_PAIRS = 2**18


class Mixture(NamedTuple):
    """B mixtures of K components. Coordinates come first, so that arithmetic runs along the long axes."""

    means: Tensor  #: (3, B, K)
    factors: Tensor  #: (3, 3, B, K): L, for the covariance LLᵀ
    log_weights: Tensor  #: (B, K)

    def quadratics(self, variance: Tensor | float) -> Tensor:
        """Each log(weight · density) as coefficients of `_monomials`, (B, K, 13). `variance` is (B, 1)."""
        # A needle's determinant is lost to rounding in float32.
        means, factors = self.means.double(), self.factors.double()
        identity = torch.eye(3, dtype=means.dtype, device=means.device)[..., None, None]
        covariance = (factors[:, None] * factors).sum(2) + variance * identity
        adjugate = torch.linalg.cross(covariance.roll(-1, 0), covariance.roll(-2, 0), dim=1)
        determinant = (covariance[0] * adjugate[0]).sum(0)
        precision = adjugate / determinant
        pull = (precision * means).sum(1)
        constant = self.log_weights - ((pull * means).sum(0) + determinant.log() + 3 * math.log(math.tau)) / 2
        return torch.cat([precision.flatten(0, 1) / -2, pull, constant[None]]).float().permute(1, 2, 0)

    def log_likelihood(self, points: Tensor, variance: Tensor | float, margin: float = math.inf) -> Tensor:
        """The mean log density of `points`, (B, N, 3), with noise of that variance.

        Its gradient needs only each component's share of the monomials, as in EM, so no N × K table is kept.
        A point whose log density is over `margin` below its cloud's median fades out of the gradient.
        Otherwise wide, faint components would grow to cover such points, and scatter strays in every sample.
        """
        monomials, quadratics = _monomials(points), self.quadratics(variance).contiguous()
        size = len(points) if points.is_cuda else max(1, _PAIRS // (points.shape[1] * quadratics.shape[1]))
        in_bits = quadratics.detach() / math.log(2)  # On a CPU, `exp` can take four times as long as `exp2`.
        shares, values = [], []
        for terms, coefficients in zip(monomials.split(size), in_bits.split(size), strict=True):
            exponents = terms @ coefficients.mT
            top = exponents.amax(-1, keepdim=True)
            densities = exponents.sub_(top).clamp_min_(-72).exp2_()  # Denormal numbers are slow.
            total = densities.sum(-1, keepdim=True)
            value = top * math.log(2) + total.log()
            heeded = (value - value.median(1, keepdim=True).values + margin).sigmoid()
            shares.append(((terms * (heeded / total)).mT @ densities).mT)
            values.append(value)
        slope = (torch.cat(shares) * (quadratics - quadratics.detach())).sum()
        return (torch.cat(values).sum() + slope) / points.shape[:2].numel()

    def without(self, min_weight: float) -> "Mixture":
        """For `noise`: components that weigh less than `min_weight` of an even share draw no points."""
        faint = self.log_weights.exp() * self.log_weights.shape[-1] < min_weight
        # With -∞, attention's average of the quadratics would hold 0 · ∞.
        return self._replace(log_weights=self.log_weights.masked_fill(faint, -1e9))

    def noise(self, noisy: Tensor, alpha_bar: float) -> Tensor:
        """E[ε | x_t] for `noisy`, (B, N, 3): -σ ∇ log p at x_t / √ᾱ, where σ² = (1 - ᾱ) / ᾱ."""
        points, variance = noisy / alpha_bar**0.5, (1 - alpha_bar) / alpha_bar
        # A GPU's fused attention refuses a width of 13.
        terms, quadratics = (
            pad(part, (0, 3))[:, None].contiguous()
            for part in (_monomials(points), self.quadratics(variance))
        )
        # Attention averages each point's quadratics by their densities, and never holds the N × K table.
        mean = scaled_dot_product_attention(terms, quadratics, quadratics, scale=1)[:, 0]
        slope = 2 * (mean[..., :9].unflatten(-1, (3, 3)) * points[..., None, :]).sum(-1) + mean[..., 9:12]
        return -(variance**0.5) * slope


def _monomials(points: Tensor) -> Tensor:
    """xxᵀ, x and 1 of each point, (..., 13)."""
    products = (points[..., :, None] * points[..., None, :]).flatten(-2)
    return torch.cat([products, points, torch.ones_like(points[..., :1])], -1)

"""Diff-PCG's training objective (eq. 16 and Algorithm 1)."""

import math

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

from pointdrift.diffusion.process import diffuse, implied_noise, training_target
from pointdrift.models.devices import compiled_on_gpu, mixed_precision
from pointdrift.models.diffpcg import ShapeModel
from pointdrift.models.parts import PartMixture
from pointdrift.models.priors import CNFPrior, gaussian_log_density
from pointdrift.training.feed import Feed, rotate, stretch
from pointdrift.training.likelihood import Likelihood
from pointdrift.training.recipe import Recipe


def expected_clean(clouds: Tensor, noisy: Tensor, alpha_bar: Tensor) -> Tensor:
    """E[x_0 | x_t], (B, N, 3), if x_0 is one of `clouds`, (B, M, 3).

    This is `diffusion.optimal` written as attention, which is batched and never holds the N × M weights.
    """
    centres = alpha_bar.sqrt() * clouds
    queries = pad(noisy, (0, 1), value=1) / (1 - alpha_bar)
    keys = torch.cat([centres, -0.5 * centres.square().sum(-1, keepdim=True)], -1)
    values = pad(clouds, (0, 1))
    return scaled_dot_product_attention(queries[:, None], keys[:, None], values[:, None], scale=1)[
        :, 0, :, :3
    ]


class Objective:
    """l_p + kl_weight · l_z on a random batch. Only the networks' matrix products leave float32.

    With witnesses, the target is averaged over which of them each noisy point came from (Xu et al., 2023).
    The gradient keeps its mean and loses most of its noise.
    """

    def __init__(self, model: ShapeModel, recipe: Recipe, feed: Feed, up: str) -> None:
        self.model, self.recipe, self.feed, self.up = model, recipe, feed, up
        self.alpha_bar = torch.tensor(model.schedule.alpha_bar, dtype=torch.float32, device=model.device)
        self.precision = mixed_precision(model.device)
        self.posterior, self.predict, self.likelihood = model.posterior, model.predict, self._mixture
        self.cnf = Likelihood(model.prior) if isinstance(model.prior, CNFPrior) else None

    def compile(self) -> None:
        """Fuse the kernels of all that draws no random numbers, on a GPU."""
        self.posterior = compiled_on_gpu(self.posterior, self.model.device)
        self.predict = compiled_on_gpu(self.predict, self.model.device)
        self.likelihood = compiled_on_gpu(self.likelihood, self.model.device)

    def __call__(self, random: torch.Generator) -> dict[str, Tensor]:
        model, recipe, seen = self.model, self.recipe, self.recipe.blueprint.encoder_points
        clouds = self.feed.draw(
            recipe.batch, seen + max(recipe.levels * recipe.points, recipe.witnesses), random
        )
        if recipe.rotate:
            clouds = rotate(clouds, self.up, random)
        if recipe.stretch:
            clouds = stretch(clouds, recipe.stretch, random)
        with self.precision:
            mean, log_variance = self.posterior(clouds[:, :seen])
        error = self._surprise if isinstance(model.denoiser, PartMixture) else self._denoising
        if model.prior is None:
            loss = error(clouds[:, seen:], mean, random)
            return {"loss": loss, "denoising": loss}
        latent = mean + (0.5 * log_variance).exp() * torch.empty_like(mean).normal_(generator=random)
        entropy = 0.5 * (log_variance + math.log(2 * math.pi * math.e)).sum(-1)
        log_density, stiffness = self.cnf(latent, random) if self.cnf else (gaussian_log_density(latent), 0)
        kl = (-log_density - entropy).mean()  # eq. 9
        denoising = error(clouds[:, seen:], latent, random)
        loss = denoising + recipe.kl_weight * (kl + recipe.jacobian_weight * stiffness)
        return {"loss": loss, "denoising": denoising, "kl": kl}

    def _surprise(self, clouds: Tensor, latent: Tensor, random: torch.Generator) -> Tensor:
        """-log p of lightly noised points under the mixture.

        But for a constant, that is its denoising error integrated over all higher noise (Song et al., 2021).
        """
        low, high = self.recipe.blur
        offset = torch.rand(1, generator=random, device=clouds.device)
        spread = low * (high / low) ** (
            (torch.arange(len(clouds), device=clouds.device) + offset) / len(clouds)
        )
        noisy = clouds + spread[:, None, None] * torch.empty_like(clouds).normal_(generator=random)
        return -self.likelihood(noisy, spread[:, None] ** 2, latent)

    def _mixture(self, noisy: Tensor, variance: Tensor, latent: Tensor) -> Tensor:
        with self.precision:
            mixture = self.model.denoiser(latent)
        return mixture.log_likelihood(noisy, variance, self.recipe.margin)

    def _denoising(self, clouds: Tensor, latent: Tensor, random: torch.Generator) -> Tensor:
        """l_p, with every time weighted alike (Ho et al., 2020)."""
        recipe, steps = self.recipe, self.model.schedule.steps
        clean = (
            clouds[:, : recipe.levels * recipe.points]
            .unflatten(1, (recipe.levels, -1))
            .transpose(0, 1)
            .flatten(0, 1)
        )
        # One time from each equal slice of the range: still uniform, with less variance.
        count = len(clean)
        offset = torch.randint(steps, (count,), generator=random, device=clean.device)
        t = 1 + (torch.arange(count, device=clean.device) * steps + offset) // count
        alpha_bar = self.alpha_bar[t, None, None]
        noise = torch.empty_like(clean).normal_(generator=random)
        noisy = diffuse(clean, noise, alpha_bar)
        if recipe.witnesses:
            clean = expected_clean(clouds.repeat(recipe.levels, 1, 1), noisy, alpha_bar)
            noise = implied_noise(clean, noisy, alpha_bar)
        with self.precision:
            output = self.predict(noisy, t, latent.repeat(recipe.levels, 1))
        return (output - training_target(recipe.blueprint.target, clean, noise, alpha_bar)).square().mean()

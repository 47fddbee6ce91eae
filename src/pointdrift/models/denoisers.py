"""What every denoiser provides: its own loss, and its own way to predict the noise."""

import torch
from torch import Tensor, nn

from pointdrift.diffusion.optimal import expected_clean
from pointdrift.diffusion.process import Target, diffuse, implied_noise, to_noise, training_target
from pointdrift.diffusion.samplers import NoisePredictor
from pointdrift.diffusion.schedule import Schedule
from pointdrift.models.config import LossConfig
from pointdrift.models.devices import mixed_precision


class Process(nn.Module):
    """The diffusion that a denoiser undoes: its schedule, on the model's device, and what is predicted."""

    def __init__(self, schedule: Schedule, target: Target) -> None:
        super().__init__()
        self.schedule, self.target = schedule, target
        self.alpha_bar = nn.Buffer(torch.tensor(schedule.alpha_bar, dtype=torch.float32), persistent=False)

    def precision(self) -> torch.autocast:
        """Only the networks' matrix products leave float32."""
        return mixed_precision(self.alpha_bar.device)


class Denoiser(nn.Module):
    """Turns noise into the cloud of a latent. The trainer and the sampler know it by these members alone."""

    #: The fewest points of a cloud that it can denoise.
    min_points = 0
    #: The method that is worth compiling on a GPU. It draws no random numbers.
    compiled_method: str | None = None
    #: Whether a GPU may record a training step once and replay it.
    capturable = True

    def loss(
        self, clouds: Tensor, latent: Tensor, process: Process, config: LossConfig, random: torch.Generator
    ) -> Tensor:
        """The training loss on clouds, (B, N, D), given their latents, (B, L)."""
        raise NotImplementedError

    def noise_predictor(self, latent: Tensor, process: Process) -> NoisePredictor:
        """What a sampler calls to predict the noise in a cloud for each latent."""
        raise NotImplementedError


class NeuralDenoiser(Denoiser):
    """A network from noisy clouds, (B, N, D), times in [0, 1], (B,), and latents to the process's target."""

    compiled_method: str | None = "forward"

    def predict(self, noisy: Tensor, t: Tensor, latent: Tensor, process: Process) -> Tensor:
        """The target at integer times from 1 to T."""
        with process.precision():
            return self(noisy, t / process.schedule.steps, latent).float()

    def loss(
        self, clouds: Tensor, latent: Tensor, process: Process, config: LossConfig, random: torch.Generator
    ) -> Tensor:
        """The mean squared error, with every time weighted alike (Ho et al., 2020).

        A stable target (Xu et al., 2023) averages over which point of the cloud a noisy point came from.
        The gradient keeps its mean and loses most of its noise.
        """
        levels, steps = config.levels, process.schedule.steps
        clean = clouds[:, : levels * config.points].unflatten(1, (levels, -1)).transpose(0, 1).flatten(0, 1)
        # One time from each equal slice of the range: still uniform, with less variance.
        count = len(clean)
        offset = torch.randint(steps, (count,), generator=random, device=clean.device)
        t = 1 + (torch.arange(count, device=clean.device) * steps + offset) // count
        alpha_bar = process.alpha_bar[t, None, None]
        noise = torch.empty_like(clean).normal_(generator=random)
        noisy = diffuse(clean, noise, alpha_bar)
        if config.stable_target_points:
            clean = expected_clean(clouds.repeat(levels, 1, 1), noisy, alpha_bar)
            noise = implied_noise(clean, noisy, alpha_bar)
        output = self.predict(noisy, t, latent.repeat(levels, 1), process)
        return (output - training_target(process.target, clean, noise, alpha_bar)).square().mean()

    def noise_predictor(self, latent: Tensor, process: Process) -> NoisePredictor:
        @torch.no_grad()
        def denoise(noisy: Tensor, t: int) -> Tensor:
            output = self.predict(noisy, torch.full((len(noisy),), t, device=noisy.device), latent, process)
            return to_noise(process.target, output, noisy, float(process.schedule.alpha_bar[t]))

        return denoise

"""A user's own torch module as a denoiser.

It follows diffusers' convention: `network(x, t)` takes (B, N, D) points and (B,) integer timesteps, counted
from 0, and returns the predicted noise. It sees no latent.
"""

from collections.abc import Callable
from inspect import signature
from typing import Any

import torch
from torch import Tensor, nn

from pointdrift.errors import InputError
from pointdrift.files import StrPath
from pointdrift.models.config import LossConfig
from pointdrift.models.denoisers import NeuralDenoiser, Process
from pointdrift.runtime.user_code import load_class

#: A module, its class, or `file.py:Class`.
Network = nn.Module | Callable[[], nn.Module] | str


def built(network: Network) -> nn.Module:
    """A class is called without arguments."""
    given: Any = load_class(network) if isinstance(network, str) else network
    if not isinstance(given, nn.Module):
        try:
            signature(given).bind()
        except TypeError as error:
            raise InputError(
                f"the denoiser {getattr(given, '__name__', given)} is no torch module, and cannot be built "
                f"without arguments ({error}). Give a module, or a class whose arguments have defaults."
            ) from None
        given = given()
    if not isinstance(given, nn.Module) or not any(weight.requires_grad for weight in given.parameters()):
        raise InputError(f"the denoiser {type(given).__name__} is no torch module with weights to train.")
    return given


def require_network(path: StrPath, name: str | None, network: Network | None) -> None:
    """A model file holds the `name` of a user's class and its weights, and never its code."""
    if name and network is None:
        raise InputError(
            f"{path}: holds the weights of your own denoiser {name}, and not its code. Give that as "
            "--denoiser file.py:Class, or as denoiser= in Python."
        )
    if not name and network is not None:
        raise InputError(f"{path}: holds one of pointdrift's own models. Leave the denoiser out.")


def call(network: Callable[[Tensor, Tensor], Any], noisy: Tensor, timesteps: Tensor) -> Tensor:
    """Call it on its own device and in its own precision. diffusers' networks wrap their output."""
    like = next(network.parameters(), noisy) if isinstance(network, nn.Module) else noisy
    output = network(noisy.to(like), timesteps.to(like.device))
    output = getattr(output, "sample", output)
    if not isinstance(output, Tensor) or output.shape != noisy.shape:
        found = f"shape {tuple(output.shape)}" if isinstance(output, Tensor) else type(output).__name__
        raise InputError(
            f"the denoiser returned {found} for points of shape {tuple(noisy.shape)}. "
            "Return one tensor, in the shape of the points."
        )
    return output.to(noisy)


class CustomDenoiser(NeuralDenoiser):
    # Foreign code may wait for the GPU or branch on its input, and may need float32.
    compiled_method = None
    capturable = False

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = built(network)

    def predict(self, noisy: Tensor, t: Tensor, latent: Tensor, process: Process) -> Tensor:
        return call(self.network, noisy, t - 1)

    def loss(
        self, clouds: Tensor, latent: Tensor, process: Process, config: LossConfig, random: torch.Generator
    ) -> Tensor:
        """Dropout draws from torch's global stream. That too is seeded by the step, so a run can resume."""
        with torch.random.fork_rng([clouds.device] if clouds.is_cuda else []):
            torch.manual_seed(random.initial_seed() ^ 1)
            return super().loss(clouds, latent, process, config, random)


class NoEncoder(nn.Module):
    """Gives every cloud a latent of size 0."""

    def __init__(self, latent: int) -> None:
        super().__init__()

    def forward(self, points: Tensor) -> Tensor:
        return points.new_zeros(len(points), 0)

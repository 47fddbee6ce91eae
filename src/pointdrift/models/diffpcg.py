"""Diff-PCG: an encoder, a prior over its latents, and point diffusion conditioned on a latent."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor, nn

from pointdrift.diffusion.samplers import SAMPLERS
from pointdrift.diffusion.schedule import Schedule, geometric, linear, lognormal
from pointdrift.files import StrPath
from pointdrift.models.blueprint import Blueprint, Part
from pointdrift.models.matched_flow import MatchedFlow
from pointdrift.models.parts import PartEncoder, PartMixture
from pointdrift.models.pointwisenet import PerPointNet, PointWiseNet
from pointdrift.models.priors import CNFPrior, GaussianPrior, Prior
from pointdrift.models.pvcnn import PVCNN
from pointdrift.models.storage import load_network, load_tensors, prefixed, save_tensors, under
from pointdrift.models.tokens import TokenEncoder, TokenNet

KIND = "3D shape model"
#: Weights by training step.
Snapshots = dict[int, dict[str, Tensor]]
_PARTS: dict[str, Callable[..., Any]] = {
    "linear": linear,
    "geometric": geometric,
    "lognormal": lognormal,
    "pvcnn": PVCNN,
    "gaussian": GaussianPrior,
    "cnf": CNFPrior,
    "pointwisenet": PointWiseNet,
    "per-point": PerPointNet,
    "token-encoder": TokenEncoder,
    "token-denoiser": TokenNet,
    "part-encoder": PartEncoder,
    "part-mixture": PartMixture,
    "matched-flow": MatchedFlow,
}


def _build(part: Part, **shared: Any) -> Any:
    return _PARTS[part["kind"]](**shared, **{key: value for key, value in part.items() if key != "kind"})


class ShapeModel(nn.Module):
    """Works in normalised units: data = center + scale · points. `about` says what it was trained on."""

    center: Tensor
    scale: Tensor

    def __init__(self, blueprint: Blueprint, about: dict[str, Any] | None = None) -> None:
        super().__init__()
        if blueprint.sampler not in SAMPLERS or min(blueprint.sampler_steps, blueprint.encoder_points) < 1:
            raise ValueError("it needs a known sampler, at least one step and at least one point")
        self.blueprint, self.about = blueprint, about or {}
        self.schedule: Schedule = _build(blueprint.schedule)
        self.encoder = _build(blueprint.encoder, latent=blueprint.latent)
        self.denoiser = _build(blueprint.denoiser, latent=blueprint.latent)
        self.prior: Prior | None = (
            _build(blueprint.prior, latent=blueprint.latent) if blueprint.prior else None
        )
        self.register_buffer("center", torch.zeros(3, dtype=torch.float64))
        self.register_buffer("scale", torch.ones((), dtype=torch.float64))

    @property
    def device(self) -> torch.device:
        return self.center.device

    def posterior(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and log-variance of q(z | X). The latter starts small, and is bounded against overflow."""
        mean, raw = self.encoder(points).float().chunk(2, -1)
        return mean, 8 * (raw / 8).tanh() - 6

    def predict(self, noisy: Tensor, t: Tensor, latent: Tensor) -> Tensor:
        """The blueprint's target for clouds (B, N, 3) at integer times (B,), by a neural denoiser."""
        return self.denoiser(noisy, t / self.schedule.steps, latent).float()


def untrained(blueprint: Blueprint, seed: int, about: dict[str, Any]) -> ShapeModel:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return ShapeModel(blueprint, about)


def save_model(path: StrPath, model: ShapeModel) -> None:
    save_tensors(path, KIND, model.state_dict(), {**model.about, "blueprint": asdict(model.blueprint)})


def load_model(path: StrPath, device: torch.device | str = "cpu") -> ShapeModel:
    return load_network(path, KIND, _described, ["blueprint"])[0].to(device).requires_grad_(False)


def _described(about: dict[str, Any]) -> ShapeModel:
    blueprint = Blueprint(**about.pop("blueprint"))
    if blueprint.prior:
        for key in ("tolerance", "adjoint"):  # Format version 1 kept these settings of training.
            blueprint.prior.pop(key, None)
    return ShapeModel(blueprint, about)


def save_snapshots(path: StrPath, snapshots: Snapshots) -> None:
    flat = {
        name: t for step, weights in snapshots.items() for name, t in prefixed(str(step), weights).items()
    }
    save_tensors(path, "set of snapshots", flat, {"steps": list(snapshots)})


def load_snapshots(path: StrPath) -> Snapshots:
    flat, about = load_tensors(path, "set of snapshots")
    return {step: under(str(step), flat) for step in about["steps"]}

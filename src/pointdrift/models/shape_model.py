"""Diff-PCG: an encoder, a prior over its latents, and point diffusion conditioned on a latent."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor, nn

from pointdrift.diffusion.samplers import SAMPLERS, NoisePredictor
from pointdrift.diffusion.schedule import Schedule, geometric, linear, lognormal
from pointdrift.files import StrPath
from pointdrift.models.cnf import CNFPrior
from pointdrift.models.config import LossConfig, ModelConfig, Part
from pointdrift.models.custom import CustomDenoiser, Network, NoEncoder, require_network
from pointdrift.models.denoisers import Denoiser, Process
from pointdrift.models.devices import compiled_on_gpu
from pointdrift.models.matched_flow import MatchedFlow
from pointdrift.models.parts import PartEncoder, PartMixture
from pointdrift.models.pointwisenet import PerPointNet, PointWiseNet
from pointdrift.models.priors import GaussianPrior, Prior
from pointdrift.models.pvcnn import PVCNN
from pointdrift.models.storage import load_network, load_tensors, prefixed, save_tensors, under

KIND = "3D shape model"
#: Weights by training step.
Snapshots = dict[int, dict[str, Tensor]]
_PARTS: dict[str, Callable[..., Any]] = {
    "linear": linear,
    "geometric": geometric,
    "lognormal": lognormal,
    "none": NoEncoder,
    "pvcnn": PVCNN,
    "gaussian": GaussianPrior,
    "cnf": CNFPrior,
    "pointwisenet": PointWiseNet,
    "per-point": PerPointNet,
    "part-encoder": PartEncoder,
    "part-mixture": PartMixture,
    "matched-flow": MatchedFlow,
}


def _build(part: Part, **shared: Any) -> Any:
    return _PARTS[part["kind"]](**shared, **{key: value for key, value in part.items() if key != "kind"})


class ShapeModel(nn.Module):
    """Works in normalised units: data = center + scale · points. `metadata` says what it was trained on."""

    center: Tensor
    scale: Tensor

    def __init__(
        self, config: ModelConfig, metadata: dict[str, Any] | None = None, network: Network | None = None
    ) -> None:
        """`network` is the user's module, for a denoiser of the kind `custom`."""
        super().__init__()
        if (
            config.sampler not in SAMPLERS
            or config.sampler_steps < 1
            or config.encoder_points < bool(config.latent)
        ):
            raise ValueError("it needs a known sampler, at least one step and at least one point")
        self.config, self.metadata = config, metadata or {}
        self.schedule: Schedule = _build(config.schedule)
        self.process = Process(self.schedule, config.target)
        self.encoder = _build(config.encoder, latent=config.latent)
        self.denoiser: Denoiser = (
            _build(config.denoiser, latent=config.latent) if network is None else CustomDenoiser(network)
        )
        self.prior: Prior | None = _build(config.prior, latent=config.latent) if config.prior else None
        self.register_buffer("center", torch.zeros(config.dimensions, dtype=torch.float64))
        self.register_buffer("scale", torch.ones((), dtype=torch.float64))

    @property
    def device(self) -> torch.device:
        return self.center.device

    def posterior(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and log-variance of q(z | X). The latter starts small, and is bounded against overflow."""
        mean, raw = self.encoder(points).float().chunk(2, -1)
        return mean, 8 * (raw / 8).tanh() - 6

    def loss(self, clouds: Tensor, config: LossConfig, random: torch.Generator) -> dict[str, Tensor]:
        """Eq. 16, and its terms. The encoder reads each cloud's first points, and the denoiser the rest."""
        seen = self.config.encoder_points
        with self.process.precision():
            mean, log_variance = self.posterior(clouds[:, :seen])
        if self.prior is None:
            loss = self.denoiser.loss(clouds[:, seen:], mean, self.process, config, random)
            return {"loss": loss, "denoising": loss}
        latent = mean + (0.5 * log_variance).exp() * torch.empty_like(mean).normal_(generator=random)
        entropy = 0.5 * (log_variance + math.log(2 * math.pi * math.e)).sum(-1)
        log_density, stiffness = self.prior.log_density(latent, random)
        kl = (-log_density - entropy).mean()  # eq. 9
        denoising = self.denoiser.loss(clouds[:, seen:], latent, self.process, config, random)
        loss = denoising + config.kl_weight * (kl + config.jacobian_weight * stiffness)
        return {"loss": loss, "denoising": denoising, "kl": kl}

    def noise_predictor(self, latents: Tensor) -> NoisePredictor:
        return self.denoiser.noise_predictor(latents, self.process)

    @contextmanager
    def compiled(self) -> Iterator[None]:
        """On a GPU, fuse the kernels of all that draws no random numbers."""
        name = self.denoiser.compiled_method
        methods = [(self, "posterior"), (self.denoiser, name)] if name else []
        for owner, name in methods:
            setattr(owner, name, compiled_on_gpu(getattr(owner, name), self.device))
        try:
            yield
        finally:
            for owner, name in methods:
                delattr(owner, name)


def untrained(
    config: ModelConfig, seed: int, metadata: dict[str, Any], network: Network | None = None
) -> ShapeModel:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return ShapeModel(config, metadata, network)


def save_model(path: StrPath, model: ShapeModel) -> None:
    save_tensors(path, KIND, model.state_dict(), {**model.metadata, "config": asdict(model.config)})


def load_model(
    path: StrPath, device: torch.device | str = "cpu", network: Network | None = None
) -> ShapeModel:
    def build(metadata: dict[str, Any]) -> ShapeModel:
        config = ModelConfig(**metadata.pop("config"))
        require_network(path, config.denoiser.get("name"), network)
        return ShapeModel(config, metadata, network)

    return load_network(path, KIND, build, ["config"], _migrated, custom=network is not None)[0].to(device)


def _migrated(metadata: dict[str, Any], tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Bring the names of format version 1 up to date: the description's in place, and the tensors'."""
    if "blueprint" not in metadata:
        return dict(tensors)
    config = metadata["config"] = metadata.pop("blueprint")
    if min_weight := config.pop("faintest", 0):
        config["denoiser"]["min_weight"] = min_weight
    renamed = {"waves": "frequencies", "highest": "max_frequency"}
    for part in filter(config.get, ("encoder", "prior", "denoiser")):
        kept = (key for key in config[part] if key not in ("tolerance", "adjoint"))  # Training's settings.
        config[part] = {renamed.get(key, key): config[part][key] for key in kept}
    return {name.replace(".waves.", ".fourier."): tensor for name, tensor in tensors.items()}


def save_snapshots(path: StrPath, snapshots: Snapshots) -> None:
    flat = {
        name: t for step, weights in snapshots.items() for name, t in prefixed(str(step), weights).items()
    }
    save_tensors(path, "set of snapshots", flat, {"steps": list(snapshots)})


def load_snapshots(path: StrPath) -> Snapshots:
    flat, metadata = load_tensors(path, "set of snapshots")
    return {step: under(str(step), flat) for step in metadata["steps"]}

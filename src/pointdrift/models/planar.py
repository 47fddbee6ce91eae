"""The 2D models, ours and a user's, and their files."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, cast

import torch
from torch import Tensor, nn

from pointdrift.files import StrPath
from pointdrift.models.config import LossConfig
from pointdrift.models.custom import CustomDenoiser, Network, require_network
from pointdrift.models.denoisers import Process
from pointdrift.models.mlp import Mlp
from pointdrift.models.mlp_config import MlpConfig
from pointdrift.models.storage import load_network, save_tensors

_KIND = "set of 2D models"


class CustomPlanar(nn.Module):
    """A user's denoiser in the 2D study. Points are independent samples, so each is a cloud of its own."""

    def __init__(self, config: MlpConfig, seed: int, network: Network) -> None:
        super().__init__()
        self.config, self.schedule = config, config.schedule
        self.process = Process(self.schedule, config.target)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.denoiser = CustomDenoiser(network)

    def loss(self, points: Tensor, random: torch.Generator) -> Tensor:
        config = LossConfig(levels=1, points=1)
        return self.denoiser.loss(points[:, None], points[:, :0], self.process, config, random)

    def denoise(self, x: Tensor, t: int) -> Tensor:
        return self.denoiser.noise_predictor(x[:, :0], self.process)(x[:, None], t)[:, 0]


#: Each has a `config` and a `schedule`, and its `denoise` is a `NoisePredictor`.
PlanarModel = Mlp | CustomPlanar


def save_models(path: StrPath, models: Sequence[PlanarModel], metadata: Mapping[str, Any]) -> None:
    """One file for all the seeds of a configuration, in order."""
    stored = {"design": asdict(models[0].config), "seeds": len(models), "notes": dict(metadata)}
    save_tensors(path, _KIND, nn.ModuleList(models).state_dict(), stored)


def load_models(path: StrPath, network: Network | None = None) -> tuple[list[PlanarModel], dict[str, Any]]:
    def build(stored: dict[str, Any]) -> nn.ModuleList:
        config, seeds = MlpConfig(**stored["design"]), range(stored["seeds"])
        require_network(path, (config.denoiser or {}).get("name"), network)
        return nn.ModuleList(CustomPlanar(config, n, network) if network else Mlp(config, n) for n in seeds)

    models, stored = load_network(path, _KIND, build, ["design", "seeds"], custom=network is not None)
    return cast(list[PlanarModel], list(models)), stored["notes"]

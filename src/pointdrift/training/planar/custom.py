"""Training a user's 2D denoiser. The compiled kernel knows only our network, so this uses the trainer."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pointdrift.data.planar import Planar
from pointdrift.models.custom import Network
from pointdrift.models.planar import CustomPlanar
from pointdrift.models.storage import checksum
from pointdrift.runtime.code_digest import code_digest
from pointdrift.training.checkpoints import Checkpoints
from pointdrift.training.planar.recipe import Recipe
from pointdrift.training.recipe import OptimiserConfig
from pointdrift.training.trainer import optimise

_CHECKPOINT_SECONDS = 300


def train_custom(
    data: Planar, recipe: Recipe, epochs: int, seed: int, network: Network, folder: Path | None = None
) -> tuple[CustomPlanar, NDArray[np.float64]]:
    """One model and its loss at every step, as `fit.train` gives them. `folder` is for checkpoints."""
    model, points = CustomPlanar(recipe.config, seed, network), torch.tensor(data.train, dtype=torch.float32)

    def loss(random: torch.Generator) -> dict[str, Tensor]:
        return {
            "loss": model.loss(points[torch.randint(len(points), (recipe.batch,), generator=random)], random)
        }

    optimiser = OptimiserConfig(len(recipe.rates(epochs)), recipe.rate, clip=recipe.clip)
    key = recipe, epochs, seed, checksum({"points": points}, {}), code_digest(Path(__file__))
    curves = optimise(
        model, loss, optimiser, seed, Checkpoints(folder, repr(key), _CHECKPOINT_SECONDS)
    ).curves
    return model, np.repeat(curves["loss"], np.diff([0, *map(int, curves["step"])]))

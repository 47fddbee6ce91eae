"""Clouds in the data's units to a shape model's latents."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pointdrift.models.devices import mixed_precision
from pointdrift.models.diffpcg import ShapeModel
from pointdrift.progress import progress

Clouds = NDArray[np.floating]
_PARTS = 4


def own_frame(model: ShapeModel, cloud: Clouds) -> tuple[Clouds, float]:
    """The centre and scale that take a cloud to the units the model was trained from."""
    if model.blueprint.normalise == "pooled":
        return np.zeros(3), 1.0
    center = cloud.mean(0, dtype=np.float64)
    return center, float((cloud - center).std()) or 1.0


def normalised(model: ShapeModel, cloud: Clouds) -> Tensor:
    center, scale = own_frame(model, cloud)
    return (
        (torch.tensor((cloud - center) / scale, device=model.device) - model.center) / model.scale
    ).float()


@torch.no_grad()
def encode(model: ShapeModel, clouds: Iterable[Clouds], total: int | None = None) -> Tensor:
    """The posterior mean of each cloud, (S, latent).

    The encoder knows one point density, so it reads four random parts of that size, and averages.
    """
    size, means = model.blueprint.encoder_points, []

    def parts(cloud: Clouds) -> Tensor:
        order = np.lexsort(cloud.T)[np.random.default_rng(0).permutation(len(cloud))]
        return normalised(model, cloud)[np.resize(order, (_PARTS, size))]

    waiting = map(parts, progress(clouds, what="encoding", total=total))
    while batch := list(islice(waiting, max(1, 2048 // size))):
        with mixed_precision(model.device):
            means.append(model.posterior(torch.cat(batch))[0].unflatten(0, (-1, _PARTS)).mean(1))
    return torch.cat(means)

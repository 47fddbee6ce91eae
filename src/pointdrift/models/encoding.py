"""Clouds in the data's units to a shape model's latents."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pointdrift.errors import InputError
from pointdrift.models.devices import mixed_precision, points_at_once
from pointdrift.models.shape_model import ShapeModel
from pointdrift.runtime.progress import progress

Clouds = NDArray[np.floating]
_PARTS = 4


def own_frame(model: ShapeModel, cloud: Clouds) -> tuple[Clouds, float]:
    """The centre and scale that take a cloud to the units the model was trained from."""
    if model.config.normalise == "pooled":
        return np.zeros(cloud.shape[1]), 1.0
    center = cloud.mean(0, dtype=np.float64)
    return center, float((cloud - center).std()) or 1.0


def placement(model: ShapeModel, cloud: Clouds) -> tuple[float, float]:
    """A cloud's standard deviation, and its mean's distance from the model's centre, in the model's scale."""
    points = (cloud - model.center.cpu().numpy()) / model.scale.item()
    return float(np.sqrt(points.var(0).mean())), float(np.linalg.norm(points.mean(0)))


def placement_range(model: ShapeModel, clouds: Iterable[Clouds]) -> dict[str, float]:
    """What a model keeps of its training shapes, as `about["placement"]`, to recognise their frame."""
    sizes, offsets = np.transpose([placement(model, cloud[:: 1 + len(cloud) // 2048]) for cloud in clouds])
    return {"least_size": float(sizes.min()), "most_size": float(sizes.max()), "offset": float(offsets.max())}


def normalised(model: ShapeModel, cloud: Clouds) -> Tensor:
    return _pooled(model, _framed(model, cloud))


def _framed(model: ShapeModel, cloud: Clouds) -> Clouds:
    center, scale = own_frame(model, cloud)
    return (cloud - center) / scale


def _pooled(model: ShapeModel, points: Clouds) -> Tensor:
    return ((torch.tensor(points, device=model.device) - model.center) / model.scale).float()


@torch.no_grad()
def encode(model: ShapeModel, clouds: Iterable[Clouds], total: int | None = None) -> Tensor:
    """The posterior mean of each cloud, (S, latent).

    The encoder knows one point density, so it reads four random parts of that size, and averages.
    """
    if not model.config.latent:
        raise InputError("the model is a denoiser alone, with no encoder. Use a variant such as tuned.")
    size, means = model.config.encoder_points, []

    def parts(cloud: Clouds) -> Clouds:
        order = np.lexsort(cloud.T)[np.random.default_rng(0).permutation(len(cloud))]
        return _framed(model, cloud)[np.resize(order, (_PARTS, size))]

    waiting = map(parts, progress(clouds, what="encoding", total=total))
    while batch := list(islice(waiting, max(1, 2 * points_at_once(model.device) // (_PARTS * size)))):
        with mixed_precision(model.device):
            mean, _ = model.posterior(_pooled(model, np.concatenate(batch)))
        means.append(mean.unflatten(0, (-1, _PARTS)).mean(1))
    return torch.cat(means)

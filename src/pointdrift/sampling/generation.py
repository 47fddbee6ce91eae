"""Using a trained shape model: decode, sample, reconstruct and interpolate, in the data's units."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from pointdrift.diffusion.samplers import SAMPLERS, State
from pointdrift.errors import InputError
from pointdrift.models.devices import points_at_once
from pointdrift.models.encoding import Clouds, encode, own_frame
from pointdrift.models.shape_model import ShapeModel
from pointdrift.runtime.progress import progress
from pointdrift.sampling.noise import even_normal, normal, streams_for

_LATENT_STREAM, _POINT_STREAM = 0, 1


def batches(model: ShapeModel, shapes: int, points: int) -> list[range]:
    """Runs of shapes to denoise together."""
    size = max(1, points_at_once(model.device) // points)
    return [range(start, min(start + size, shapes)) for start in range(0, shapes, size)]


@torch.no_grad()
def prior_path(model: ShapeModel, shapes: int, seed: int) -> Tensor:
    """Draws moving through the prior, (steps, shapes, latent); the last step holds the latents."""
    if model.prior is None:
        raise InputError(
            "the model is an auto-encoder, which has no prior to sample. Use a category's model."
        )
    # Whole blocks, so that rounding too is the same for any number of shapes.
    blocks = (range(start, start + 64) for start in range(0, shapes, 64))
    draws = (
        normal(streams_for(seed, block, _LATENT_STREAM, model.device), model.config.latent)
        for block in blocks
    )
    return torch.cat([model.prior.path(draw) for draw in draws], 1)[:, :shapes]


def states(
    model: ShapeModel, latents: Tensor, points: int, seed: int, shapes: Iterable[int]
) -> Iterator[State]:
    """Every state of the sampler, in normalised units. `shapes` numbers each latent's noise stream."""
    config, denoise = model.config, model.noise_predictor(latents)
    streams = streams_for(seed, shapes, _POINT_STREAM, model.device)
    noise = partial(
        even_normal if config.even_start else normal,
        streams,
        max(points, model.denoiser.min_points),
        config.dimensions,
    )
    schedule = model.schedule.strided(config.sampler_steps)
    for t, x, mean in SAMPLERS[config.sampler](denoise, schedule, noise):
        yield State(t, x[:, :points], mean[:, :points])


def to_data_units(model: ShapeModel, points: Tensor) -> Clouds:
    return _narrowed(
        (points.double() * model.scale + model.center).cpu().numpy(),
        model.center.cpu().numpy(),
        model.scale.item(),
    )


def _narrowed(clouds: Clouds, center: Clouds, scale: float) -> Clouds:
    """As float32, unless that would lose the detail of shapes far from the origin or in extreme units."""
    return (
        clouds.astype(np.float32) if np.abs(center).max() < 1e3 * scale and 1e-15 < scale < 1e15 else clouds
    )


def decode(model: ShapeModel, latents: Tensor, points: int, seed: int, shapes: Sequence[int] = ()) -> Clouds:
    """A cloud for each latent, (S, points, 3). `shapes` numbers their noise streams, from 0 by default."""
    shapes = shapes or range(len(latents))
    parts = []
    for batch in progress(batches(model, len(latents), points), what="sampling"):
        part = slice(batch.start, batch.stop)
        (last,) = deque(states(model, latents[part], points, seed, shapes[part]), maxlen=1)
        parts.append(to_data_units(model, last.x))
    clouds = np.concatenate(parts)
    if not np.isfinite(clouds).all():
        raise InputError("the model gave points that are not finite. Train it again.")
    return clouds


def sample(model: ShapeModel, shapes: int, points: int, seed: int) -> Clouds:
    return decode(model, prior_path(model, shapes, seed)[-1], points, seed)


def _frames(model: ShapeModel, clouds: Sequence[Clouds] | Clouds) -> Clouds:
    """Each cloud's own centre and scale, (S, 4)."""
    return np.array([np.append(*own_frame(model, cloud)) for cloud in clouds])


def _decode_into(model: ShapeModel, latents: Tensor, frames: Clouds, points: int, seed: int) -> Clouds:
    """Decode all the latents from the same noise, each into its frame."""
    decoded = decode(model, latents, points, seed, [0] * len(latents))
    if model.config.normalise == "pooled":
        return decoded
    centers, scales = frames[:, None, :3], frames[:, None, 3:]
    return _narrowed(decoded * scales + centers, centers, float(scales.min()))


def reconstruct(model: ShapeModel, clouds: Sequence[Clouds] | Clouds, points: int, seed: int) -> Clouds:
    return _decode_into(model, encode(model, clouds), _frames(model, clouds), points, seed)


def interpolate(
    model: ShapeModel, first: Clouds, last: Clouds, shapes: int, points: int, seed: int
) -> Clouds:
    """Shapes along the line between two latents. Its ends are the two reconstructions."""
    weights, ends = np.linspace([1, 0], [0, 1], shapes), encode(model, [first, last])
    latents = ends.new_tensor(weights) @ ends
    return _decode_into(model, latents, weights @ _frames(model, [first, last]), points, seed)

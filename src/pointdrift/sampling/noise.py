"""The random numbers that sampling starts from."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor


def streams_for(
    seed: int, shapes: Iterable[int], purpose: int, device: torch.device
) -> list[torch.Generator]:
    """A stream a shape, so that shape i is the same however many are drawn, and in whatever batches."""
    seeds = (np.random.SeedSequence([seed, shape, purpose]).generate_state(1)[0] for shape in shapes)
    return [torch.Generator(device).manual_seed(int(value)) for value in seeds]


def normal(streams: Sequence[torch.Generator], *size: int) -> Tensor:
    return torch.stack([torch.randn(size, generator=stream, device=stream.device) for stream in streams])


def even_normal(streams: Sequence[torch.Generator], points: int, dimensions: int) -> Tensor:
    """Standard normal points from scrambled Sobol sequences. A smooth sampler keeps them evenly spread."""
    engines = (torch.quasirandom.SobolEngine(dimensions, True, stream.initial_seed()) for stream in streams)
    uniform = torch.stack([engine.draw(points) for engine in engines]).to(streams[0].device)
    return torch.special.ndtri(uniform.clamp(1e-6, 1 - 1e-6))

"""Sampling from InJecteD's models (eq. 3), and their drift over the plane (eq. 12)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from pointdrift.diffusion.samplers import NoisePredictor, ancestral
from pointdrift.diffusion.schedule import Schedule
from pointdrift.models.planar import PlanarModel
from pointdrift.trajectories.fields import drift, grid
from pointdrift.trajectories.store import Trajectories

#: Keeps the sampler's random streams apart from those that start the models.
_STREAM = 1_000_000
_ARROWS = 25


def sample(
    denoise: NoisePredictor, schedule: Schedule, count: int, seed: int, *, noisy_end: bool = False
) -> tuple[Tensor, Tensor]:
    """Every state, and every state before its noise, as (steps + 1, count, 2)."""
    generator = torch.Generator().manual_seed(_STREAM + seed)
    states = list(
        ancestral(denoise, schedule, lambda: torch.randn(count, 2, generator=generator), noisy_end=noisy_end)
    )
    return torch.stack([state.x for state in states]), torch.stack([state.mean for state in states])


def sample_seeds(
    models: Sequence[PlanarModel], count: int, metadata: dict[str, Any]
) -> tuple[Trajectories, Trajectories]:
    """The trajectories of each model, and their means. As published, the last step adds noise too."""
    schedule = models[0].schedule
    runs = [
        sample(model.denoise, schedule, count, seed, noisy_end=metadata["as_published"])
        for seed, model in enumerate(models)
    ]
    metadata = {**metadata, "sampler": "ancestral", "alpha_bar": schedule.alpha_bar[::-1].tolist()}
    positions, means = (
        Trajectories(np.stack(part), schedule.times[::-1], "seed", metadata)
        for part in zip(*runs, strict=True)
    )
    return positions, means


def drift_table(model: PlanarModel, extent: float) -> pd.DataFrame:
    """The drift `dx`, `dy` at each grid point `x`, `y`, for the move that leaves each `step`."""
    points, schedule = grid(torch.linspace(-extent, extent, _ARROWS)), model.schedule
    times = np.arange(schedule.steps, 0, -1)
    rows = [torch.cat([points, drift(model.denoise, schedule, points, t)], dim=1) for t in times.tolist()]
    table = pd.DataFrame(torch.cat(rows).numpy(), columns=["x", "y", "dx", "dy"])
    table.insert(0, "t", times.repeat(len(points)))
    table.insert(0, "step", schedule.steps - table["t"])
    return table

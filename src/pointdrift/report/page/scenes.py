"""Trajectories framed for viewing. The page's players and the animations show the same scenes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap

from pointdrift.data.frames import turn_up
from pointdrift.files import StrPath
from pointdrift.trajectories.store import Trajectories, read_trajectories

BACKGROUND = "#0e1726"
#: (48, 3) colours in 0 to 255, for points from the bottom of the final cloud to its top.
PALETTE = LinearSegmentedColormap.from_list("", ["#4aa8ff", "#4fe0c0", "#ffe27a", "#ff8f6b"], 48)(
    np.arange(48), bytes=True
)[:, :3]


@dataclass(frozen=True, eq=False)
class Scene:
    """`positions` is (groups, frames, points, dimensions), with +Y up and the view spanning -1 to 1.

    Each group's points are in the order of their final height. `steps` and `times` label the frames.
    """

    positions: np.ndarray
    steps: np.ndarray
    times: np.ndarray
    metadata: dict[str, Any]


def planar_scene(folder: StrPath, extent: float, points: int) -> Scene:
    """Up to 51 states of the first seed, from `injected/<dataset>/<config>`. The view spans ±`extent`."""
    run = read_trajectories(Path(folder, "trajectories.parquet"))
    steps = _spaced(run, 51)
    positions = _by_final_height(run.positions[:1, steps, :points] / extent)
    return Scene(positions, steps, run.times[steps], run.metadata)


def shape_scene(folder: StrPath, shapes: int, frames: int, points: int) -> Scene:
    """The first shapes of `diffpcg/<category>/<variant>`, at evenly spaced steps that include both ends."""
    run = read_trajectories(Path(folder, "trajectories.parquet"))
    steps = _spaced(run, frames)
    positions = turn_up(run.positions[:shapes, steps, :points], run.metadata["up"], "y").astype(np.float64)
    # Quantiles, so that a stray point neither moves nor shrinks the shape.
    positions -= np.quantile(positions[:, -1:], [0.005, 0.995], axis=2, keepdims=True).mean(axis=0)
    radius = np.quantile(np.linalg.norm(positions[:, -1:], axis=-1, keepdims=True), 0.99, 2, keepdims=True)
    positions /= 1.2 * np.where(radius > 0, radius, 1)
    return Scene(_by_final_height(positions), steps, run.times[steps], run.metadata)


def _spaced(run: Trajectories, frames: int) -> np.ndarray:
    return np.linspace(0, len(run.times) - 1, min(frames, len(run.times))).round().astype(int)


def _by_final_height(positions: np.ndarray) -> np.ndarray:
    return np.take_along_axis(positions, positions[:, -1:, :, 1:2].argsort(axis=2), axis=2)

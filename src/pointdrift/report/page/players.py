"""What the two players show, quantised and thinned to a size that the number of models barely changes."""

import base64
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pointdrift.data.planar import load_planar
from pointdrift.parquet import read_parquet
from pointdrift.report.diffpcg.labels import provenance
from pointdrift.report.injected.stored import made_from
from pointdrift.report.page.scenes import Scene, planar_scene, shape_scene

#: For the folder of each data set or category, the folder of each of its models, by name.
Runs = Mapping[str, Mapping[str, str]]
#: How many coordinates all of a player's models share. Each takes about a byte.
PLANAR_BUDGET, SHAPE_BUDGET = 1_600_000, 2_400_000
#: Shapes, frames and points of a 3D model, from the most to the least that is worth showing.
_DETAIL = [(4, 51, 2048), (4, 26, 1024), (3, 26, 1024), (1, 26, 1024), (1, 11, 1024), (1, 8, 512)]


def pack(values: np.ndarray, levels: int = 400) -> dict[str, Any]:
    """Round to multiples of 1 / `levels`, and deflate the changes along the first axis as int16.

    Values are clipped far outside the view. `unpack` in player.js undoes this.
    """
    whole = np.round(values * levels).clip(-16_000, 16_000).astype(np.int16)
    changes = np.diff(whole, axis=0, prepend=0).astype("<i2")
    data = base64.b64encode(zlib.compress(changes.tobytes())).decode()
    return {"shape": values.shape, "levels": levels, "data": data}


def planar_player(runs: Runs) -> list[dict[str, Any]]:
    """For each data set: its points, and each model's trajectories and drift."""
    points = int(np.clip(PLANAR_BUDGET // (max(1, sum(map(len, runs.values()))) * 51 * 2), 200, 1500))
    subjects = []
    for dataset, folders in runs.items():
        data = load_planar(Path(dataset, "data.parquet"))
        models = []
        for name, folder in folders.items():
            scene = planar_scene(folder, data.extent, points)
            note = f"{made_from(scene.metadata)} The first seed's first {scene.positions.shape[2]:,} samples."
            models.append(
                {
                    **_model(name, scene, note),
                    "drift": None if scene.metadata.get("compared") else _drift(Path(folder)),
                }
            )
        shown = np.random.default_rng(0).permutation(data.train)[:1500] / data.extent
        subjects.append({"name": data.metadata["name"], "data": pack(shown), "models": models})
    return subjects


def shape_player(runs: Runs) -> list[dict[str, Any]]:
    """For each category: the trajectories of each model's first shapes."""
    detail = shape_detail(sum(map(len, runs.values())))
    subjects = []
    for folders in runs.values():
        scenes = [shape_scene(folder, *detail) for folder in folders.values()]
        metadata, models = scenes[0].metadata, list(map(_shape_model, folders, scenes))
        subjects.append({"name": metadata["category"], "source": metadata["source"], "models": models})
    return subjects


def shape_detail(models: int) -> tuple[int, int, int]:
    """The most shapes, frames and points that each of this many 3D models shows."""
    return next((detail for detail in _DETAIL if 3 * models * np.prod(detail) <= SHAPE_BUDGET), _DETAIL[-1])


def _shape_model(name: str, scene: Scene) -> dict[str, Any]:
    _, frames, points, _ = scene.positions.shape
    states = scene.steps[-1] + 1
    kept = "every step" if frames == states else f"{frames} of the sampler's {states} states"
    note = (
        f"{provenance(scene.metadata['source'], scene.metadata.get('size'))} "
        f"The first samples, not a selection: {points:,} points at {kept}."
    )
    return _model(name, scene, note)


def _model(name: str, scene: Scene, note: str) -> dict[str, Any]:
    return {
        "name": name,
        "note": note,
        "steps": scene.steps.tolist(),
        "times": scene.times.tolist(),
        "clouds": [pack(cloud) for cloud in scene.positions],
    }


def _drift(folder: Path) -> dict[str, Any]:
    """(moves, x, y, 2) arrows of length √(|drift| / the move's strongest), as drifts differ a hundredfold."""
    table = read_parquet(folder / "drift.parquet")[0].sort_values(["step", "x", "y"])
    vectors = table[["dx", "dy"]].to_numpy().reshape(*table[["step", "x", "y"]].nunique(), 2)
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)
    strongest = np.maximum(lengths, np.quantile(lengths, 0.95, axis=(1, 2), keepdims=True))
    return pack(vectors / np.sqrt(lengths * strongest), levels=40)

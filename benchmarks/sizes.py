"""Peak memory at the largest sizes, beside the clouds themselves.

Clouds of 2,048 points would take an hour there. So the command scores clouds of few points, which fills the
same table of bounds, and what grows with the points is measured on fewer shapes and scaled up.
"""

import tempfile
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import pointdrift
from benchmarks.harness import POINTDRIFT, Result, command_cost, read

FEW_POINTS = 16
#: The run at 2,048 points has this many samples and references, and five times as many training shapes.
FEW_SHAPES = 400


def run(data: Path) -> Iterator[Result]:
    airplanes = read(data, "shapenet/02691156", 7 * FEW_SHAPES)
    growing = traced_megabytes(*np.split(airplanes, [FEW_SHAPES, 2 * FEW_SHAPES])) / FEW_SHAPES
    for shapes, train, distances, limit in ((5200, 0, ["cd", "emd"], 2000), (10_000, 50_000, ["emd"], 4000)):
        work = f"Peak memory, {shapes:,} against {shapes:,}" + f" with {train:,} training shapes" * (
            train > 0
        )
        peak = command_megabytes(airplanes[0, :FEW_POINTS], shapes, train, distances)
        yield Result(f"{work}, {FEW_POINTS} points", "the limit", peak, limit, 1, "MB")
        yield Result(f"{work}, scaled to 2,048 points", "the limit", peak + growing * shapes, limit, 1, "MB")


def command_megabytes(cloud: np.ndarray, shapes: int, train: int, distances: list[str]) -> float:
    """Every shape is `cloud`, stretched in its own way."""
    random = np.random.default_rng(0)
    clouds = cloud * random.uniform(0.5, 2, (2 * shapes + train, 1, 3)).astype(np.float32)
    # So many stretches leave no gap between them, and the copy test needs some references that are new.
    blurred = clouds[shapes : 2 * shapes : 25]
    blurred += random.normal(0, 0.2 * cloud.std(), blurred.shape)
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{name}.npy") for name in ("samples", "reference", "train")]
        for file, part in zip(files, np.split(clouds, [shapes, 2 * shapes]), strict=True):
            np.save(file, part)
        options = [f"--distance={name}" for name in distances] + [f"--train={files[2]}"] * (train > 0)
        _, peak = command_cost(POINTDRIFT, "evaluate", *files[:2], *options, "--threads=1")
    return peak - clouds.nbytes / 1e6


def traced_megabytes(samples: np.ndarray, reference: np.ndarray, train: np.ndarray) -> float:
    """The most that scoring allocates at once. CD keeps more for each cloud than EMD does."""
    pointdrift.evaluate(
        samples[:64, :64], reference[:64, :64], train=train[:64], threads=1
    )  # Loads the code.
    tracemalloc.start()
    try:
        pointdrift.evaluate(samples, reference, "cd", train=train, threads=1)
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()

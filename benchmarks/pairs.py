"""Distances between two clouds, and between two batches with a gradient."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import ot
import torch
from pykdtree.kdtree import KDTree

import pointdrift
from benchmarks.harness import Result, cpu_seconds, read
from benchmarks.scoring import pot, pykdtree
from pointdrift.data.builtin.generate import builtin_cloud

TREES = "pykdtree, trees built in the call"


def run(data: Path) -> Iterator[Result]:
    cars = read(data, "shapenet/02958343", 64)
    yield from chamfer(cars)
    yield from emd(cars)
    yield from as_a_loss(cars)


def chamfer(cars: np.ndarray) -> Iterator[Result]:
    def by_trees(a: np.ndarray, b: np.ndarray) -> float:
        return pykdtree(a, KDTree(a), b, KDTree(b))

    surface = builtin_cloud("car", "val", 0, 2_000_000).reshape(2, 1, -1, 3)
    for what, clouds, repeats, target in (
        ("one pair of 2,048 points", cars.reshape(2, 32, -1, 3), 7, 3),
        ("a million points on a surface", surface, 1, 2),
    ):
        for dtype in ("float32", "float64"):
            seconds = per_pair(pointdrift.chamfer, by_trees, *clouds.astype(dtype), repeats)
            yield Result(f"`chamfer`, {what}, {dtype}", TREES, *seconds, target)


def emd(cars: np.ndarray) -> Iterator[Result]:
    def exact(a: np.ndarray, b: np.ndarray) -> float:
        return pointdrift.emd(a, b, tolerance=0)

    for what, ours, points, target in (
        ("2,048 against 2,000 points", pointdrift.emd, 2000, 5),
        ("one pair of 2,048 points, `tolerance=0`", exact, 2048, None),
    ):
        yield Result(f"`emd`, {what}", "POT", *per_pair(ours, pot, cars[:8], cars[8:16, :points], 2), target)


def per_pair(ours: Callable, theirs: Callable, a: np.ndarray, b: np.ndarray, repeats: int) -> list[float]:
    """The seconds that each takes for a pair. They take turns, and must agree."""
    ours(a[0], b[0])  # Compiles, or loads the cache.
    values: dict[Callable, list[float]] = {}

    def seconds(distance: Callable) -> float:
        return cpu_seconds(lambda: values.update({distance: list(map(distance, a, b))})) / len(a)

    rounds = [[seconds(ours), seconds(theirs)] for _ in range(repeats)]
    np.testing.assert_allclose(values[ours], values[theirs], rtol=1e-4)
    return np.min(rounds, axis=0).tolist()


def as_a_loss(cars: np.ndarray) -> Iterator[Result]:
    """The peers work pair by pair, which suits a CPU's cache. Each is timed on two pairs."""
    torch.set_num_threads(1)
    x, y = torch.tensor(cars[:32], requires_grad=True), torch.tensor(cars[32:64])

    def by_cdist(a: torch.Tensor, b: torch.Tensor) -> None:
        distances = torch.cdist(a, b)
        sum(distances.min(axis).values.square().mean() for axis in (0, 1)).backward()

    def by_pot(a: torch.Tensor, b: torch.Tensor) -> None:
        mass = torch.full((len(a),), 1 / len(a))
        ot.emd2(mass, mass, torch.cdist(a, b), numItermax=10**8).backward()

    for ours, peer, theirs, target in (
        (pointdrift.chamfer, "`torch.cdist`", by_cdist, 10),
        (pointdrift.emd, "POT's torch back end", by_pot, 20),
    ):
        seconds = cpu_seconds(lambda ours=ours: ours(x, y).sum().backward(), 3)
        peers = 16 * cpu_seconds(lambda theirs=theirs: [theirs(x[row], y[row]) for row in (0, 1)], 2)
        yield Result(
            f"`{ours.__name__}` with its gradient, 32 pairs of 2,048 points", peer, seconds, peers, target
        )

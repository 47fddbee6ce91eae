"""Distances between two clouds, and between two batches with a gradient."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import ot
import torch

import pointdrift
from benchmarks.harness import Result, cpu_seconds, read


def run(data: Path) -> Iterator[Result]:
    yield from as_a_loss(read(data, "shapenet/02958343"))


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

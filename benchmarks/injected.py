"""InJecteD against a plain torch loop that trains one model at a time."""

import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import torch
from torch import nn

from benchmarks.harness import POINTDRIFT, Result, command_cost, cpu_seconds
from pointdrift.data.planar import Planar, prepare
from pointdrift.data.sources.datasaurus import packaged_datasaurus
from pointdrift.models.mlp import Mlp
from pointdrift.training.planar.fit import train, train_seeds
from pointdrift.training.planar.recipes import RECIPES, Recipe

EPOCHS, SEEDS, DATASETS = 2000, 5, 3
#: The peer's cost is the same every epoch, so it is timed on a twentieth of them.
PEER_EPOCHS = 100
PEER = "plain torch loop"


def run(data: Path) -> Iterator[Result]:
    dino = prepare(packaged_datasaurus("dino"), {})
    train(dino, RECIPES["tuned"], 1, 0)  # Compiles the kernel, once for an installation.
    plain_loop(dino, RECIPES["tuned"], 1)
    ours = {
        name: cpu_seconds(lambda recipe=recipe: train_seeds(dino, recipe, EPOCHS, SEEDS)) / SEEDS
        for name, recipe in RECIPES.items()
    }
    tuned = ours.pop("tuned")
    theirs = {
        name: cpu_seconds(lambda name=name: plain_loop(dino, RECIPES[name], PEER_EPOCHS))
        * EPOCHS
        / PEER_EPOCHS
        for name in ours
    }
    for name in ours:
        yield Result(f"Train {name}, a model of five", PEER, ours[name], theirs[name], target=4)
    yield Result(
        "Train tuned, a model of five", "our quickest paper configuration", tuned, min(ours.values()), 1
    )
    with tempfile.TemporaryDirectory() as folder:
        whole, _ = command_cost(POINTDRIFT, "run", "injected", "--cores", 1, cwd=Path(folder))
    twelve = DATASETS * sum(theirs.values())
    yield Result("snakemake injected: 75 models, every plot", f"{PEER}, 12 models", whole, twelve, 1 / 1.5)


def plain_loop(data: Planar, recipe: Recipe, epochs: int) -> None:
    """The usual way: nn.Linear, autograd, clip_grad_norm_ and Adam, on batches sliced from a tensor."""
    model = Mlp(recipe.config, 0)
    layers = [part for pair in pairwise(model.widths) for part in (nn.Linear(*pair), nn.ReLU())]
    network = nn.Sequential(*layers[:-1])
    optimiser = torch.optim.Adam(network.parameters(), recipe.rate)
    points = torch.tensor(data.train).float().repeat(data.copies, 1)
    alpha_bar = torch.tensor(model.schedule.alpha_bar).float()[:, None]
    signal, spread = alpha_bar.sqrt(), (1 - alpha_bar).sqrt()
    for _ in range(epochs):
        for clean in points[torch.randperm(len(points))].split(recipe.batch):
            t, noise = torch.randint(1, len(alpha_bar), (len(clean),)), torch.randn_like(clean)
            predicted = network(model.features(signal[t] * clean + spread[t] * noise, t))
            optimiser.zero_grad()
            nn.functional.mse_loss(predicted, noise).backward()
            nn.utils.clip_grad_norm_(network.parameters(), recipe.clip)
            optimiser.step()

"""Training InJecteD's denoiser (eq. 6).

Nothing before the first layer is trained, so points are noised and embedded many batches at a time, and the
compiled loop does the rest.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from pointdrift.data.planar import Planar
from pointdrift.diffusion.process import diffuse, training_target
from pointdrift.models.mlp import Mlp
from pointdrift.models.planar import PlanarModel
from pointdrift.runtime.progress import progress
from pointdrift.training.planar.kernel import fit
from pointdrift.training.planar.recipe import Recipe

#: Points embedded at once: enough to hide torch's overhead, few enough to stay in the processor's cache.
_CHUNK = 4096
_LOSS_ROWS = 200
#: What trains one seed, with the arguments and results of `train`.
Trainer = Callable[[Planar, Recipe, int, int], tuple[PlanarModel, NDArray[np.float64]]]


def train_seeds(
    data: Planar, recipe: Recipe, epochs: int, seeds: int, trainer: Trainer | None = None
) -> tuple[list[PlanarModel], pd.DataFrame]:
    """A model for each seed, and their losses: `seed`, `epoch`, and the mean `loss` since the last row."""
    models, curves = [], []
    for seed in progress(range(seeds), what="training"):
        model, losses = (trainer or train)(data, recipe, epochs, seed)
        spans = np.array_split(losses, min(_LOSS_ROWS, epochs))
        epoch = np.cumsum([len(span) for span in spans]) / len(losses) * epochs
        models.append(model)
        curves.append(pd.DataFrame({"seed": seed, "epoch": epoch, "loss": [span.mean() for span in spans]}))
    return models, pd.concat(curves, ignore_index=True)


@torch.no_grad()
def train(data: Planar, recipe: Recipe, epochs: int, seed: int) -> tuple[Mlp, NDArray[np.float64]]:
    """One model and its loss at every step, which depend on no other seed."""
    model, rates = Mlp(recipe.config, seed), recipe.rates(epochs)
    parameters, widths = parameters_to_vector(model.parameters()).numpy(), np.array(model.widths)
    state = np.zeros((4, len(parameters)), np.float32)
    state[0] = parameters
    losses, stride = np.empty(len(rates)), _CHUNK // recipe.batch
    chunks = _examples(data, model, (stride, recipe.batch), np.random.default_rng(seed))
    for done, (inputs, targets) in zip(range(0, len(rates), stride), chunks, strict=False):
        count, span = len(rates) - done, slice(done, done + stride)
        losses[span] = fit(state, widths, inputs[:count], targets[:count], rates[span], done, recipe.clip)
    vector_to_parameters(torch.tensor(state[0]), model.parameters())
    return model, losses


def _examples(
    data: Planar, model: Mlp, shape: tuple[int, int], random: np.random.Generator
) -> Iterator[tuple[NDArray[np.float32], NDArray[np.float32]]]:
    """Endless (steps, batch, width) inputs and targets, each point with a time and a noise of its own."""
    points, count = data.train.astype(np.float32), shape[0] * shape[1]
    alpha_bars = model.schedule.alpha_bar.astype(np.float32)[:, None]
    for rows in _shuffled(len(points), data.copies, count, random):
        t = random.integers(1, model.schedule.steps + 1, count)
        clean, noise, alpha_bar = map(
            torch.from_numpy,
            (points.take(rows, 0), random.standard_normal((count, 2), np.float32), alpha_bars.take(t, 0)),
        )
        inputs = model.features(diffuse(clean, noise, alpha_bar), torch.from_numpy(t))
        targets = training_target(model.config.target, clean, noise, alpha_bar)
        yield inputs.numpy().reshape(*shape, -1), targets.numpy().reshape(*shape, -1)


def _shuffled(rows: int, copies: int, count: int, random: np.random.Generator) -> Iterator[NDArray[np.int64]]:
    """Shuffled passes over `copies` of each row, end to end, `count` at a time."""
    waiting = np.empty(0, np.int64)
    while True:
        while len(waiting) < count:
            waiting = np.concatenate([waiting, random.permutation(rows * copies) % rows])
        yield waiting[:count]
        waiting = waiting[count:]

"""What each part of the `tuned` 3D model is worth: python -m benchmarks.quality.ablation FOLDER.

FOLDER holds one category's training clouds. A row undoes one change and trains for the same CPU time, or
changes only the prior or the sampling. Scores are on shapes set aside from FOLDER.
"""

import argparse
import copy
import math
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

import pointdrift
from pointdrift.data.readers.cloudsets import read_shapes
from pointdrift.metrics.copying import copy_test
from pointdrift.models.devices import choose_device
from pointdrift.models.encoding import encode
from pointdrift.models.shape_model import ShapeModel, untrained
from pointdrift.sampling.generation import reconstruct, sample
from pointdrift.training.checkpoints import Checkpoints
from pointdrift.training.flow_matching import Matching
from pointdrift.training.recipe import Recipe
from pointdrift.training.recipes import recipe
from pointdrift.training.shapes import train
from pointdrift.training.trainer import optimise

SECONDS, SET_ASIDE, RECONSTRUCTED, POINTS = 30, 150, 50, 1024
TUNED, PAPER = recipe("tuned", "small"), replace(recipe("cnf", "small"), snapshots=0)


# A step shrinks the weights by the rate times the decay, and that product stays.
ADAM = replace(
    TUNED.optimiser,
    muon=0,
    weight_decay=TUNED.optimiser.weight_decay * TUNED.optimiser.muon / TUNED.optimiser.adam,
)
RETRAINED = {
    "Unlikely points not faded out": replace(TUNED, margin=math.inf),
    "No stretching": replace(TUNED, stretch=0),
    "Adam alone, with the same weight decay": replace(TUNED, optimiser=ADAM),
    "`cnf`": PAPER,
}
RESAMPLED = {
    "Independent starting points": {"even_start": False},
    "DDIM": {"sampler": "ddim"},
}


def trained(chosen: Recipe, shapes: np.ndarray, folder: Path) -> ShapeModel:
    """For about SECONDS, going by a short trial. A prior that is fitted afterwards comes on top."""

    def run(attempt: Recipe, steps: int) -> tuple[ShapeModel, float]:
        attempt = replace(attempt, optimiser=replace(attempt.optimiser, steps=steps))
        saving = {"checkpoint_folder": folder, "checkpoint_seconds": math.inf}
        model, outcome = train(attempt, [shapes], {"up": "y"}, seed=0, device=torch.device("cpu"), **saving)
        return model, outcome.seconds / steps

    trial = replace(chosen, prior_stage=None, config=replace(chosen.config, prior=None))
    return run(chosen, round(SECONDS / run(trial if chosen.prior_stage else chosen, 75)[1]))[0]


def models(shapes: np.ndarray, folder: Path) -> Iterator[tuple[str, ShapeModel]]:
    yield "`tuned`", (tuned := trained(TUNED, shapes, folder))
    for name, changes in RESAMPLED.items():
        changed = copy.deepcopy(tuned)
        changed.config = replace(tuned.config, **changes)
        yield name, changed
    changed = copy.deepcopy(tuned)
    changed.denoiser.min_weight = 0
    yield "Faint Gaussians kept", changed
    tuned.prior = untrained(TUNED.config, 0, {}).prior
    matching = Matching(tuned.prior, encode(tuned, shapes))
    yield "No flow: the latents' own Gaussian", tuned
    optimise(tuned.prior, matching, TUNED.prior_stage, 0, Checkpoints(folder, "unguarded", math.inf))
    yield "A flow of full width, with no guard against copying", tuned
    for name, chosen in RETRAINED.items():
        yield name, trained(chosen, shapes, folder)


def scores(model: ShapeModel, shapes: np.ndarray, aside: np.ndarray) -> str:
    began = time.process_time()
    samples = sample(model, len(aside), aside.shape[1], seed=0)
    seconds = (time.process_time() - began) / len(aside)
    pairs = list(zip(reconstruct(model, aside[:RECONSTRUCTED], aside.shape[1], seed=0), aside, strict=False))
    cd, emd = (np.mean([error(*pair) for pair in pairs]) for error in (pointdrift.chamfer, pointdrift.emd))
    accuracy = pointdrift.evaluate(samples, aside, "cd", threads=1).nna_cd
    copies = copy_test(samples, shapes, aside, threads=1)["copy_measure"]
    return f"{1e3 * cd:.3f} | {100 * emd:.2f} | {100 * accuracy:.1f} | {copies:.2f} | {1e3 * seconds:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    random = np.random.default_rng(0)
    clouds = random.permutation(random.permutation(read_shapes(parser.parse_args().folder)), axis=1)
    aside, shapes = clouds[:SET_ASIDE, :POINTS], clouds[SET_ASIDE:]
    choose_device("cpu", 1)
    print("| Model | CD × 10³ | EMD × 10² | 1-NNA-CD | Copy measure | Sampling, ms |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for name, model in models(shapes, Path(folder)):
            print(f"| {name} | {scores(model, shapes[:, :POINTS], aside)} |", flush=True)


if __name__ == "__main__":
    main()

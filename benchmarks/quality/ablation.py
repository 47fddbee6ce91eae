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
from pointdrift.data.cloudsets import read_shapes
from pointdrift.metrics.copying import copy_test
from pointdrift.models.devices import choose_device
from pointdrift.models.diffpcg import ShapeModel, untrained
from pointdrift.models.encoding import encode
from pointdrift.models.generation import reconstruct, sample
from pointdrift.training.checkpoints import Checkpoints
from pointdrift.training.descent import descend
from pointdrift.training.diffpcg import train
from pointdrift.training.matching import Matching
from pointdrift.training.recipe import Recipe
from pointdrift.training.recipes import recipe

SECONDS, SET_ASIDE, RECONSTRUCTED, POINTS = 30, 150, 50, 1024
TUNED, PAPER = recipe("tuned", "small"), replace(recipe("cnf", "small"), snapshots=0)
TOKENS = {"tokens": TUNED.blueprint.encoder["tokens"]}


def built(**changes: object) -> Recipe:
    return replace(TUNED, blueprint=replace(TUNED.blueprint, **changes))


# fmt: off
NEURAL = built(
    denoiser={
        "kind": "token-denoiser", **TOKENS, "token_width": 64, "heads": 2, "context": 128,
        "waves": 8, "highest": 24, "width": 128, "depth": 4, "attending": [0, 2],
    },
    schedule={"kind": "lognormal", "steps": 200, "median": 0.25, "spread": 1.2}, target="v",
)
# fmt: on
# A step shrinks the weights by the rate times the decay, and that product stays.
ADAM = replace(
    TUNED.descent, muon=0, weight_decay=TUNED.descent.weight_decay * TUNED.descent.muon / TUNED.descent.adam
)
RETRAINED = {
    "A neural denoiser that attends to the tokens": replace(
        NEURAL, points=128, witnesses=512, kl_weight=1e-5
    ),
    "An encoder without places": built(encoder={"kind": "token-encoder", **TOKENS, "waves": 5, "width": 64}),
    "Unlikely points not faded out": replace(TUNED, margin=math.inf),
    "No stretching": replace(TUNED, stretch=0),
    "Adam alone, with the same weight decay": replace(TUNED, descent=ADAM),
    "`cnf`": PAPER,
}
RESAMPLED = {
    "Independent starting points": {"even_start": False},
    "DDIM": {"sampler": "ddim"},
    "Faint Gaussians kept": {"faintest": 0},
}


def trained(chosen: Recipe, shapes: np.ndarray, folder: Path) -> ShapeModel:
    """For about SECONDS, going by a short trial. A prior that is fitted afterwards comes on top."""

    def run(attempt: Recipe, steps: int) -> tuple[ShapeModel, float]:
        attempt = replace(attempt, descent=replace(attempt.descent, steps=steps))
        saving = {"checkpoint_folder": folder, "checkpoint_seconds": math.inf}
        model, outcome = train(attempt, [shapes], {"up": "y"}, seed=0, device=torch.device("cpu"), **saving)
        return model, outcome.seconds / steps

    trial = replace(chosen, afterwards=None, blueprint=replace(chosen.blueprint, prior=None))
    return run(chosen, round(SECONDS / run(trial if chosen.afterwards else chosen, 75)[1]))[0]


def models(shapes: np.ndarray, folder: Path) -> Iterator[tuple[str, ShapeModel]]:
    yield "`tuned`", (tuned := trained(TUNED, shapes, folder))
    for name, changes in RESAMPLED.items():
        changed = copy.deepcopy(tuned)
        changed.blueprint = replace(tuned.blueprint, **changes)
        yield name, changed
    tuned.prior = untrained(TUNED.blueprint, 0, {}).prior
    matching = Matching(tuned.prior, encode(tuned, shapes))
    yield "No flow: the latents' own Gaussian", tuned
    descend(tuned.prior, matching, TUNED.afterwards, 0, Checkpoints(folder, "unguarded", math.inf))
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

"""What each part of the `tuned` 3D model is worth: python -m benchmarks.quality.ablation FOLDER.

FOLDER holds one category's training clouds. A row undoes one change and trains for the same CPU time, or
changes only the sampling. Scores are on shapes set aside from FOLDER.
"""

import argparse
import copy
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import pointdrift
from pointdrift.data.cloudsets import read_cloud_set
from pointdrift.models.devices import choose_device
from pointdrift.models.diffpcg import ShapeModel
from pointdrift.models.generation import reconstruct, sample
from pointdrift.models.priors import GaussianPrior
from pointdrift.training.diffpcg import train
from pointdrift.training.recipes import Recipe, recipe

SECONDS, SET_ASIDE, RECONSTRUCTED = 45, 200, 64
TUNED, PAPER = recipe("tuned", "small"), replace(recipe("cnf", "small"), snapshots=0)


def built(**changes: object) -> Recipe:
    return replace(TUNED, blueprint=replace(TUNED.blueprint, **changes))


RETRAINED = {
    "No attention to tokens": built(denoiser={**TUNED.blueprint.denoiser, "attending": []}),
    "PVCNN encoder": built(encoder=PAPER.blueprint.encoder),
    "Linear β and ε": built(schedule=PAPER.blueprint.schedule, target="epsilon"),
    "Adam alone": replace(TUNED, descent=replace(TUNED.descent, muon=0)),
    "Target not averaged": replace(TUNED, witnesses=0),
    "`cnf`": PAPER,
}
RESAMPLED = {"Independent starting points": {"even_start": False}, "DDIM": {"sampler": "ddim"}}


def trained(chosen: Recipe, shapes: np.ndarray) -> ShapeModel:
    """For about SECONDS, going by a short trial. A prior that is fitted afterwards comes on top."""

    def run(attempt: Recipe, steps: int) -> tuple[ShapeModel, float]:
        with tempfile.TemporaryDirectory() as folder:
            model, outcome = train(
                replace(attempt, descent=replace(attempt.descent, steps=steps)),
                [shapes],
                {"up": "y"},
                seed=0,
                device=choose_device("cpu", 1),
                checkpoint_folder=Path(folder),
                checkpoint_seconds=np.inf,
            )
        return model, outcome.seconds / steps

    trial = replace(chosen, afterwards=None, blueprint=replace(chosen.blueprint, prior=None))
    return run(chosen, round(SECONDS / run(trial if chosen.afterwards else chosen, 75)[1]))[0]


def report(name: str, model: ShapeModel, aside: np.ndarray) -> None:
    points, began = aside.shape[1], time.process_time()
    samples = sample(model, len(aside), points, seed=0)
    seconds = (time.process_time() - began) / len(aside)
    scores = pointdrift.evaluate(samples, aside, "cd", threads=1)
    copies = reconstruct(model, aside[:RECONSTRUCTED], points, seed=0)
    error = np.median([pointdrift.chamfer(*pair) for pair in zip(copies, aside, strict=False)])
    cells = f"{model.about['steps']:,} | {1e3 * error:.3f} | {100 * scores.nna_cd:.1f} | {seconds:.3f}"
    print(f"| {name} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    clouds = np.random.default_rng(0).permutation(np.stack(read_cloud_set(parser.parse_args().folder).clouds))
    aside, shapes = clouds[:SET_ASIDE], clouds[SET_ASIDE:]
    print("| Model | Steps | Reconstruction CD × 10³ | 1-NNA-CD | Sampling, s a shape |")
    print("| --- | --- | --- | --- | --- |")
    tuned = trained(TUNED, shapes)
    report("`tuned`", tuned, aside)
    for name, changes in RESAMPLED.items():
        changed = copy.deepcopy(tuned)
        changed.blueprint = replace(tuned.blueprint, **changes)
        report(name, changed, aside)
    tuned.prior = GaussianPrior(tuned.blueprint.latent)
    report("No flow: N(0, I) as the prior", tuned, aside)
    for name, chosen in RETRAINED.items():
        report(name, trained(chosen, shapes), aside)


if __name__ == "__main__":
    main()

"""Sampling 3D shapes on one core. The cost does not depend on the weights, so the models are untrained."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Result, cpu_seconds
from pointdrift.models.devices import choose_device
from pointdrift.models.shape_model import untrained
from pointdrift.sampling.generation import sample
from pointdrift.training.recipes import recipe


def run(data: Path) -> Iterator[Result]:
    choose_device("cpu", 1)

    def each(variant: str, shapes: int) -> float:
        model = untrained(recipe(variant, "medium").config, 0, {})
        return cpu_seconds(lambda: sample(model, shapes, 2048, 0), repeats=2) / shapes

    work = "Sample a shape of 2,048 points, `tuned` at size `medium`"
    yield Result(work, "the paper's model at that size", each("tuned", 16), each("cnf", 4), target=2)

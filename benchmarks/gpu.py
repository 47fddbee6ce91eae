"""Training and sampling on a GPU, against a plain float32 eager loop over the same model and loss.

Soft matching on a GPU is set against the same dense form on one core.
"""

import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

import pointdrift
from benchmarks import soft
from benchmarks.harness import Result
from pointdrift.diffusion.process import to_noise
from pointdrift.diffusion.samplers import ancestral
from pointdrift.measure.diffpcg.sampling import fused
from pointdrift.models.parts import PartMixture
from pointdrift.models.shape_model import ShapeModel, untrained
from pointdrift.sampling.generation import sample
from pointdrift.training.batches import BatchSampler
from pointdrift.training.recipe import Recipe
from pointdrift.training.recipes import recipe
from pointdrift.training.shapes import objective, train
from pointdrift.training.trainer import LOG_INTERVAL

PEER = "plain float32 eager loop"
PEER_BATCH = 32
STEPS = {"cnf": 500, "tuned": 1000}


def run(data: Path) -> Iterator[Result]:
    if not torch.cuda.is_available():
        print("gpu: skipped, as torch finds no GPU", file=sys.stderr)
        return
    for variant, steps in STEPS.items():
        yield from compare(torch.device("cuda"), variant, "full", steps, shapes=64, points=2048)
    yield compare_soft_matching(torch.device("cuda"), shapes=32, points=2048)


def compare(
    device: torch.device, variant: str, size: str, steps: int, shapes: int, points: int
) -> Iterator[Result]:
    """The cost hardly depends on what the points are, so the clouds are random."""
    stack = np.random.default_rng(0).standard_normal((4 * shapes, points, 3), dtype=np.float32)
    name = f"`{variant}` at size `{size}`"

    def lasting(steps: int) -> Recipe:
        chosen = recipe(variant, size, steps)
        return replace(chosen, prior_stage=chosen.prior_stage and replace(chosen.prior_stage, steps=1))

    def training(steps: int) -> None:
        with tempfile.TemporaryDirectory() as folder:
            saving = {"checkpoint_folder": Path(folder), "checkpoint_seconds": 300}
            train(lasting(steps), [stack], {"up": "y"}, seed=0, device=device, **saving)

    ours = wall_seconds(training, steps, 1)
    theirs = wall_seconds(lambda steps: plain_training(lasting(steps), stack, device), steps, 1)
    yield Result(f"Train {name} for {steps:,} steps, {device.type}", PEER, ours, theirs, 2)

    model = untrained(lasting(steps).config, 0, {}).to(device).requires_grad_(False)
    if isinstance(model.denoiser, PartMixture):
        return  # It samples in plain float32 anyway.
    theirs = wall_seconds(lambda shapes: plain_sampling(model, shapes, points), shapes, PEER_BATCH)
    with fused(model, lambda: sample(model, shapes, points, 0)):
        ours = wall_seconds(lambda shapes: sample(model, shapes, points, 0), shapes, 1)
    yield Result(f"Sample {shapes} shapes of {points:,} points, {name}, {device.type}", PEER, ours, theirs, 2)


def compare_soft_matching(device: torch.device, shapes: int, points: int) -> Result:
    """The cost depends on how soon points fill up, so the clouds are unlike boxes of the usual size."""
    random = np.random.default_rng(0)
    clouds = random.uniform(-0.5, 0.5, (2, shapes, points, 3)) * random.uniform(0.1, 0.6, (2, shapes, 1, 3))

    def scoring(shapes: int) -> None:
        pointdrift.evaluate(*clouds[:, :shapes], "emd", protocol="pvd", device=device)

    work = f"All `pvd` EMD scores, {shapes} against {shapes} shapes of {points:,} points, {device.type}"
    theirs = soft.dense_seconds(*clouds, "pvd")
    return Result(work, f"{soft.PEER}, one core", wall_seconds(scoring, shapes, 2), theirs)


def wall_seconds(work: Callable[[int], object], amount: int, warm_up: int) -> float:
    """Time a second call, as the first compiles. All work here ends with a copy from the GPU, which waits."""
    work(min(amount, warm_up))
    start = time.perf_counter()
    work(amount)
    return time.perf_counter() - start


def plain_training(chosen: Recipe, stack: np.ndarray, device: torch.device) -> list[float]:
    model = untrained(chosen.config, 0, {}).to(device)
    losses_of = objective(model, chosen, BatchSampler([stack], False, device, resident=False), "y")
    model.process.precision = nullcontext
    optimiser = torch.optim.Adam(model.parameters(), chosen.optimiser.adam)
    random, losses = torch.Generator(device).manual_seed(0), []
    for step in range(1, chosen.optimiser.steps + 1):
        optimiser.zero_grad()
        loss = losses_of(random)["loss"]
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), chosen.optimiser.clip)
        optimiser.step()
        losses.append(loss.item())
        if step % LOG_INTERVAL == 0:
            model.prior.refine()
    return losses


def plain_sampling(model: ShapeModel, shapes: int, points: int) -> torch.Tensor:
    schedule, device = model.schedule.strided(model.config.sampler_steps), model.device

    def batch(draws: torch.Tensor) -> torch.Tensor:
        latents = model.prior.path(draws)[-1]

        def denoise(x: torch.Tensor, t: int) -> torch.Tensor:
            output = model.denoiser(
                x, torch.full((len(x),), t / model.schedule.steps, device=device), latents
            )
            return to_noise(model.config.target, output, x, float(model.schedule.alpha_bar[t]))

        states = ancestral(
            denoise,
            schedule,
            lambda: torch.randn(len(latents), points, 3, device=device),
        )
        return deque(states, maxlen=1)[0].x.cpu()

    draws = torch.randn(shapes, model.config.latent, device=device)
    return torch.cat([batch(part) for part in draws.split(PEER_BATCH)])

"""Training and sampling on a GPU, against a plain float32 eager loop over the same model and loss."""

import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import torch

from benchmarks.harness import Result
from pointdrift.diffusion.samplers import ancestral
from pointdrift.models.devices import compiled_on_gpu
from pointdrift.models.diffpcg import ShapeModel, untrained
from pointdrift.models.generation import sample
from pointdrift.training.diffpcg import train
from pointdrift.training.feed import Feed
from pointdrift.training.objective import Objective
from pointdrift.training.recipes import Recipe, recipe

PEER = "plain float32 eager loop"
PEER_BATCH = 32


def run(data: Path) -> Iterator[Result]:
    if not torch.cuda.is_available():
        print("gpu: skipped, as torch finds no GPU", file=sys.stderr)
        return
    yield from compare(torch.device("cuda"), "full", steps=200, shapes=64, points=2048)


def compare(device: torch.device, size: str, steps: int, shapes: int, points: int) -> Iterator[Result]:
    """The cost hardly depends on what the points are, so the clouds are random."""
    stack = np.random.default_rng(0).standard_normal((8 * shapes, 4 * points, 3), dtype=np.float32)
    chosen = recipe("cnf", size, steps)

    def tuned_training() -> None:
        with tempfile.TemporaryDirectory() as folder:
            saving = {"checkpoint_folder": Path(folder), "checkpoint_seconds": 300}
            train(chosen, [stack], {"up": "y"}, seed=0, device=device, **saving)

    ours, theirs = wall_seconds(tuned_training), wall_seconds(lambda: plain_training(chosen, stack, device))
    yield Result(f"Train `cnf` at size `{size}` for {steps} steps, {device.type}", PEER, ours, theirs, 2)

    model = untrained(chosen.blueprint, 0, {}).to(device).requires_grad_(False)
    theirs = wall_seconds(lambda: plain_sampling(model, shapes, points))
    model.denoiser.forward = compiled_on_gpu(model.denoiser.forward, device)
    ours = wall_seconds(lambda: sample(model, shapes, points, 0))
    yield Result(f"Sample {shapes} shapes of {points:,} points, {device.type}", PEER, ours, theirs, 2)


def wall_seconds(work: Callable[[], object]) -> float:
    """Time a second call, as the first compiles. All work here ends with a copy from the GPU, which waits."""
    work()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def plain_training(chosen: Recipe, stack: np.ndarray, device: torch.device) -> list[float]:
    model = untrained(chosen.blueprint, 0, {}).to(device)
    objective = Objective(model, chosen, Feed([stack], False, device, resident=False), "y")
    objective.precision = nullcontext()
    optimiser = torch.optim.Adam(model.parameters(), chosen.descent.adam)
    random, losses = torch.Generator(device).manual_seed(0), []
    for _ in range(chosen.descent.steps):
        optimiser.zero_grad()
        loss = objective(random)["loss"]
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), chosen.descent.clip)
        optimiser.step()
        losses.append(loss.item())
    return losses


def plain_sampling(model: ShapeModel, shapes: int, points: int) -> torch.Tensor:
    schedule, device = model.schedule.strided(model.blueprint.sampler_steps), model.device

    def batch(draws: torch.Tensor) -> torch.Tensor:
        latents = model.prior.path(draws)[-1]
        states = ancestral(
            lambda x, t: model.predict(x, torch.full((len(x),), t, device=device), latents),
            schedule,
            lambda: torch.randn(len(latents), points, 3, device=device),
        )
        return deque(states, maxlen=1)[0].x.cpu()

    draws = torch.randn(shapes, model.blueprint.latent, device=device)
    return torch.cat([batch(part) for part in draws.split(PEER_BATCH)])

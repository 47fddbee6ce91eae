"""Sampling for the workflow: resumable, timed, and with some whole trajectories."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from pointdrift.models.devices import clock
from pointdrift.models.encoding import Clouds
from pointdrift.models.shape_model import ShapeModel
from pointdrift.models.storage import checksum
from pointdrift.runtime.code_digest import code_digest
from pointdrift.runtime.progress import progress
from pointdrift.sampling.generation import batches, decode, prior_path, states, to_data_units
from pointdrift.training.checkpoints import Checkpoints
from pointdrift.trajectories.store import Trajectories

BLOCK = 64


def checkpoints_for(model: ShapeModel, work: Any, folder: Path, seconds: float) -> Checkpoints:
    """Checkpoints that hold only for this model, code, device and this `work`, which has a full repr."""
    where = model.device.type, torch.get_num_threads()
    key = model.config, checksum(model.state_dict(), {}), code_digest(Path(__file__)), where, work
    return Checkpoints(folder, repr(key), seconds)


@contextmanager
def fused(model: ShapeModel, rehearse: Callable[[], object]) -> Iterator[None]:
    """On a GPU, the model is compiled for the batches of `rehearse`. Other sizes run as they are."""
    if model.device.type != "cuda":
        yield
        return
    with model.compiled():
        rehearse()
        with torch.compiler.set_stance("eager_on_recompile"):
            yield


def in_blocks(
    model: ShapeModel, make: Callable[[range], Clouds], shapes: int, checkpoints: Checkpoints
) -> tuple[Clouds, float]:
    """Join what `make` returns for each run of shapes, and time it. A killed job keeps its finished runs."""
    done, saved = checkpoints.latest()
    made, seconds = ([saved["clouds"].numpy()], float(saved["seconds"])) if saved else ([], 0.0)
    with fused(model, lambda: make(range(min(BLOCK, shapes)))):
        for start in progress(range(done, shapes, BLOCK), what="sampling"):
            began, stop = clock(model.device), min(start + BLOCK, shapes)
            made.append(make(range(start, stop)))
            seconds += clock(model.device) - began
            if checkpoints.due():
                checkpoints.save(
                    stop, {"clouds": torch.tensor(np.concatenate(made)), "seconds": torch.tensor(seconds)}
                )
    return np.concatenate(made), seconds


def sample_set(
    model: ShapeModel, shapes: int, points: int, seed: int, checkpoints: Checkpoints
) -> tuple[Clouds, dict[str, Any]]:
    """What `generation.sample` returns, and notes on it."""
    latents = prior_path(model, shapes, seed)[-1]
    clouds, seconds = in_blocks(
        model,
        lambda run: decode(model, latents[run.start : run.stop], points, seed, run),
        shapes,
        checkpoints,
    )
    return clouds, {**model.metadata, "sample_seconds": seconds / shapes, "sample_device": model.device.type}


def record(model: ShapeModel, shapes: int, points: int, seed: int) -> tuple[Trajectories, Trajectories]:
    """The first samples' states, and each state before its step's noise, in the data's units."""
    latents = prior_path(model, shapes, seed)[-1]
    runs = [
        list(states(model, latents[run.start : run.stop], points, seed, run))
        for run in batches(model, shapes, points)
    ]
    times = np.array([state.t for state in runs[0]])
    metadata = {
        **model.metadata,
        "sampler": model.config.sampler,
        "center": model.center.tolist(),
        "scale": model.scale.item(),
        "alpha_bar": model.schedule.alpha_bar[times].tolist(),
    }

    def stored(field: str) -> Trajectories:
        stacks = [torch.stack([getattr(state, field) for state in run], 1) for run in runs]
        return Trajectories(to_data_units(model, torch.cat(stacks)), times, "shape", metadata)

    return stored("x"), stored("mean")

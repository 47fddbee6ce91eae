"""Training a shape model, from stacks of clouds to weights."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from pointdrift.code_digest import code_digest
from pointdrift.models.diffpcg import ShapeModel, untrained
from pointdrift.training.checkpoints import Checkpoints
from pointdrift.training.descent import Outcome, descend
from pointdrift.training.feed import Feed, Stack
from pointdrift.training.objective import Objective
from pointdrift.training.recipes import Recipe


def train(
    recipe: Recipe,
    stacks: Sequence[Stack],
    about: dict[str, Any],
    *,
    seed: int,
    device: torch.device,
    checkpoint_folder: Path,
    checkpoint_seconds: float,
) -> tuple[ShapeModel, Outcome]:
    """Train on stacks of clouds, (S, N, 3) each. `about` goes into the model, and names the `up` axis."""
    feed = Feed(stacks, recipe.blueprint.normalise == "each", device)
    model = untrained(recipe.blueprint, seed, about).to(device)
    model.center.copy_(torch.tensor(feed.center))
    model.scale.fill_(feed.scale)
    if device.type == "cuda":
        model.denoiser.compile()
    key = repr((recipe, seed, about["up"], feed.digest, code_digest(Path(__file__))))
    checkpoints = Checkpoints(checkpoint_folder, key, checkpoint_seconds)
    objective = Objective(model, recipe, feed, about["up"])
    outcome = descend(model, objective, recipe.descent, seed, checkpoints, recipe.snapshots)
    model.about = {
        **about,
        "seed": seed,
        "steps": recipe.descent.steps,
        "train_device": device.type,
        "data_digest": feed.digest,
    }
    return model.requires_grad_(False), outcome

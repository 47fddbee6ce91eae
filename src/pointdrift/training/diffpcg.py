"""Training a shape model, from stacks of clouds to weights."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.cluster.vq import kmeans2
from torch import nn

from pointdrift.code_digest import code_digest
from pointdrift.models.diffpcg import ShapeModel, untrained
from pointdrift.models.encoding import encode, placement_range
from pointdrift.models.matched_flow import MatchedFlow
from pointdrift.models.parts import PartEncoder, PartMixture
from pointdrift.training.checkpoints import Checkpoints
from pointdrift.training.descent import Outcome, descend
from pointdrift.training.feed import Feed, Stack
from pointdrift.training.matching import fit_prior, narrowed
from pointdrift.training.objective import Objective
from pointdrift.training.recipe import Recipe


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
    made = {
        "seed": seed,
        "steps": recipe.descent.steps,
        "train_device": device.type,
        "data_digest": feed.digest,
    }
    blueprint = recipe.blueprint
    if recipe.afterwards and blueprint.prior:
        blueprint = replace(blueprint, prior=narrowed(blueprint.prior, len(feed.shapes)))
    model = untrained(blueprint, seed, about | made).to(device)
    model.center.copy_(torch.tensor(feed.center))
    model.scale.fill_(feed.scale)
    model.about["placement"] = placement_range(model, feed.shapes)
    _place_tokens(model, feed, seed)

    def checkpoints(stage: str) -> Checkpoints:
        key = stage, recipe, model.about, torch.get_num_threads(), code_digest(Path(__file__))
        return Checkpoints(checkpoint_folder, repr(key), checkpoint_seconds)

    objective = Objective(model, recipe, feed, about["up"])
    objective.compile()
    trained = (
        nn.ModuleDict({"encoder": model.encoder, "denoiser": model.denoiser}) if recipe.afterwards else model
    )
    outcome = descend(
        trained,
        objective,
        recipe.descent,
        seed,
        checkpoints("shapes"),
        recipe.snapshots,
        feed.resident,
        objective.cnf,
    )
    if recipe.afterwards:
        assert isinstance(model.prior, MatchedFlow)
        latents = encode(model, feed.shapes)
        seconds = fit_prior(model.prior, latents, recipe.afterwards, seed, checkpoints("prior"))
        outcome = outcome._replace(seconds=outcome.seconds + seconds)
    return model.requires_grad_(False), outcome


@torch.no_grad()
def _place_tokens(model: ShapeModel, feed: Feed, seed: int) -> None:
    """Start the tokens, if the model has any with places, at the k-means centres of the pooled points."""
    placed = [part for part in (model.encoder, model.denoiser) if isinstance(part, PartEncoder | PartMixture)]
    if not placed:
        return
    points = feed.draw(8192, 1, torch.Generator(feed.device).manual_seed(seed))[:, 0].cpu().numpy()
    distinct = np.random.default_rng(seed).permutation(np.unique(points, axis=0))
    centres, _ = kmeans2(points, np.resize(distinct, placed[0].places.shape), 30, minit="matrix")
    for part in placed:
        part.places.copy_(torch.from_numpy(centres))

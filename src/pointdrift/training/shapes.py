"""Training a shape model, from stacks of clouds to weights."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.cluster.vq import kmeans2
from torch import Tensor, nn

from pointdrift.models.custom import Network
from pointdrift.models.encoding import encode, placement_range
from pointdrift.models.matched_flow import MatchedFlow
from pointdrift.models.parts import PartEncoder, PartMixture
from pointdrift.models.shape_model import ShapeModel, untrained
from pointdrift.models.storage import checksum
from pointdrift.runtime.code_digest import code_digest
from pointdrift.training.batches import BatchSampler, Stack, rotate, stretch
from pointdrift.training.checkpoints import Checkpoints
from pointdrift.training.flow_matching import fit_prior, narrowed
from pointdrift.training.recipe import Recipe
from pointdrift.training.trainer import Callback, Loss, Outcome, optimise


def train(
    recipe: Recipe,
    stacks: Sequence[Stack],
    metadata: dict[str, Any],
    *,
    seed: int,
    device: torch.device,
    checkpoint_folder: Path | None = None,
    checkpoint_seconds: float = 300,
    network: Network | None = None,
    weights: Mapping[str, Tensor] | None = None,
    callback: Callback | None = None,
) -> tuple[ShapeModel, Outcome]:
    """Train on stacks of clouds, (S, N, D) each. `metadata` goes into the model, and names the `up` axis.

    `network` is the user's denoiser, if the recipe has one. `weights` are those to start from.
    """
    config = recipe.config
    batches = BatchSampler(stacks, config.normalise == "each", device)
    run = {"seed": seed, "steps": recipe.optimiser.steps, "train_device": device.type}
    if recipe.prior_stage and config.prior:
        config = replace(config, prior=narrowed(config.prior, len(batches.shapes)))
    model = untrained(config, seed, metadata | run | {"data_digest": batches.digest}, network).to(device)
    trained: nn.Module = model
    if recipe.prior_stage:
        trained = nn.ModuleDict({"encoder": model.encoder, "denoiser": model.denoiser})
    if weights:
        trained.load_state_dict({name: weights[name] for name in trained.state_dict()})
    model.center.copy_(torch.tensor(batches.center))
    model.scale.fill_(batches.scale)
    model.metadata["placement"] = placement_range(model, batches.shapes)
    if not weights:
        _place_tokens(model, batches, seed)
    start = checksum(model.state_dict(), model.metadata)

    def checkpoints(stage: str) -> Checkpoints:
        key = stage, recipe, start, torch.get_num_threads(), code_digest(Path(__file__))
        return Checkpoints(checkpoint_folder, repr(key), checkpoint_seconds)

    def reporting(stage: str) -> Callback | None:
        return callback and (lambda row: callback({"stage": stage, **row}))

    with model.compiled():
        outcome = optimise(
            trained,
            objective(model, recipe, batches, metadata["up"]),
            recipe.optimiser,
            seed,
            checkpoints("shapes"),
            recipe.snapshots,
            batches.resident and model.denoiser.capturable,
            model.prior,
            reporting("shapes"),
        )
    if recipe.prior_stage:
        assert isinstance(model.prior, MatchedFlow)
        latents, stage = encode(model, batches.shapes), (checkpoints("prior"), reporting("prior"))
        seconds = fit_prior(model.prior, latents, recipe.prior_stage, seed, *stage)
        outcome = outcome._replace(seconds=outcome.seconds + seconds)
    return model.eval(), outcome


def objective(model: ShapeModel, recipe: Recipe, batches: BatchSampler, up: str) -> Loss:
    """The model's loss on a random batch (Diff-PCG's Algorithm 1)."""
    points = model.config.encoder_points + max(recipe.levels * recipe.points, recipe.stable_target_points)

    def loss(random: torch.Generator) -> dict[str, Tensor]:
        clouds = batches.draw(recipe.batch, points, random)
        if recipe.rotate:
            clouds = rotate(clouds, up, random)
        if recipe.stretch:
            clouds = stretch(clouds, recipe.stretch, random)
        return model.loss(clouds, recipe, random)

    return loss


@torch.no_grad()
def _place_tokens(model: ShapeModel, batches: BatchSampler, seed: int) -> None:
    """Start the tokens, if the model has any with places, at the k-means centres of the pooled points."""
    placed = [part for part in (model.encoder, model.denoiser) if isinstance(part, PartEncoder | PartMixture)]
    if not placed:
        return
    points = batches.draw(8192, 1, torch.Generator(batches.device).manual_seed(seed))[:, 0].cpu().numpy()
    distinct = np.random.default_rng(seed).permutation(np.unique(points, axis=0))
    centres, _ = kmeans2(points, np.resize(distinct, placed[0].places.shape), 30, minit="matrix")
    for part in placed:
        part.places.copy_(torch.from_numpy(centres))

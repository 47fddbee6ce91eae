"""Fitting a prior to the latents of a trained auto-encoder, by flow matching."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from pointdrift.models.config import Part
from pointdrift.models.devices import clock, mixed_precision
from pointdrift.models.matched_flow import MatchedFlow
from pointdrift.training.checkpoints import Checkpoints
from pointdrift.training.recipe import OptimiserConfig
from pointdrift.training.trainer import Callback, optimise

BATCH = 256
#: By then a flow has started to memorise its latents.
STEPS_PER_SHAPE = 4
#: The least `novelty` of the weights that are kept.
NOVEL = 0.95


def narrowed(prior: Part, shapes: int) -> Part:
    """The flow for so many shapes. On a few, a wide one memorises them before it learns what they share."""
    return {**prior, "width": min(prior["width"], 32 * max(2, round(shapes / 160)))}


class Matching:
    """The error of the flow's velocity on straight lines from Gaussian draws to latents."""

    def __init__(self, flow: MatchedFlow, latents: Tensor) -> None:
        self.flow, self.latents = flow, flow.align(latents)
        self.precision = mixed_precision(latents.device)

    def __call__(self, random: torch.Generator) -> dict[str, Tensor]:
        options: dict[str, Any] = {"generator": random, "device": random.device}
        end = self.latents[torch.randint(len(self.latents), (BATCH,), **options)]
        start = torch.randn(end.shape, **options)
        # Early times set how common each kind of shape is, and late ones tell near-identical shapes apart.
        time = (-0.2 + 1.3 * torch.randn(BATCH, 1, **options)).sigmoid()
        with self.precision:
            velocity = self.flow.velocity(time, start.lerp(end, time))
        return {"loss": (velocity - (end - start)).square().mean()}


def novelty(drawn: Tensor, latents: Tensor) -> float:
    """The distance to the nearest latent over that to the tenth, relative to unseen ones: 0 for copies.

    Training latents, each against the others, stand in for unseen ones.
    """

    def ratio(queries: Tensor, skipped: int) -> Tensor:
        count = min(10, len(latents) - 1) + skipped
        nearest = torch.cdist(queries, latents).square().topk(count, largest=False).values
        return (nearest[:, skipped] / nearest[:, -1].clamp_min(1e-12)).median()

    return (ratio(drawn, 0) / ratio(latents[:: -(-len(latents) // 2048)], 1)).item()


def fit_prior(
    flow: MatchedFlow,
    latents: Tensor,
    optimiser: OptimiserConfig,
    seed: int,
    checkpoints: Checkpoints,
    callback: Callback | None = None,
) -> float:
    """Train the flow, keep its last snapshot that does not copy, and return the seconds taken."""
    optimiser = replace(optimiser, steps=min(optimiser.steps, STEPS_PER_SHAPE * len(latents)))
    outcome = optimise(
        flow, Matching(flow, latents), optimiser, seed, checkpoints, 16, latents.is_cuda, callback=callback
    )
    began = clock(latents.device)
    noise = torch.randn(256, latents.shape[1], generator=torch.Generator().manual_seed(seed)).to(latents)
    for weights in reversed(outcome.snapshots.values()):
        flow.load_state_dict(weights, strict=False)
        with torch.no_grad():
            if novelty(flow.path(noise)[-1], latents) >= NOVEL:
                break
    return outcome.seconds + clock(latents.device) - began

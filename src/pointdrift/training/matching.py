"""Fitting a prior to the latents of a trained auto-encoder, by flow matching."""

from typing import Any

import torch
from torch import Tensor

from pointdrift.models.devices import mixed_precision
from pointdrift.models.matched_flow import MatchedFlow

BATCH = 256
#: A flow starts to memorise its latents after a number of steps that grows in step with their count.
STEPS_A_SHAPE = 4


class Matching:
    """The error of the flow's velocity on straight lines from Gaussian draws to latents."""

    def __init__(self, flow: MatchedFlow, latents: Tensor) -> None:
        self.flow, self.latents = flow, flow.align(latents)
        self.precision = mixed_precision(latents.device)

    def __call__(self, random: torch.Generator) -> dict[str, Tensor]:
        options: dict[str, Any] = {"generator": random, "device": random.device}
        end = self.latents[torch.randint(len(self.latents), (BATCH,), **options)]
        start = torch.randn(end.shape, **options)
        # Mostly late times, where near-identical shapes are told apart.
        time = (0.7 + 1.3 * torch.randn(BATCH, 1, **options)).sigmoid()
        with self.precision:
            velocity = self.flow.velocity(time, start.lerp(end, time))
        return {"loss": (velocity - (end - start)).square().mean()}

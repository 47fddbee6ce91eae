"""Fitting a prior to the latents of a trained auto-encoder, by flow matching."""

import torch
from torch import Tensor

from pointdrift.models.devices import mixed_precision
from pointdrift.models.matched_flow import MatchedFlow

BATCH = 256
#: A flow starts to memorise its latents after a number of steps that grows in step with their count.
STEPS_A_SHAPE = 2.0


class Matching:
    """The error of the flow's velocity on straight lines from Gaussian draws to latents."""

    def __init__(self, flow: MatchedFlow, latents: Tensor) -> None:
        flow.shift.copy_(latents.mean(0))
        flow.scale.copy_((latents - flow.shift).square().mean().sqrt().clamp_min(1e-6))
        self.flow, self.latents = flow, (latents - flow.shift) / flow.scale
        self.precision = mixed_precision(latents.device)

    def __call__(self, random: torch.Generator) -> dict[str, Tensor]:
        options = {"generator": random, "device": random.device}
        end = self.latents[torch.randint(len(self.latents), (BATCH,), **options)]
        start, time = torch.randn(end.shape, **options), torch.rand(BATCH, 1, **options)
        with self.precision:
            velocity = self.flow.velocity(time, start.lerp(end, time))
        return {"loss": (velocity - (end - start)).square().mean()}

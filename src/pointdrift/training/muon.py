"""Muon (Jordan et al., 2024): momentum whose every singular value is brought near 1.

torch.optim.Muon always computes in bfloat16, which crawls on a CPU without it, and a matrix at a time.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from pointdrift.models.devices import mixed_precision


def orthogonalise(matrices: Tensor) -> Tensor:
    """UVᵀ of each UΣVᵀ in a stack, roughly: five Newton-Schulz steps."""
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp_min(1e-12)
    tall = x.shape[1] > x.shape[2]
    for _ in range(5):
        gram = x.mT @ x if tall else x @ x.mT
        factor = torch.baddbmm(gram, gram, gram, beta=-4.7750, alpha=2.0315)
        x = torch.baddbmm(x, *((x, factor) if tall else (factor, x)), beta=3.4445)
    return x


class Muon(torch.optim.Optimizer):
    """For weight matrices. An update's entries have a root mean square of about lr / √inputs."""

    def __init__(self, matrices: Iterable[Tensor], lr: Tensor, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        weights = [weight for weight in group["params"] if weight.grad is not None]
        for weight in weights:
            if not self.state[weight]:
                self.state[weight]["momentum"] = torch.zeros_like(weight)
        gradients = [weight.grad for weight in weights]
        momenta = [self.state[weight]["momentum"] for weight in weights]
        torch._foreach_lerp_(momenta, gradients, 0.05)
        torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
        alike = defaultdict(list)
        for weight, update in zip(weights, torch._foreach_lerp(gradients, momenta, 0.95), strict=True):
            alike[update.flatten(1).shape].append((weight, update.flatten(1)))
        for (rows, columns), members in alike.items():
            stack = torch.stack([update for _, update in members])
            with mixed_precision(stack.device):
                stack = orthogonalise(stack).float() * group["lr"]
            for (weight, _), update in zip(members, stack, strict=True):
                weight.sub_(update.view_as(weight), alpha=max(1, rows / columns) ** 0.5)

"""The denoisers of Diff-PCG (section 3.4) and of its DPM baseline."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from pointdrift.models.denoisers import NeuralDenoiser
from pointdrift.models.layers import Context, FourierFeatures, Trunk, mlp, zeroed


class STN(nn.Module):
    """A rotation over a translation for each cloud, at first the identity: (B, A, 3), (B, C) to (B, 4, 3).

    A free 3×3 matrix learns to flatten the cloud, which spoils the search for neighbours.
    """

    def __init__(self, width: int, context: int) -> None:
        super().__init__()
        self.points = mlp([3, width, width])
        self.head = zeroed(nn.Linear(width + context, 6))

    def forward(self, points: Tensor, context: Tensor) -> Tensor:
        axis, shift = (
            self.head(torch.cat([self.points(points).mean(1), context], -1)).float()[:, None].chunk(2, -1)
        )
        identity = torch.eye(3, device=points.device)[None]
        turn = torch.linalg.cross(axis, identity)
        # Cayley's formula, I + 2 (K + K²) / (1 + |axis|²), where K takes the cross product with the axis.
        rotation = identity + 2 * (turn + torch.linalg.cross(axis, turn)) / (
            1 + axis.square().sum(-1, keepdim=True)
        )
        return torch.cat([rotation, shift], 1)


def nearest_anchors(points: Tensor, anchors: Tensor, count: int) -> Tensor:
    """Indices, (B, N, count), of the anchors nearest each point, nearest first."""
    if torch.compiler.is_compiling():
        return nearest_by_passes(points, anchors, count)
    closeness = torch.baddbmm(-0.5 * anchors.square().sum(-1)[:, None], points, anchors.mT)
    return closeness.topk(count).indices


def nearest_by_passes(points: Tensor, anchors: Tensor, count: int) -> Tensor:
    """The same, as one kernel once compiled: a GPU's `topk` takes longer than the rest of the denoiser.

    Each distance gives its lowest bits to its anchor's index, so that no two tie.
    """
    mask = 2 ** (anchors.shape[1] - 1).bit_length() - 1
    distances = (points[:, :, None] - anchors[:, None]).square().sum(-1)
    keys = distances.view(torch.int32) & ~mask | torch.arange(anchors.shape[1], device=points.device).int()
    found = [keys.amin(-1, keepdim=True)]
    for _ in range(count - 1):
        found.append(keys.masked_fill(keys <= found[-1], 2**31 - 1).amin(-1, keepdim=True))
    return (torch.cat(found, -1) & mask).long()


def vlad(descriptors: Tensor, words: Tensor, assignment: Tensor) -> Tensor:
    """Eq. 13: r_i = Σ_k a_ik (p_i - c_k), for p (..., N, D), c (K, D) and a (..., N, K)."""
    return assignment.sum(-1, keepdim=True) * descriptors - assignment @ words


class VLAD(nn.Module):
    """Describes each point by its residuals to the `kept` nearest of some learned visual words."""

    def __init__(self, width: int, words: int, kept: int) -> None:
        super().__init__()
        self.words = nn.Parameter(0.3 * torch.randn(words, width))
        self.kept = kept

    def forward(self, descriptors: Tensor) -> tuple[Tensor, Tensor]:
        """The residuals, and the assignment: a softmax of -|p - c|² / 2 over the kept words."""
        closeness = nn.functional.linear(descriptors, self.words, -0.5 * self.words.square().sum(-1)).float()
        best = closeness.topk(self.kept, sorted=False)
        assignment = torch.zeros_like(closeness).scatter(-1, best.indices, best.values.softmax(-1))
        return vlad(descriptors, self.words, assignment), assignment


class Stages(NamedTuple):
    """What each stage of PointWiseNet made of a batch of clouds."""

    aligned: Tensor
    neighbours: Tensor
    descriptors: Tensor
    assignment: Tensor
    residuals: Tensor


class PointWiseNet(NeuralDenoiser):
    """Noisy clouds, (B, N, 3), times, (B,), and latents, (B, L), to a prediction for each point.

    Neighbours come from the first `anchors` points alone. So features do not depend on N, and a model
    trained on few points samples any number at linear cost. The trunk also sees the points as they came,
    because its prediction is in their frame and not in the STN's.
    """

    def __init__(
        self,
        latent: int,
        context: int,
        frequencies: int,
        max_frequency: float,
        widths: Sequence[int],
        anchors: int,
        neighbours: int,
        local: Sequence[int],
        words: int,
        kept: int,
        semantic: Sequence[int],
        context_blocks: int = 0,
    ) -> None:
        super().__init__()
        if not neighbours <= anchors <= 4096:
            raise ValueError(f"anchors is {anchors:,}, and the limits are {neighbours} and 4,096")
        self.min_points = self.anchors = anchors
        self.neighbours = neighbours
        self.context = Context(latent, context, context_blocks)
        self.fourier = FourierFeatures(3, frequencies, max_frequency)
        self.stn = STN(local[-1], context)
        self.local = mlp([3 + 3 * neighbours, *local])
        self.vlad = VLAD(local[-1], words, kept)
        self.semantic = mlp([local[-1], *semantic])
        self.trunk = Trunk([self.fourier.width + local[-1] + semantic[-1], *widths], context)

    def stages(self, points: Tensor, context: Tensor) -> Stages:
        affine = self.stn(points[:, : self.anchors], context)
        with torch.autocast(points.device.type, enabled=False):  # Offsets are small differences.
            aligned = torch.baddbmm(affine[:, 3:], points, affine[:, :3])
            anchors = aligned[:, : self.anchors]
            neighbours = nearest_anchors(aligned.detach(), anchors.detach(), self.neighbours)
            around = anchors.mT.gather(2, neighbours.flatten(1)[:, None].expand(-1, 3, -1))
            offsets = around.unflatten(2, neighbours.shape[1:]).transpose(1, 2) - aligned[..., None]
        descriptors = self.local(torch.cat([aligned, offsets.flatten(2)], -1))
        residuals, assignment = self.vlad(descriptors)
        return Stages(aligned, neighbours, descriptors, assignment, residuals)

    def forward(self, points: Tensor, time: Tensor, latent: Tensor) -> Tensor:
        context = self.context(time, latent)
        stages = self.stages(points, context)
        embedded = self.fourier(points).to(stages.descriptors.dtype)
        return self.trunk(
            torch.cat([embedded, stages.descriptors, self.semantic(stages.residuals)], -1), context
        )


class PerPointNet(NeuralDenoiser):
    """DPM's denoiser (Luo and Hu, 2021): each point alone, given the time and the latent."""

    def __init__(
        self,
        latent: int,
        context: int,
        frequencies: int,
        max_frequency: float,
        widths: Sequence[int],
        context_blocks: int = 0,
    ) -> None:
        super().__init__()
        self.context = Context(latent, context, context_blocks)
        self.fourier = FourierFeatures(3, frequencies, max_frequency)
        self.trunk = Trunk([self.fourier.width, *widths], context)

    def forward(self, points: Tensor, time: Tensor, latent: Tensor) -> Tensor:
        return self.trunk(self.fourier(points), self.context(time, latent))

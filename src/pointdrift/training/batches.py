"""Random batches of training shapes, from memory-mapped stacks or from the GPU's own memory."""

import hashlib
import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pointdrift.errors import InputError

Stack = NDArray[np.floating]


class BatchSampler:
    """Serves stacks, (S, N, 3) each, in normalised units: (points - center) / scale.

    With `each`, every shape has its own centre and scale, and those of the sampler are 0 and 1.
    """

    def __init__(
        self, stacks: Sequence[Stack], each: bool, device: torch.device, resident: bool = True
    ) -> None:
        self.shapes = [shape for stack in stacks for shape in np.asarray(stack)]
        self.device = device
        digest = hashlib.sha256()
        dimensions = self.shapes[0].shape[1]
        means, variances = np.empty((len(self.shapes), dimensions)), np.empty(len(self.shapes))
        for index, shape in enumerate(self.shapes):
            digest.update(np.ascontiguousarray(shape).data)
            axes = shape.T.astype(np.float64, order="C")
            means[index], variances[index] = axes.mean(1), axes.var(1).mean()
        self.digest = digest.hexdigest()
        self.center, self.scale = np.zeros(dimensions), 1.0
        if not each:
            self.center, self.scale = means.mean(0), math.sqrt(variances.mean() + means.var(0).mean())
            means[:], variances[:] = self.center, self.scale**2
        if not variances.any():
            raise InputError("every training shape is a single point. Give shapes that have some extent.")
        self._centers = torch.tensor(means, device=device)
        self._scales = torch.tensor(np.where(variances, variances, 1) ** 0.5, device=device)
        self._counts = torch.tensor([len(shape) for shape in self.shapes], device=device)
        self._starts = self._counts.cumsum(0) - self._counts
        size = sum(shape.nbytes for shape in self.shapes)
        self.resident = resident and device.type == "cuda" and size < torch.cuda.mem_get_info()[0] / 4
        if self.resident:
            self._points = torch.cat([torch.tensor(stack, device=device).flatten(0, 1) for stack in stacks])

    def draw(self, batch: int, points: int, random: torch.Generator) -> Tensor:
        """Random points, with replacement, of random shapes: (batch, points, 3)."""
        chosen = torch.randint(len(self.shapes), (batch,), generator=random, device=self.device)
        rows = torch.randint(2**30, (batch, points), generator=random, device=self.device)
        rows %= self._counts[chosen, None]
        if not self.resident:
            picked = [
                self.shapes[i].take(row, 0)
                for i, row in zip(chosen.tolist(), rows.cpu().numpy(), strict=True)
            ]
            clouds = torch.from_numpy(np.stack(picked)).to(self.device)
        else:
            clouds = self._points[self._starts[chosen, None] + rows]
        return ((clouds - self._centers[chosen, None]) / self._scales[chosen, None, None]).float()


def rotate(clouds: Tensor, up: str, random: torch.Generator) -> Tensor:
    """Turn each cloud by a random angle about the vertical axis."""
    vertical = "xyz".index(up)
    height, a, b = clouds.roll(-vertical, -1).unbind(-1)
    angle = 2 * math.pi * torch.rand(len(clouds), 1, generator=random, device=clouds.device)
    cos, sin = angle.cos(), angle.sin()
    return torch.stack([height, cos * a - sin * b, sin * a + cos * b], -1).roll(vertical, -1)


def stretch(clouds: Tensor, spread: float, random: torch.Generator) -> Tensor:
    """Scale each axis of each cloud by a log-normal factor."""
    return clouds * (spread * torch.randn(len(clouds), 1, 3, generator=random, device=clouds.device)).exp()

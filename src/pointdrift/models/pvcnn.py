"""The point-voxel encoder (Liu et al., 2019). With no voxel blocks it is a PointNet."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pointdrift.models.layers import FourierFeatures, mlp


def unit_cube(points: Tensor) -> Tensor:
    """Stretch each cloud's box, (B, N, 3), to [0, 1]³. A flat axis maps to 0."""
    low, high = points.aminmax(dim=1, keepdim=True)
    return (points - low) / (high - low).clamp_min(1e-6)


def voxelise(features: Tensor, cube: Tensor, resolution: int) -> Tensor:
    """Average features, (B, N, C), over the points nearest each grid node: (B, C, R, R, R)."""
    batch, _, channels = features.shape
    x, y, z = (cube * (resolution - 1)).round().long().unbind(-1)
    cloud = torch.arange(batch, device=cube.device)[:, None]
    cell = (((cloud * resolution + x) * resolution + y) * resolution + z).flatten()
    counted = nn.functional.pad(features.float(), (0, 1), value=1).flatten(0, 1)
    sums = counted.new_zeros(batch * resolution**3, channels + 1).index_add(0, cell, counted)
    means = sums[:, :-1] / sums[:, -1:].detach().clamp_min(1)
    return means.view(batch, resolution, resolution, resolution, channels).permute(0, 4, 1, 2, 3)


def read_back(voxels: Tensor, cube: Tensor) -> Tensor:
    """Interpolate a grid, (B, C, R, R, R), trilinearly at each point: (B, N, C)."""
    where = (2 * cube - 1).flip(-1)[:, :, None, None]  # grid_sample names the last axis first.
    return nn.functional.grid_sample(voxels.float(), where, align_corners=True).flatten(2).mT


class PVConv(nn.Module):
    """Two 3×3×3 convolutions on voxels for the neighbourhood, plus a per-point layer for the detail."""

    def __init__(self, inputs: int, outputs: int, resolution: int) -> None:
        super().__init__()
        if not 1 < resolution <= 128:
            raise ValueError(f"a grid has {resolution:,} voxels per side, and the limits are 2 and 128")
        self.resolution = resolution
        self.voxel_branch = nn.Sequential(
            nn.Conv3d(inputs, outputs, 3, padding=1),
            nn.GroupNorm(4, outputs),
            nn.SiLU(),
            nn.Conv3d(outputs, outputs, 3, padding=1),
            nn.SiLU(),
        )
        self.point_branch = mlp([inputs, outputs])

    def forward(self, features: Tensor, cube: Tensor) -> Tensor:
        voxels = self.voxel_branch(voxelise(features, cube, self.resolution))
        return read_back(voxels, cube) + self.point_branch(features)


class PVCNN(nn.Module):
    """Clouds, (B, N, 3), to the mean and raw log-variance of q(z | X), (B, 2 · latent).

    `blocks` lists (channels, resolution); `widths` are the point layers before pooling.
    """

    def __init__(
        self, latent: int, blocks: Sequence[Sequence[int]], frequencies: int, widths: Sequence[int], head: int
    ) -> None:
        super().__init__()
        channels = [3, *(block[0] for block in blocks)]
        self.blocks = nn.ModuleList(PVConv(channels[i], *block) for i, block in enumerate(blocks))
        self.fourier = FourierFeatures(3, frequencies, 6)
        self.points = mlp([self.fourier.width + sum(channels[1:]), *widths], plain_end=True)
        self.head = nn.Sequential(
            nn.LayerNorm(widths[-1]), mlp([widths[-1], head, 2 * latent], plain_end=True)
        )

    def forward(self, points: Tensor) -> Tensor:
        cube = unit_cube(points)
        features = [points]
        for block in self.blocks:
            features.append(block(features[-1], cube))
        return self.head(self.points(torch.cat([self.fourier(points), *features[1:]], -1)).max(1).values)

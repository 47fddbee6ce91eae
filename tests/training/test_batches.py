import numpy as np
import pytest
import torch

from pointdrift.errors import InputError
from pointdrift.training.batches import BatchSampler, rotate, stretch

CPU = torch.device("cpu")


def test_pooled_units_are_those_of_all_the_points():
    shapes = np.random.default_rng(0).normal([1e7, 0, -3], 2, size=(5, 400, 3))
    sampler = BatchSampler([shapes[:2], shapes[2:]], False, CPU)
    points = shapes.reshape(-1, 3)
    np.testing.assert_allclose(sampler.center, points.mean(0))
    assert sampler.scale == pytest.approx((points - points.mean(0)).std())
    drawn = (
        sampler.draw(1, 50, torch.Generator().manual_seed(0))[0].double().numpy() * sampler.scale
        + sampler.center
    )
    assert np.abs(drawn[:, None] - points).max(-1).min(1).max() < 1e-5


def test_each_shape_can_have_its_own_units():
    shapes = (
        np.random.default_rng(0).normal(size=(4, 500, 3)) * np.array([1, 10, 100, 0.01])[:, None, None] + 5
    )
    drawn = BatchSampler([shapes], True, CPU).draw(12, 4000, torch.Generator().manual_seed(0))
    assert drawn.mean(1).abs().max() < 0.1
    assert (drawn.std((1, 2)) - 1).abs().max() < 0.05


def test_shapes_with_no_extent_are_refused():
    with pytest.raises(InputError, match="single point"):
        BatchSampler([np.ones((3, 10, 3))], False, CPU)


@pytest.mark.parametrize("up", "xyz")
def test_rotation_is_proper_and_keeps_the_vertical(up):
    turned = rotate(torch.eye(3).expand(20, 3, 3), up, torch.Generator().manual_seed(0))
    axis = "xyz".index(up)
    torch.testing.assert_close(turned.det(), torch.ones(20))
    torch.testing.assert_close(turned[:, axis], torch.eye(3)[axis].expand(20, 3))
    assert turned.std(0).max() > 0.5


def test_stretching_scales_each_axis_of_each_cloud_by_its_own_factor():
    clouds = 1 + torch.rand(4000, 2, 3, generator=torch.Generator().manual_seed(0))
    logs = (stretch(clouds, 0.1, torch.Generator().manual_seed(1)) / clouds).log()
    torch.testing.assert_close(logs[:, 0], logs[:, 1], atol=1e-5, rtol=0)
    torch.testing.assert_close(logs[:, 0].T.cov(), 0.01 * torch.eye(3), atol=1e-3, rtol=0)

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import RegularGridInterpolator
from scipy.stats import binned_statistic_dd

from pointdrift.models.pvcnn import read_back, voxelise
from pointdrift.models.shape_model import untrained
from pointdrift.training.recipes import recipe


def test_a_voxel_holds_the_mean_of_its_points():
    torch.manual_seed(0)
    cube, features = torch.rand(2, 200, 3), torch.randn(2, 200, 2)
    edges = [(np.arange(5) - 0.5) / 3] * 3
    expected = binned_statistic_dd(cube[1].numpy(), features[1, :, 1].numpy(), "mean", edges).statistic
    np.testing.assert_allclose(voxelise(features, cube, 4)[1, 1], np.nan_to_num(expected), atol=1e-6)


def test_reading_back_is_trilinear():
    torch.manual_seed(0)
    voxels, cube = torch.randn(2, 3, 5, 5, 5), torch.rand(2, 50, 3)
    expected = RegularGridInterpolator([np.linspace(0, 1, 5)] * 3, voxels[1, 2].numpy())(cube[1].numpy())
    np.testing.assert_allclose(read_back(voxels, cube)[1, :, 2], expected, atol=1e-5)


@pytest.mark.parametrize("variant", ["cnf", "pointnet", "tuned"])
@given(seed=st.integers(0, 2**31), points=st.integers(2, 300))
def test_the_encoder_ignores_point_order(variant, seed, points):
    encoder = untrained(recipe(variant, "small").config, 0, {}).encoder
    torch.manual_seed(seed)
    clouds = torch.randn(2, points, 3)
    encoded = encoder(clouds)
    torch.testing.assert_close(encoder(clouds[:, torch.randperm(points)]), encoded, atol=1e-4, rtol=1e-4)
    assert (encoded[0] - encoded[1]).abs().max() > 1e-3


def test_identical_points_give_a_finite_posterior():
    model = untrained(recipe("cnf", "small").config, 0, {})
    assert all(part.isfinite().all() for part in model.posterior(torch.full((1, 64, 3), 7.0)))

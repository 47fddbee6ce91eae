import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from pointdrift.diffusion.optimal import log_density, optimal_noise
from pointdrift.diffusion.schedule import linear
from pointdrift.measure.injected.fields import published_denoiser


def clouds(dimensions, seed=0):
    random = np.random.default_rng(seed)
    return torch.tensor(random.normal(size=(7, dimensions))), torch.tensor(
        random.normal(size=(9, dimensions))
    )


@given(st.integers(2, 4), st.floats(0.01, 0.9))
def test_the_density_is_scipys_mixture(dimensions, alpha_bar):
    data, x = clouds(dimensions)
    parts = [multivariate_normal(alpha_bar**0.5 * point, 1 - alpha_bar).pdf(x) for point in data.numpy()]
    np.testing.assert_allclose(log_density(data, x, alpha_bar), np.log(np.mean(parts, axis=0)))


@given(st.integers(2, 4), st.floats(0.01, 0.99))
def test_the_optimal_noise_is_the_scaled_score_by_finite_differences(dimensions, alpha_bar):
    data, x = clouds(dimensions)
    slopes = [
        (log_density(data, x + nudge, alpha_bar) - log_density(data, x - nudge, alpha_bar)) / 2e-5
        for nudge in 1e-5 * torch.eye(dimensions, dtype=torch.float64)
    ]
    expected = -((1 - alpha_bar) ** 0.5) * torch.stack(slopes, dim=1)
    torch.testing.assert_close(optimal_noise(data, x, alpha_bar), expected, atol=1e-5, rtol=1e-5)


def test_far_from_the_data_at_low_noise_it_points_at_the_nearest_point():
    data, x, alpha_bar = torch.tensor([[0.0, 0.0], [1.0, 0.0]]), torch.tensor([[50.0, 0.0]]), 0.9999
    assert optimal_noise(data, x, alpha_bar)[0, 0].item() == pytest.approx((50 - alpha_bar**0.5) / 0.01)


def test_unsquared_weights_are_eq_11_as_printed():
    data, x = torch.tensor([[0.0, 0.0], [4.0, 0.0]]), torch.zeros(1, 2)
    far = np.exp(-2 / 0.75 / 2)  # √ᾱ x_0 is 2 away.
    clean = 4 * far / (1 + far)
    denoise = published_denoiser(data, linear(1, 0.75, 0.75))
    assert denoise(x, 1)[0, 0].item() == pytest.approx(-0.5 * clean / 0.75**0.5)

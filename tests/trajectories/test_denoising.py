import numpy as np
import pytest
import torch

from pointdrift.diffusion.optimal import optimal_denoiser
from pointdrift.diffusion.schedule import geometric
from pointdrift.trajectories.denoising import errors_by_time, prior_gap


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("alpha_bar", [0.01, 0.28, 0.6])
def test_the_prior_gap_of_one_point_is_the_kl_of_two_gaussians(dimensions, alpha_bar):
    exact = dimensions / 2 * (1 - alpha_bar + 4 * alpha_bar - 1 - np.log(1 - alpha_bar))
    assert prior_gap(torch.full((1, dimensions), 2.0), alpha_bar) == pytest.approx(exact, rel=0.02, abs=0.005)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_noise_error_is_the_optimal_error_plus_the_excess(dimensions):
    train, held_out = torch.randn(2, 20, dimensions, generator=torch.Generator().manual_seed(0))
    schedule = geometric(6, 0.05, 10)
    best = optimal_denoiser(train, schedule)
    denoisers = [best, lambda x, t: best(x, t) + 0.5, lambda x, t: torch.zeros_like(x)]
    optimal, shifted, silent = errors_by_time(denoisers, schedule, train, held_out, draws=4000)
    np.testing.assert_allclose(optimal["excess_error"], 0)
    np.testing.assert_allclose(shifted["excess_error"], 0.25, rtol=1e-5)
    np.testing.assert_allclose(silent["noise_error"], 1, atol=0.05)
    np.testing.assert_allclose(silent["optimal_error"] + silent["excess_error"], 1, atol=0.05)

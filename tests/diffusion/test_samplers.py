import numpy as np
import pytest
import torch

from pointdrift.diffusion.optimal import optimal_denoiser
from pointdrift.diffusion.samplers import ancestral, ddim, multistep
from pointdrift.diffusion.schedule import geometric, linear, lognormal

# The first point is listed twice, so it has half the mass.
DATA = torch.tensor([[2.0, 1.0, 0.5], [2.0, 1.0, 0.5], [0.5, -1.0, 1.0], [-0.5, 1.5, 2.0]])


def run(sampler, schedule, dimensions=2, count=3000, **options):
    generator = torch.Generator().manual_seed(0)
    denoise = optimal_denoiser(DATA[:, :dimensions], schedule)
    return list(
        sampler(denoise, schedule, lambda: torch.randn(count, dimensions, generator=generator), **options)
    )


def landings(states):
    distance, nearest = torch.cdist(states[-1].x, DATA[1:, : states[-1].x.shape[1]]).min(dim=1)
    return distance.max().item(), np.bincount(nearest) / len(nearest)


@pytest.mark.parametrize("sampler", [ancestral, ddim, multistep])
@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("schedule", [geometric(100, 0.01, 100), linear(1000, 1e-4, 0.02).strided(100)])
def test_the_optimal_denoiser_recovers_the_data_and_its_masses(sampler, dimensions, schedule):
    farthest, shares = landings(run(sampler, schedule, dimensions))
    assert farthest < 0.01
    np.testing.assert_allclose(shares, [0.5, 0.25, 0.25], atol=0.035)


@pytest.mark.parametrize("sampler", [ancestral, ddim])
def test_a_schedule_that_stops_short_of_noise_gets_the_masses_wrong(sampler):
    assert landings(run(sampler, linear(50, 1e-4, 0.02)))[1][0] < 0.4


def test_only_a_noisy_end_adds_noise_in_the_last_step():
    schedule = linear(10, 1e-2, 0.2)
    quiet, noisy = run(ancestral, schedule), run(ancestral, schedule, noisy_end=True)
    assert [state.t for state in quiet] == list(range(10, -1, -1))
    assert torch.equal(quiet[-1].x, quiet[-1].mean)
    assert (noisy[-1].x - noisy[-1].mean).std().item() == pytest.approx(0.1, rel=0.03)
    assert (quiet[1].x - quiet[1].mean).std().item() == pytest.approx(0.2**0.5, rel=0.03)


@pytest.mark.parametrize(("sampler", "order"), [(ddim, 1), (multistep, 2)])
def test_deterministic_samplers_converge_at_their_order_on_gaussian_data(sampler, order):
    def error(steps):
        schedule = geometric(steps, 1e-3, 20)
        variance = 0.25 * schedule.alpha_bar + 1 - schedule.alpha_bar  # of x_t, for data of deviation 0.5
        gain = (1 - schedule.alpha_bar) ** 0.5 / variance
        *_, last = sampler(lambda x, t: gain[t] * x, schedule, lambda: torch.ones(1, dtype=torch.float64))
        return abs(last.x.item() - 0.5 / variance[-1] ** 0.5)

    assert np.log2(error(41) / error(81)) == pytest.approx(order, abs=0.2)


def test_the_lognormal_schedule_has_its_median_and_spread():
    alpha_bar = lognormal(201, 0.25, 1.2).alpha_bar[1:]
    log_ratio = 0.5 * np.log((1 - alpha_bar) / alpha_bar)
    assert (np.exp(log_ratio[100]), log_ratio.std()) == pytest.approx((0.25, 1.2), rel=0.01)


def test_few_long_steps_keep_the_spread_of_standard_normal_data():
    schedule = lognormal(200, 0.25, 1.2)

    def spread(sampler):
        gain = (1 - schedule.alpha_bar) ** 0.5
        *_, last = sampler(lambda x, t: gain[t] * x, schedule.strided(20), lambda: torch.ones(1))
        return last.x.item()

    assert spread(multistep) == pytest.approx(1, abs=1e-4)
    assert spread(ddim) < 0.9

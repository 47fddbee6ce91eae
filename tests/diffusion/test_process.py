import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pointdrift.diffusion.process import diffuse, reverse_mean, to_clean, to_noise, training_target
from pointdrift.diffusion.schedule import geometric, linear


def normal(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)


@pytest.mark.parametrize("schedule", [linear(50, 1e-4, 0.05), geometric(50, 0.01, 10)])
@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_chain_of_single_steps_and_the_jump_have_the_closed_form_moments(schedule, dimensions):
    start, count = torch.tensor([2.0, -1.0, 0.5], dtype=torch.float64)[:dimensions], 20_000
    chain = start.expand(count, -1)
    for t in range(1, 51):
        chain = diffuse(chain, normal(count, dimensions, seed=t), schedule.alpha[t])
        if t in (1, 20, 50):
            alpha_bar = schedule.alpha_bar[t]
            for x in (chain, diffuse(start, normal(count, dimensions), alpha_bar)):
                standard = (x.numpy() - np.sqrt(alpha_bar) * start.numpy()) / np.sqrt(1 - alpha_bar)
                np.testing.assert_allclose(standard.mean(axis=0), 0, atol=0.03)
                np.testing.assert_allclose(np.cov(standard.T), np.eye(dimensions), atol=0.04)


@given(st.floats(1e-4, 1 - 1e-4), st.sampled_from(["epsilon", "v"]))
def test_either_target_gives_back_the_noise_and_the_data(alpha_bar, target):
    clean, noise = normal(5, 3), normal(5, 3, seed=1)
    noisy = diffuse(clean, noise, alpha_bar)
    implied = to_noise(target, training_target(target, clean, noise, alpha_bar), noisy, alpha_bar)
    torch.testing.assert_close(implied, noise)
    torch.testing.assert_close(to_clean(implied, noisy, alpha_bar), clean)


@given(st.floats(0.5, 0.999), st.floats(0.01, 0.99))
def test_the_reverse_mean_is_the_posterior_mean_of_eq_10(alpha, before):
    clean, noise, alpha_bar = normal(5, 2), normal(5, 2, seed=1), alpha * before
    noisy = diffuse(clean, noise, alpha_bar)
    posterior = (alpha**0.5 * (1 - before) * noisy + before**0.5 * (1 - alpha) * clean) / (1 - alpha_bar)
    torch.testing.assert_close(reverse_mean(noise, noisy, alpha, alpha_bar), posterior)


def test_schedules_have_their_stated_ends():
    np.testing.assert_allclose(1 - linear(50, 1e-4, 0.05).alpha[[0, 1, 50]], [0, 1e-4, 0.05], atol=1e-12)
    np.testing.assert_allclose(geometric(50, 0.01, 10).alpha_bar[[1, 50]], [1 / 1.0001, 1 / 101])


@given(st.integers(2, 80))
def test_a_strided_schedule_is_the_same_process(steps):
    whole = linear(50, 1e-4, 0.05)
    strided = whole.strided(steps)
    assert strided.steps == min(steps, 50)
    assert strided.times[[0, 1, -1]].tolist() == [0, 1, 50]
    np.testing.assert_allclose(np.cumprod(strided.alpha), whole.alpha_bar[strided.times])

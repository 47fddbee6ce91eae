import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from pointdrift.diffusion.mixture import Mixture
from pointdrift.diffusion.optimal import optimal_noise
from pointdrift.diffusion.samplers import multistep
from pointdrift.models.shape_model import untrained
from pointdrift.sampling.generation import sample
from pointdrift.sampling.noise import even_normal, streams_for
from pointdrift.training.recipes import recipe

quick = settings(max_examples=20, deadline=None, derandomize=True)


def drawn(seed, shapes=2, components=5, points=7):
    """A mixture, and points near it."""
    random = np.random.default_rng(seed)
    sizes = (3, shapes, components), (3, 3, shapes, components), (shapes, components), (shapes, points, 3)
    means, factors, weights, cloud = (torch.tensor(random.normal(size=size)).float() for size in sizes)
    return Mixture(means, 0.3 * factors, weights.log_softmax(-1)), cloud


def scipy_log_density(mixture, points, variance):
    """(B, N), in float64."""
    means, factors, log_weights = (part.detach().double().numpy() for part in mixture)
    covariances = np.einsum("imbk,jmbk->bkij", factors, factors) + variance * np.eye(3)
    each = [
        [multivariate_normal(means[:, b, k], covariance).logpdf(cloud) for k, covariance in enumerate(own)]
        for b, (own, cloud) in enumerate(zip(covariances, np.asarray(points, float), strict=True))
    ]
    return logsumexp(np.array(each) + log_weights[..., None], axis=1)


@quick
@given(st.integers(0, 1000), st.floats(1e-3, 100))
def test_the_likelihood_is_scipys(seed, variance):
    mixture, points = drawn(seed)
    expected = scipy_log_density(mixture, points, variance).mean()
    assert mixture.log_likelihood(points, variance).item() == pytest.approx(expected, rel=1e-4)


@quick
@given(st.integers(0, 1000))
def test_its_gradient_is_the_finite_difference(seed):
    (mixture, points), (direction, _) = drawn(seed), drawn(seed + 1)
    likelihood = Mixture(*(part.requires_grad_() for part in mixture)).log_likelihood(points, 0.05)
    gradients = torch.autograd.grad(likelihood, mixture)
    slope = sum((gradient * change).sum() for gradient, change in zip(gradients, direction, strict=True))

    def moved(step):
        parts = (part.double() + step * change for part, change in zip(mixture, direction, strict=True))
        return scipy_log_density(list(parts), points, 0.05).mean()

    assert slope.item() == pytest.approx((moved(1e-4) - moved(-1e-4)) / 2e-4, rel=5e-3, abs=5e-3)


def test_each_shape_has_its_own_noise_in_a_batch_of_any_size():
    mixture, points = drawn(0, shapes=5, components=40, points=3000)
    variances = torch.tensor([0.01, 0.1, 1, 2, 3])
    expected = [scipy_log_density(mixture, points, v)[b].mean() for b, v in enumerate(variances.tolist())]
    found = mixture.log_likelihood(points, variances[:, None])
    assert found.item() == pytest.approx(np.mean(expected), rel=1e-4)


def test_a_margin_keeps_a_stray_point_out_of_the_gradient():
    def pull(margin):
        mean = torch.zeros(3, 1, 1, requires_grad=True)
        points = torch.zeros(1, 10, 3)
        points[0, 0, 0] = 20
        unit = Mixture(mean, torch.eye(3)[..., None, None], torch.zeros(1, 1))
        return torch.autograd.grad(unit.log_likelihood(points, 0, margin), mean)[0][0].item()

    assert pull(np.inf) == pytest.approx(2)
    assert pull(3.5) == pytest.approx(0, abs=1e-6)


def test_a_tilted_needle_has_its_exact_density():
    factors = torch.zeros(3, 3, 1, 1)
    factors[:, 0, 0, 0] = torch.tensor([1.0, 0.7, 0.4])
    needle, points = Mixture(torch.zeros(3, 1, 1), factors, torch.zeros(1, 1)), torch.zeros(1, 2, 3)
    expected = scipy_log_density(needle, points, 1e-6).mean()
    assert needle.log_likelihood(points, 1e-6).item() == pytest.approx(expected, rel=1e-4)


@quick
@given(st.integers(0, 1000), st.floats(0.01, 0.99))
def test_the_noise_is_the_scaled_score(seed, alpha_bar):
    mixture, noisy = drawn(seed)
    points, variance = noisy.double().numpy() / alpha_bar**0.5, (1 - alpha_bar) / alpha_bar
    rises = [
        scipy_log_density(mixture, points + step, variance)
        - scipy_log_density(mixture, points - step, variance)
        for step in 1e-5 * np.eye(3)
    ]
    expected = -(variance**0.5) * np.stack(rises, -1) / 2e-5
    np.testing.assert_allclose(mixture.noise(noisy, alpha_bar), expected, atol=2e-3, rtol=2e-3)


def test_components_without_size_denoise_as_their_centres_do():
    mixture, noisy = drawn(0, shapes=1)
    dots = Mixture(mixture.means, 0 * mixture.factors, torch.zeros(1, 5).log_softmax(-1))
    expected = optimal_noise(mixture.means[:, 0].T, noisy[0], 0.8)
    torch.testing.assert_close(dots.noise(noisy, 0.8)[0], expected, atol=1e-4, rtol=1e-4)


def test_the_tuned_sampler_draws_each_component_with_its_weight_and_size():
    means = torch.tensor([[-1.0, 2.0], [0.5, 0.5], [0.0, 0.0]])[:, None]
    sizes = torch.tensor([0.2, 0.1, 0.03])
    factors = sizes.diag()[..., None, None].expand(3, 3, 1, 2)
    mixture = Mixture(means, factors, torch.tensor([[0.8, 0.2]]).log())
    model = untrained(recipe("tuned", "medium").config, 0, {})
    *_, last = multistep(
        lambda noisy, t: mixture.noise(noisy, model.schedule.alpha_bar[t].item()),
        model.schedule.strided(model.config.sampler_steps),
        lambda: even_normal(streams_for(0, [0], 0, model.device), 4096, 3),
    )
    first = last.x[0][last.x[0, :, 0] < 0.5]
    assert len(first) / 4096 == pytest.approx(0.8, abs=0.015)
    torch.testing.assert_close(first.mean(0), means[:, 0, 0], atol=0.01, rtol=0)
    torch.testing.assert_close(first.std(0), sizes, atol=0, rtol=0.1)


@quick
@given(st.integers(0, 1000), st.floats(0.01, 0.99))
def test_a_faint_component_is_as_good_as_absent(seed, alpha_bar):
    mixture, noisy = drawn(seed)
    weights = torch.tensor([0.5, 0.3, 0.195, 0.004, 0.001]).log().expand(2, 5)
    kept = Mixture(mixture.means[..., :4], mixture.factors[..., :4], weights[:, :4])
    found = mixture._replace(log_weights=weights).without(0.01).noise(noisy, alpha_bar)
    torch.testing.assert_close(found, kept.noise(noisy, alpha_bar), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("all_drawn", "strays"), [(False, False), (True, True)])
def test_tuned_samples_have_no_strays_from_faint_gaussians(all_drawn, strays):
    model = untrained(recipe("tuned", "small").config, 0, {}).requires_grad_(False)
    if all_drawn:
        model.denoiser.min_weight = 0
    model.denoiser.places.zero_()
    x, *_, half_log_weight = model.denoiser.usual[:, 0, :, 0]
    x.fill_(2)
    half_log_weight.fill_(np.log(0.008) / 2)
    assert (sample(model, 1, 8192, 0)[..., 0] > 1.5).any() == strays

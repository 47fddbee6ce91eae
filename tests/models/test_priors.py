import pytest
import torch
from scipy.stats import multivariate_normal

from pointdrift.models.priors import CNFPrior, GaussianPrior


def bent(latent, adjoint=False, tolerance=1e-8):
    torch.manual_seed(0)
    prior = CNFPrior(latent, 16, tolerance, adjoint).double()
    for weight in prior.parameters():
        weight.data += 0.3 * torch.randn_like(weight)
    return prior


def test_the_flow_inverts():
    prior = bent(5)
    noise = torch.randn(8, 5, dtype=torch.float64)
    path = prior.path(noise)
    assert (path[0] == noise).all()
    assert (path[-1] - noise).abs().max() > 0.5
    torch.testing.assert_close(prior.invert(path[-1])[0], noise, atol=1e-3, rtol=0)


def test_the_log_density_matches_a_brute_force_jacobian():
    prior, step = bent(4), 1e-4
    for latent in torch.randn(3, 4, dtype=torch.float64):
        nudges = step * torch.eye(4, dtype=torch.float64)
        ahead, behind, centre = prior.invert(torch.cat([latent + nudges, latent - nudges, latent[None]]))[
            0
        ].split(4)
        jacobian = (ahead - behind) / (2 * step)
        expected = multivariate_normal([0] * 4).logpdf(centre.detach()) + jacobian.slogdet()[1].item()
        assert prior.log_density(latent[None]).item() == pytest.approx(expected, abs=1e-5)


def test_the_density_integrates_to_one_at_the_tolerance_of_training():
    axis = torch.linspace(-12, 12, 121, dtype=torch.float64)
    with torch.no_grad():
        density = bent(2, tolerance=1e-2).log_density(torch.cartesian_prod(axis, axis)).exp()
    assert density.sum().item() * 0.2**2 == pytest.approx(1, abs=0.02)


def test_the_adjoint_gives_the_gradient_of_the_solve():
    latent = torch.linspace(-1, 1, 12, dtype=torch.float64).view(4, 3)
    gradients = []
    for prior in (bent(3, adjoint=False), bent(3, adjoint=True)):
        gradients.append(torch.autograd.grad(prior.log_density(latent).sum(), list(prior.parameters())))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_the_gaussian_density_is_scipys():
    latent = torch.linspace(-2, 2, 12).view(2, 6)
    assert GaussianPrior(6).log_density(latent).tolist() == pytest.approx(
        multivariate_normal([0] * 6).logpdf(latent)
    )

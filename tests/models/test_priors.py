import pytest
import torch
from scipy.stats import multivariate_normal

from pointdrift.models.cnf import CNFPrior, Evaluations
from pointdrift.models.priors import gaussian_log_density


def bent(latent):
    torch.manual_seed(0)
    prior = CNFPrior(latent, 16, gain=True).double()
    for weight in prior.parameters():
        weight.data += 0.3 * torch.randn_like(weight)
    return prior


def test_the_flow_inverts():
    prior = bent(5)
    noise = torch.randn(8, 5, dtype=torch.float64)
    path = prior.path(noise)
    assert (path[0] == noise).all()
    assert (path[-1] - noise).abs().max() > 0.5
    torch.testing.assert_close(prior.invert(path[-1], 16).noise, noise, atol=1e-3, rtol=0)


def test_the_log_density_matches_a_brute_force_jacobian():
    prior, step = bent(4), 1e-4
    for latent in torch.randn(3, 4, dtype=torch.float64):
        nudges = step * torch.eye(4, dtype=torch.float64)
        solve = prior.invert(torch.cat([latent + nudges, latent - nudges, latent[None]]), 32)
        ahead, behind, centre = solve.noise.split(4)
        jacobian = (ahead - behind) / (2 * step)
        expected = multivariate_normal([0] * 4).logpdf(centre.detach()) + jacobian.slogdet()[1].item()
        assert solve.log_density[-1].item() == pytest.approx(expected, abs=1e-5)


def test_the_density_integrates_to_one_with_few_steps():
    axis = torch.linspace(-12, 12, 121, dtype=torch.float64)
    with torch.no_grad():
        density = bent(2).invert(torch.cartesian_prod(axis, axis), 2).log_density.exp()
    assert density.sum().item() * 0.2**2 == pytest.approx(1, abs=0.02)


def test_the_solver_is_of_fourth_order():
    prior, latent = bent(5), torch.randn(8, 5, dtype=torch.float64)
    coarse, fine, exact = (prior.invert(latent, steps).log_density for steps in (8, 16, 128))
    assert ((coarse - exact).norm() / (fine - exact).norm()).item() == pytest.approx(16, rel=0.25)


def test_the_stiffness_sums_to_the_jacobians_squared_norm():
    prior, latent = bent(3), torch.randn(1, 3, dtype=torch.float64)
    start = (latent - prior.shift) / prior.log_scale.exp()
    modulation = [part[0] for part in prior.field.modulation(torch.ones(1))]
    jacobian = torch.autograd.functional.jacobian(lambda state: prior.field(state, modulation)[0], start)
    at = Evaluations(*(part[0] for part in prior.invert(latent, 1).evaluations))
    found = prior.field.stiffness(at, torch.eye(3, dtype=torch.float64)).sum()
    assert found.item() == pytest.approx(jacobian.square().sum().item())


def test_the_gaussian_density_is_scipys():
    latent = torch.linspace(-2, 2, 12).view(2, 6)
    assert gaussian_log_density(latent).tolist() == pytest.approx(multivariate_normal([0] * 6).logpdf(latent))

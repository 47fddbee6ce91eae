from dataclasses import replace

import numpy as np
import pytest
import torch

from pointdrift.diffusion.optimal import optimal_noise
from pointdrift.diffusion.process import to_clean
from pointdrift.models.diffpcg import untrained
from pointdrift.training.descent import Learner
from pointdrift.training.feed import Feed
from pointdrift.training.objective import Objective, expected_clean
from pointdrift.training.recipes import recipe

SHAPES = np.random.default_rng(0).normal(size=(6, 300, 3)).astype(np.float32)


def objective(chosen):
    model = untrained(chosen.blueprint, 0, {})
    return Objective(model, chosen, Feed([SHAPES], False, model.device), "y")


@pytest.mark.parametrize("alpha_bar", [0.01, 0.5, 0.999])
def test_the_averaged_target_is_the_optimal_denoisers(alpha_bar):
    cloud, noisy = torch.tensor(SHAPES[0]), torch.tensor(SHAPES[1])
    expected = to_clean(optimal_noise(cloud, noisy.double(), alpha_bar), noisy, alpha_bar).float()
    found = expected_clean(cloud[None], noisy[None], torch.tensor([[[alpha_bar]]]))[0]
    torch.testing.assert_close(found, expected, atol=2e-3, rtol=0)


def test_the_prior_term_is_the_closed_form_divergence():
    loss = objective(replace(recipe("gaussian", "small"), batch=2000, levels=1, points=32, witnesses=0))
    mean, log_variance = torch.linspace(-1, 1, 32), torch.linspace(-3, 0.5, 32)
    loss.posterior = lambda points: (mean.expand(2000, -1), log_variance.expand(2000, -1))
    with torch.no_grad():
        values = loss(torch.Generator().manual_seed(0))
    expected = 0.5 * (mean**2 + log_variance.exp() - 1 - log_variance).sum()
    assert values["kl"].item() == pytest.approx(expected.item(), rel=0.02)
    assert values["denoising"].item() == pytest.approx(1, abs=0.02)  # It starts by predicting zero.


def test_the_flow_is_trained_jointly_with_the_encoder():
    loss = objective(recipe("cnf", "small"))
    loss(torch.Generator().manual_seed(0))["kl"].backward()
    assert loss.model.prior.field.last.weight.grad.abs().max() > 0
    assert loss.model.encoder.blocks[0].voxel_branch[0].weight.grad.abs().max() > 0


@pytest.mark.parametrize("variant", ["cnf", "gaussian", "pointnet", "autoencoder", "joint"])
def test_the_full_model_takes_a_step_at_batch_two(variant):
    chosen = replace(recipe(variant, "full"), batch=2)
    loss = objective(chosen if variant == "cnf" else replace(chosen, points=512))
    before = loss.model.denoiser.trunk.head.weight.clone()
    Learner(loss.model, chosen.descent).update(loss(torch.Generator().manual_seed(0))["loss"])
    assert all(weight.grad.isfinite().all() for weight in loss.model.parameters())
    assert (loss.model.denoiser.trunk.head.weight != before).any()

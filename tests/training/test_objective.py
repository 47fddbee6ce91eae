from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from scipy.special import softmax

from pointdrift.diffusion.optimal import expected_clean
from pointdrift.models.shape_model import untrained
from pointdrift.training.batches import BatchSampler
from pointdrift.training.recipes import recipe
from pointdrift.training.shapes import objective
from pointdrift.training.trainer import Trainer

SHAPES = np.random.default_rng(0).normal(size=(6, 300, 3)).astype(np.float32)


def built(chosen):
    model = untrained(chosen.config, 0, {})
    return model, objective(model, chosen, BatchSampler([SHAPES], False, model.device), "y")


@pytest.mark.parametrize("alpha_bar", [0.01, 0.5, 0.999])
def test_the_stable_target_is_the_posterior_mean(alpha_bar):
    cloud, noisy = SHAPES[:2]
    weights = softmax(-cdist(noisy, alpha_bar**0.5 * cloud, "sqeuclidean") / (2 - 2 * alpha_bar), axis=1)
    found = expected_clean(torch.tensor(cloud)[None], torch.tensor(noisy)[None], alpha_bar)[0]
    np.testing.assert_allclose(found, weights @ cloud, atol=2e-3)


def test_the_prior_term_is_the_closed_form_divergence():
    model, loss = built(
        replace(recipe("gaussian", "small"), batch=2000, levels=1, points=32, stable_target_points=0)
    )
    mean, log_variance = torch.linspace(-1, 1, 32), torch.linspace(-3, 0.5, 32)
    model.posterior = lambda points: (mean.expand(2000, -1), log_variance.expand(2000, -1))
    with torch.no_grad():
        values = loss(torch.Generator().manual_seed(0))
    expected = 0.5 * (mean**2 + log_variance.exp() - 1 - log_variance).sum()
    assert values["kl"].item() == pytest.approx(expected.item(), rel=0.02)
    assert values["denoising"].item() == pytest.approx(1, abs=0.02)  # It starts by predicting zero.


def test_the_flow_is_trained_jointly_with_the_encoder():
    model, loss = built(recipe("cnf", "small"))
    loss(torch.Generator().manual_seed(0))["kl"].backward()
    assert model.prior.field.last.weight.grad.abs().max() > 0
    assert model.encoder.blocks[0].voxel_branch[0].weight.grad.abs().max() > 0


@pytest.mark.parametrize("variant", ["cnf", "gaussian", "pointnet", "autoencoder", "joint"])
def test_the_full_model_takes_a_step_at_batch_two(variant):
    chosen = replace(recipe(variant, "full"), batch=2)
    model, loss = built(chosen)
    before = model.denoiser.trunk.head.weight.clone()
    Trainer(model, chosen.optimiser).update(loss(torch.Generator().manual_seed(0))["loss"])
    assert all(weight.grad.isfinite().all() for weight in model.parameters())
    assert (model.denoiser.trunk.head.weight != before).any()

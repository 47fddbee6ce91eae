"""A CNF is fitted to a thin Gaussian, whose entropy is known, at a rate that makes its field stiff."""

import math

import pytest
import torch

from pointdrift.errors import InputError
from pointdrift.models import cnf as flow
from pointdrift.models.cnf import FEWEST_STEPS, TOLERANCE, CNFPrior
from pointdrift.training.checkpoints import Checkpoints
from pointdrift.training.recipe import OptimiserConfig
from pointdrift.training.recipes import recipe
from pointdrift.training.trainer import optimise

LATENT, THICKNESS = 16, 0.03
ENTROPY = LATENT / 2 * math.log(2 * math.pi * math.e) + (LATENT - 2) * math.log(THICKNESS)


def latents(count, random):
    spread = torch.tensor([1.0, 1.0] + [THICKNESS] * (LATENT - 2))
    return spread * torch.randn(count, LATENT, generator=random)


def fit(folder, guarded=True):
    torch.manual_seed(0)
    cnf = CNFPrior(LATENT, 32, gain=True)
    weight = recipe("cnf", "medium").jacobian_weight * guarded

    def loss(random):
        log_density, stiffness = cnf.log_density(latents(32, random), random)
        kl = -log_density.mean() - ENTROPY
        return {"loss": kl + weight * stiffness, "kl": kl}

    optimiser, checkpoints = (
        OptimiserConfig(steps=200, adam=1e-2, muon=0.1),
        Checkpoints(folder, "", seconds=0),
    )
    return cnf, optimise(cnf, loss, optimiser, 0, checkpoints, prior=cnf if guarded else None).curves


def true_kl(prior):
    with torch.no_grad():
        draws = latents(2000, torch.Generator().manual_seed(1))
        return -prior.invert(draws, 64).log_density.mean().item() - ENTROPY


def test_unguarded_training_logs_a_divergence_far_below_the_true_one(tmp_path):
    cnf, curves = fit(tmp_path, guarded=False)
    assert curves["kl"][-1] < true_kl(cnf) - 5


def test_the_logged_divergence_is_the_true_one(tmp_path):
    cnf, curves = fit(tmp_path)
    assert min(curves["kl"]) > 0
    assert true_kl(cnf) < 10
    assert curves["kl"][-1] == pytest.approx(true_kl(cnf), abs=1)
    assert curves["ode_steps"][-1] > FEWEST_STEPS
    assert curves["ode_error"][-1] <= TOLERANCE


def test_a_resumed_run_keeps_its_solver(tmp_path):
    _, whole = fit(tmp_path)
    max(tmp_path.glob("*.safetensors")).unlink()
    assert fit(tmp_path)[1] == whole


def test_training_stops_if_no_solver_is_fine_enough(tmp_path, monkeypatch):
    monkeypatch.setattr(flow, "MOST_STEPS", FEWEST_STEPS)
    with pytest.raises(InputError, match=r"diverged by step \d+: the CNF's log density is .* off"):
        fit(tmp_path)

"""Faults planted in a denoiser or a schedule must show in the diagnostics."""

import numpy as np
import pytest
import torch

from pointdrift.data.planar import prepare
from pointdrift.diffusion.optimal import optimal_denoiser
from pointdrift.diffusion.schedule import geometric, linear
from pointdrift.measure.injected.fields import PublishedAlignment
from pointdrift.measure.injected.sampling import drift_table, sample
from pointdrift.models.mlp import Mlp, MlpConfig
from pointdrift.training.planar.fit import train
from pointdrift.training.planar.recipes import Recipe
from pointdrift.trajectories.denoising import errors_by_time, prior_gap
from pointdrift.trajectories.fidelity import fidelity, w2


def ring(count, seed=0):
    angle = np.random.default_rng(seed).uniform(0, 2 * np.pi, count)
    return np.sqrt(2) * np.column_stack([np.cos(angle), np.sin(angle)])


def tensor(points):
    return torch.tensor(points).float()


def test_a_denoiser_blind_to_time_has_excess_error_away_from_the_middle():
    data = prepare(ring(1000), {})
    designs = [MlpConfig("fourier", time, "geometric", 0.1, 10) for time in ("sharp", "zero")]
    models = [train(data, Recipe(design, rate=4e-3, cosine_decay=True), 200, 0)[0] for design in designs]
    denoisers = [model.denoise for model in models]
    sighted, blind = errors_by_time(
        denoisers, models[0].schedule, tensor(data.train), tensor(data.held_out), 128
    )
    ratio = blind["excess_error"] / sighted["excess_error"]
    assert ratio[:5].mean() > 3
    assert ratio[-5:].mean() > 3


def test_a_schedule_that_stops_short_has_a_prior_gap_that_no_denoiser_repairs():
    # A tenth of the mass lies far out, where a Gaussian start hardly reaches.
    points = tensor(prepare(np.vstack([ring(90) / 5, ring(10) / 5 + 5]), {}).train)
    found = {}
    for name, schedule in {"short": linear(50, 1e-4, 0.02), "whole": geometric(50, 0.01, 30)}.items():
        final = sample(optimal_denoiser(points, schedule), schedule, 2000, 0)[0][-1]
        found[name] = prior_gap(points, schedule.alpha_bar[-1]), w2(final.numpy(), points.numpy())
    assert found["short"][0] > 0.1 and found["whole"][0] < 0.005
    assert found["short"][1] > 1.5 * found["whole"][1]


def test_a_model_that_memorises_shows_in_the_held_out_scores():
    seen, unseen, schedule = ring(60), ring(60, 1), geometric(25, 0.002, 10)
    copier, trainer = (optimal_denoiser(tensor(points), schedule) for points in (seen, ring(1500, 2)))
    copied, learned = (
        fidelity(sample(denoise, schedule, 400, 0)[0][-1].numpy(), seen, unseen)
        for denoise in (copier, trainer)
    )
    assert copied["memorisation"] > 0.95 and abs(learned["memorisation"]) < 0.35
    assert copied["held_out_gap"] > 3 * learned["held_out_gap"]
    errors = errors_by_time([copier], schedule, tensor(seen), tensor(unseen))[0].iloc[0]
    assert errors["held_out_error"] > 100 * errors["noise_error"]


def test_the_drift_table_is_the_drift_that_the_sampler_takes():
    model = Mlp(MlpConfig("fourier", "fourier", "linear", 1e-4, 0.02), 0)
    rows = drift_table(model, 3).query("step == 10")
    x, alpha, alpha_bar = (
        tensor(rows[["x", "y"]].values),
        model.schedule.alpha[40],
        model.schedule.alpha_bar[40],
    )
    mean = (x - (1 - alpha) / np.sqrt(1 - alpha_bar) * model.denoise(x, 40)) / np.sqrt(alpha)
    assert set(rows["t"]) == {40}
    np.testing.assert_allclose(rows[["dx", "dy"]], mean - x, atol=1e-6)


def test_the_authors_curve_is_zero_outside_their_grid():
    # One data point at the origin draws everything straight to it.
    inward = np.linspace(4, 0, 51)[:, None, None] * np.array([[1.0, 0.0]])
    curve = PublishedAlignment(torch.zeros(1, 2))(inward)
    assert np.isnan(curve[0])
    assert curve[1:] == pytest.approx((inward[1:50, 0, 0] < 1.9).astype(float))

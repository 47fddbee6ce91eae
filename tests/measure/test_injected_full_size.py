"""At the paper's full settings: the authors' curves come back, and `tuned` is as good as we say."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from pointdrift.data.planar import prepare
from pointdrift.data.sources.datasaurus import packaged_datasaurus
from pointdrift.files import PROJECT
from pointdrift.measure.injected.sampling import sample_seeds
from pointdrift.measure.injected.study import Study
from pointdrift.report.injected.metrics import as_the_authors_plot
from pointdrift.training.planar.fit import train_seeds
from pointdrift.training.planar.recipes import RECIPES
from pointdrift.trajectories.fidelity import w2

pytestmark = pytest.mark.slow
DATASETS = ["bullseye", "circle", "dino"]
FF98 = "fourier-fourier-0.98"


def sampled(data, config, seeds, samples=1000):
    models = train_seeds(data, RECIPES[config], 2000, seeds)[0]
    return models, *sample_seeds(models, samples, data.metadata)


def measured(data, config, seeds):
    models, run, means = sampled(data, config, seeds)
    return Study(data, 1000).diagnostics(models, run, means.positions)


@cache
def as_published(dataset):
    data = prepare(packaged_datasaurus(dataset), {}, as_published=True)
    return as_the_authors_plot(measured(data, FF98, 5)).mean()


@pytest.mark.parametrize(
    ("quantity", "tolerance"),
    [
        ("alignment_peak", {"abs": 0.08}),
        ("alignment_peak_step", {"abs": 3}),
        ("displacement", {"rel": 0.03}),
        ("velocity_first", {"rel": 0.1}),
        ("velocity_last", {"rel": 0.1}),
    ],
)
@pytest.mark.parametrize("dataset", DATASETS)
def test_the_authors_choices_give_the_authors_curves(dataset, quantity, tolerance):
    printed = pd.read_csv(PROJECT / "resources" / "printed" / "injected.csv", index_col=[0, 1, 2])["value"]
    assert as_published(dataset)[quantity] == pytest.approx(printed[dataset, FF98, quantity], **tolerance)


@pytest.mark.parametrize("dataset", DATASETS)
def test_tuned_is_near_a_perfect_sampler_and_is_seen_to_memorise(dataset):
    found = measured(prepare(packaged_datasaurus(dataset), {}), "tuned", 5)
    scores = found.summary.mean()
    assert scores["w2"] < 1.2 * scores["w2_resampled"]
    assert scores["memorisation"] > 0.6
    least_noise = found.steps.query("t == 1").mean()
    assert least_noise["held_out_error"] > 2 * least_noise["noise_error"]


def test_tuned_beats_the_papers_configurations_on_a_smooth_curve():
    angle = 3 * np.pi * np.sqrt(np.random.default_rng(5).uniform(0.05, 1, 5000))
    data = prepare(angle[:, None] * np.column_stack([np.cos(angle), np.sin(angle)]), {})
    scores = {
        config: np.mean([w2(final, data.held_out) for final in sampled(data, config, 5)[1].positions[:, -1]])
        for config in RECIPES
    }
    assert min(scores, key=scores.get) == "tuned", scores

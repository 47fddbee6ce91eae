"""The sparse kernel, its bounds and the search, against the dense form in float64."""

from itertools import product

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq

from pointdrift import evaluate
from pointdrift.files import PROJECT
from pointdrift.metrics.protocols import PROTOCOLS
from pointdrift.metrics.soft import soft_matching
from pointdrift.metrics.soft_distances import SoftMatching, SquaredSoftMatching
from pointdrift.metrics.workers import Workers

KINDS = SoftMatching, SquaredSoftMatching


def family(seed, count, points, dimension, scale, form):
    random = np.random.default_rng(seed)
    clouds = random.normal(size=(count, points, dimension)) * random.uniform(0.1, 0.3, (count, 1, dimension))
    if form == "repeated points":
        clouds = clouds[:, random.integers(0, 1 + points // 3, points)]
    elif form == "lattice":
        clouds = np.round(clouds * 8) / 8
    elif form == "near copies":
        clouds = clouds[0] + clouds * 10 ** random.uniform(-7, -1, (count, 1, 1))
    elif form == "repeated shapes":
        clouds = clouds[random.integers(0, count // 2, count)]
    elif form == "apart":
        clouds += random.normal(size=(count, 1, dimension))
    elif form == "outlier":
        clouds[0, 0] += 1e4
    return clouds * scale + (1e5 if form == "far away" else 0)


FORMS = (
    "plain",
    "repeated points",
    "lattice",
    "near copies",
    "repeated shapes",
    "apart",
    "outlier",
    "far away",
)


def families(scales):
    return st.builds(
        family,
        seed=st.integers(0, 2**32),
        count=st.just(7),
        points=st.sampled_from([1, 2, 15, 16, 17, 50, 130]),
        dimension=st.sampled_from([2, 3]),
        scale=st.sampled_from(scales),
        form=st.sampled_from(FORMS),
    )


def dense(clouds, squared):
    """Row i holds the costs with cloud i as A."""
    return np.array([[soft_matching(a[None], b[None], squared=squared)[0] for b in clouds] for a in clouds])


def distance_of(kind, clouds):
    with Workers(1) as workers:
        return kind(list(clouds), workers), np.argwhere(np.ones((len(clouds), len(clouds))))


@settings(max_examples=60)
@given(families([1e-3, 0.1, 0.4, 1, 4, 15, 1000]), st.sampled_from(KINDS), st.floats(0, 1.5))
@example(family(0, 3, 257, 3, 1, "plain"), SoftMatching, 0.7)
@example(family(1, 3, 530, 2, 0.4, "repeated points"), SquaredSoftMatching, 0.7)
def test_every_bound_holds(clouds, kind, share):
    distance, pairs = distance_of(kind, clouds)
    costs = dense(clouds, kind.squared)
    assert (
        np.array([distance.floors(row) for row in range(len(clouds))]) <= np.minimum(costs, costs.T)
    ).all()
    costs = costs.ravel()
    for level in range(distance.last_level):
        lower, upper = distance.bounds(pairs, share * costs, level).T
        assert ((lower <= costs) & (costs <= upper)).all()
        assert (np.isfinite(upper) | (lower > share * costs)).all()


@pytest.mark.parametrize("kind", KINDS)
def test_bounds_are_tight_and_hopeless_pairs_are_cut_short(shapes, kind):
    clouds = shapes(0, 3, 600)
    distance, pairs = distance_of(kind, clouds)
    pairs, costs = pairs[1:4], dense(clouds, kind.squared).ravel()[1:4]
    for level, gap in enumerate(kind.gaps):
        assert distance.bounds(pairs, np.full(3, np.inf), level) == pytest.approx(
            np.column_stack([costs, costs]), rel=gap
        )
    assert np.isinf(distance.bounds(pairs, 0.7 * costs, 0)[:, 1]).all()


@pytest.mark.parametrize(("kind", "expected"), [(SoftMatching, 0.3 / 1.05), (SquaredSoftMatching, 0.3**2)])
def test_the_floor_of_a_shifted_copy_comes_from_the_shift(shapes, kind, expected):
    cloud = shapes(0, 1, 100)[0]
    distance, _ = distance_of(kind, [cloud, cloud + np.array([0.1, -0.2, 0.2])])
    assert distance.floors(0) == pytest.approx([0, expected], rel=1e-5)


def test_bounds_hold_where_unmoved_mass_starts_to_be_charged_for():
    def clouds(far):
        """The cost jumps by 5% as half of B moves out of the ninth level's reach."""
        return np.repeat([[[0, 0], [0, 100.0]], [[1, 0], [far, 100.0]]], 300, axis=1)

    def cost_at(far):
        return soft_matching(*clouds(far)[:, None], squared=False)[0]

    def paid_share(far):
        return cost_at(far) / ((1 + far) / 2)

    edge = brentq(lambda far: paid_share(far) - 0.999, 9.57, 12, xtol=1e-10)
    shares = []
    for far in edge + np.array([-1e-2, -1e-5, -1e-9, 1e-9, 1e-5, 1e-2]):
        distance, _ = distance_of(SoftMatching, clouds(far))
        cost = cost_at(far)
        assert distance.floors(0)[1] <= cost
        for level, cutoff in product(range(distance.last_level), (0, np.inf)):
            lower, upper = distance.bounds(np.array([[0, 1]]), np.array([cutoff], float), level)[0]
            assert lower <= cost <= upper
        shares.append(paid_share(far))
    assert shares[2:4] == pytest.approx([1 / 1.05, 1], rel=1e-6)


@settings(max_examples=60)
@given(
    families([0.01, 0.1, 0.4, 1, 3]), st.sampled_from(["pointflow", "pvd", "dpm"]), st.sampled_from([1e-4, 0])
)
@example(family(2, 7, 300, 3, 1, "plain"), "pvd", 1e-4)
def test_scores_equal_the_dense_computation(clouds, protocol, tolerance):
    scores = evaluate(clouds[:3], clouds[3:], "emd", protocol=protocol, tolerance=tolerance)
    costs = dense(PROTOCOLS[protocol].normalise(list(clouds)), protocol == "pvd")
    costs[:3, 3:] = costs[3:, :3].T
    np.fill_diagonal(costs, np.inf)

    def nearest(costs):
        """For each column. A tie goes to the first."""
        return (costs <= costs.min(axis=0) * (1 + 1e-12)).argmax(axis=0)

    across, is_sample = costs[3:, :3], np.arange(7) < 3
    assert scores.mmd_emd == pytest.approx(across.min(axis=1).mean(), rel=tolerance + 1e-11, abs=0)
    assert scores.cov_emd == len(set(nearest(across))) / 4
    assert scores.nna_emd == np.mean(is_sample[nearest(costs)] == is_sample)


def test_the_gpu_benchmark_runs_on_a_cpu(monkeypatch):
    import torch

    monkeypatch.syspath_prepend(PROJECT)
    from benchmarks.gpu import compare_soft_matching

    assert 0 < compare_soft_matching(torch.device("cpu"), shapes=3, points=64).ratio < np.inf

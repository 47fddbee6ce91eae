import tracemalloc
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from pointdrift.errors import InputError
from pointdrift.metrics.bounds import Bounds
from pointdrift.metrics.distances import DISTANCES, Distance
from pointdrift.metrics.evaluation import evaluate, evaluate_many
from pointdrift.metrics.probes import Probes
from pointdrift.metrics.statistics import neighbours_in
from pointdrift.metrics.workers import Workers


def one_way(a, b):
    """Asymmetric, and not 0 from a cloud to itself."""
    return cdist(a, b).min(axis=1).mean() + 0.3 * a.std()


class OneWay(Distance):
    name, directed, gaps = "CD", True, (np.inf, np.inf, 0.05)

    def floors(self, row):
        return np.full(len(self.clouds), 0.3 * np.std(self.clouds, axis=(1, 2)).min())

    def _estimate(self, pairs, cutoffs, level):
        values = [one_way(self.clouds[a], self.clouds[b]) for a, b in pairs]
        bounds = np.outer(values, [[0.6, np.inf], [0.8, np.inf], [0.98, 1.02]][level])
        # As a kernel that gives up at once would.
        passed = bounds[:, 0] > cutoffs
        bounds[passed] = np.column_stack([np.nextafter(cutoffs, np.inf), cutoffs + np.inf])[passed]
        return bounds

    def _exact(self, a, b):
        return one_way(a, b)


@settings(max_examples=20)
@given(st.integers(0, 1000), st.integers(1, 30), st.integers(1, 30), st.booleans())
def test_a_directed_distance_gives_the_scores_of_its_full_matrix(shapes, seed, samples, references, repeats):
    clouds = shapes(seed, samples + references, 8)
    if repeats:
        clouds = clouds[np.random.default_rng(seed).integers(0, len(clouds), len(clouds))]
    matrix = np.array([[one_way(candidate, query) for candidate in clouds] for query in clouds])
    matrix[samples:, :samples] = matrix[:samples, samples:].T
    np.fill_diagonal(matrix, np.inf)
    expected = neighbours_in(matrix, samples)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(DISTANCES, "cd", OneWay)
        sets = {"first": clouds[:samples] + 0.1, "second": clouds[:samples]}
        scores = evaluate_many(sets, clouds[samples:], "cd")["second"]
    assert scores.mmd_cd == pytest.approx(expected.mmd(), rel=1e-4)
    assert (scores.cov_cd, scores.cov_cd_interval) == expected.coverage()
    assert (scores.nna_cd, scores.nna_cd_interval) == expected.accuracy()


def test_many_sets_score_as_they_do_alone(shapes):
    reference, train = shapes(0, 20), shapes(1, 30, 96)
    sets = {"a": shapes(2, 20), "reference": shapes(3, 7, 24), "c": [*shapes(4, 17), *reference[:3]]}
    together = evaluate_many(sets, reference, train=train)
    assert list(together) == list(sets)
    assert together["a"].train is together["c"].train
    for name, samples in sets.items():
        alone = evaluate(samples, reference, train=train)
        for ours, theirs in ((together[name], alone), (together[name].train, alone.train)):
            assert [ours.mmd_cd, ours.mmd_emd] == pytest.approx([theirs.mmd_cd, theirs.mmd_emd], rel=1e-4)
            assert replace(ours, mmd_cd=theirs.mmd_cd, mmd_emd=theirs.mmd_emd, train=theirs.train) == theirs


def test_no_two_references_are_solved_twice(shapes, monkeypatch):
    reference, solved, bounds = shapes(0, 30), Counter(), Distance.bounds

    def counting(self, pairs, cutoffs, level):
        found = bounds(self, pairs, cutoffs, level)
        for pair in pairs[np.isfinite(found[:, 1]) & (found[:, 0] <= cutoffs)]:
            a, b = (self.clouds[index][0, 0] for index in pair)
            solved[a, b, level] += a in reference[:, 0, 0] and b in reference[:, 0, 0]
        return found

    monkeypatch.setattr(Distance, "bounds", counting)
    evaluate_many({name: shapes(seed, 30) for seed, name in enumerate("abc", 1)}, reference, "emd", threads=1)
    assert max(solved.values()) == 1


def test_a_bad_set_is_named(shapes):
    with pytest.raises(InputError, match=r"samples b: shape 0 .*NaN"):
        evaluate_many({"a": shapes(0, 2), "b": np.nan * shapes(1, 2)}, shapes(2, 2))
    with pytest.raises(InputError, match="no sets"):
        evaluate_many({}, shapes(2, 2))


@given(st.floats(0, 1e300), st.floats(0, 1e300))
def test_a_stored_lower_bound_never_rises_and_stays_above_its_cutoff(lower, other):
    bounds, index = Bounds(1, 1), np.zeros(1, int)
    for cutoff in (other, np.nextafter(lower, 0)):
        known = np.array([lower]), np.array([np.inf]), index
        bounds.write(index, index, known, np.array([cutoff]), index > 0)
        [stored], [upper], [level] = bounds.read(index, index)
        assert lower * (1 - 1e-6) - 1e-300 <= stored <= lower
        assert (stored > cutoff, upper, level) == (lower > cutoff, np.inf, 0)


@given(st.integers(0, 1000), st.sampled_from([1e-30, 1, 1e30]), st.sampled_from([0, 1e6]), st.integers(2, 3))
def test_floors_lie_under_the_chamfer_distance(shapes, oracle, seed, scale, shift, dimension):
    counts = np.random.default_rng(seed).integers(1, 48, 6)
    clouds = [
        (cloud[:count] + shift) * scale
        for cloud, count in zip(shapes(seed, 6, 48, dimension), counts, strict=True)
    ]
    clouds += [clouds[0], clouds[1] * 1e20]
    with Workers(1) as workers:
        probes = Probes(clouds, 2.0 ** np.frexp(scale)[1], workers)
    floors = np.array([probes.bounds(row) for row in range(len(clouds))])
    assert (floors <= [[oracle.cd(a, b) for b in clouds] for a in clouds]).all()
    assert floors.any()


def test_sets_large_enough_for_floors_and_full_blocks(shapes, oracle, monkeypatch):
    tried, bounds = [], Distance.bounds
    monkeypatch.setattr(Distance, "bounds", lambda *given: tried.append(len(given[1])) or bounds(*given))
    samples, reference = shapes(0, 70, 32), shapes(1, 80, 32)
    oracle.agree(evaluate(samples, reference, "cd"), "cd", oracle.scores(samples, reference, oracle.cd))
    assert sum(tried) < 150 * 149 / 2  # Without floors, every pair is tried at least once.


def test_a_memory_mapped_training_set_is_not_copied(shapes, tmp_path):
    np.save(tmp_path / "train.npy", shapes(0, 300, 4096).astype(np.float32))
    train = np.load(tmp_path / "train.npy", mmap_mode="r")
    score = partial(evaluate, shapes(1, 4, 64), shapes(2, 4, 64), "cd", protocol="dpm", threads=1)
    score(train=train[:20])  # Loads SciPy and the kernels.
    tracemalloc.start()
    try:
        score(train=train)
        assert tracemalloc.get_traced_memory()[1] < train.nbytes / 2
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("points", [800, 777])
def test_certificates_from_every_coarse_auction_are_lower_bounds(shapes, oracle, points):
    a, b = shapes(0, 2, 800)
    near_copy = a[::-1] + 0.01 * b
    for clouds, tightness in (([a, b[:points]], 0.9), ([a, near_copy[:points]], 0)):
        truth = oracle.pot(*clouds)
        with Workers(1) as workers:
            distance = DISTANCES["emd"](clouds, workers)
        cutoffs = truth * np.array([0, 0.5, 0.7, 0.8, 0.9, np.inf])
        lower, _ = distance.bounds(np.tile([0, 1], (len(cutoffs), 1)), cutoffs, 0).T
        assert tightness * truth < lower[-1]
        assert (lower <= truth).all()

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointdrift import evaluate
from pointdrift.errors import InputError
from pointdrift.metrics import distances


def check(oracle, samples, reference, emd=None):
    scores = evaluate(samples, reference)
    oracle.agree(scores, "cd", oracle.scores(samples, reference, oracle.cd))
    oracle.agree(scores, "emd", oracle.scores(samples, reference, emd or oracle.emd))
    return scores


@given(st.integers(0, 1000), st.integers(1, 12), st.integers(1, 12), st.integers(1, 40), st.integers(2, 3))
def test_scores_equal_those_of_full_matrices(shapes, oracle, seed, samples, references, points, dimension):
    check(oracle, *np.split(shapes(seed, samples + references, points, dimension), [samples]))


@pytest.mark.parametrize("count", [7, 12])
def test_7_against_12_and_the_reverse(shapes, oracle, count):
    scores = check(oracle, *np.split(shapes(0, 19, 200), [count]), oracle.pot)
    assert (scores.samples, scores.references) == (count, 19 - count)
    assert scores.nna_chance == pytest.approx((7 * 6 + 12 * 11) / (19 * 18))


@pytest.mark.parametrize("folder", ["shapenet/02958343/train", "modelnet-shapes/chair/train"])
def test_real_shapes(real_shapes, oracle, folder):
    check(oracle, *np.split(real_shapes(folder, 24, 256), 2), oracle.pot)


@pytest.mark.slow
def test_real_shapes_at_full_size(real_shapes, oracle):
    check(oracle, *np.split(real_shapes("shapenet/02691156/val", 14, 2048), 2), oracle.pot)


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda clouds, noise: noise, id="noise"),
        pytest.param(lambda clouds, noise: clouds[0] + 1e-6 * noise, id="collapsed"),
        pytest.param(lambda clouds, noise: clouds * 10.0 ** np.arange(8)[:, None, None], id="diverged"),
    ],
)
def test_poor_samples(shapes, oracle, spoil):
    noise = np.random.default_rng(0).normal(size=(8, 48, 3))
    check(oracle, spoil(shapes(1, 8), noise), shapes(2, 9))


def test_a_sample_beyond_float32_spoils_nothing_else(shapes, oracle):
    samples, reference = shapes(1, 5), shapes(2, 6)
    samples[0] *= 1e60
    scores = evaluate(samples, reference)
    assert scores.mmd_cd == pytest.approx(oracle.scores(samples, reference, oracle.cd)[0], rel=1e-4)
    assert scores.mmd_emd == pytest.approx(oracle.scores(samples, reference, oracle.emd)[0], rel=1e-4)


def test_clouds_of_different_sizes(shapes, oracle):
    clouds = [cloud[: 190 + 5 * (index % 4)] for index, cloud in enumerate(shapes(3, 12, 205))]
    check(oracle, clouds[:5], clouds[5:], oracle.pot)


@pytest.mark.parametrize(("scale", "shift"), [(100, 0), (0.001, 0), (1, 10_000), (1e-30, 0), (1e30, 0)])
def test_units_and_position(shapes, scale, shift):
    samples, reference = shapes(4, 10), shapes(5, 10)
    before, after = evaluate(samples, reference), evaluate(samples * scale + shift, reference * scale + shift)
    assert after.mmd_emd / scale == pytest.approx(before.mmd_emd, rel=1e-4)
    assert after.mmd_cd / scale**2 == pytest.approx(before.mmd_cd, rel=1e-4)
    assert replace(after, mmd_cd=0, mmd_emd=0) == replace(before, mmd_cd=0, mmd_emd=0)


def test_one_sample_repeated(shapes, oracle):
    scores = check(oracle, np.repeat(shapes(6, 1), 9, axis=0), shapes(7, 9))
    assert scores.cov_cd == scores.cov_emd == 1 / 9


def test_leaked_references_score_below_chance(shapes):
    scores = evaluate(shapes(8, 6), shapes(8, 6))
    assert (scores.mmd_cd, scores.mmd_emd, scores.nna_cd, scores.nna_emd, scores.jsd) == (0, 0, 0, 0, 0)
    assert scores.cov_cd == scores.cov_emd == 1


def test_a_tie_goes_to_the_lowest_index_samples_first(oracle):
    scores = check(oracle, np.array([[[0, 0]], [[1, 0]], [[3, 0]]]), np.array([[[2, 0]], [[4, 0]]]))
    assert (scores.cov_emd, scores.nna_emd) == (1 / 2, 2 / 5)


def test_threads_and_batch_sizes_change_nothing(shapes, monkeypatch):
    samples, reference = shapes(9, 15, 200), shapes(10, 15, 200)
    scores = evaluate(samples, reference, threads=1)
    assert evaluate(samples, reference, threads=3) == scores
    monkeypatch.setattr(distances.Chamfer, "batch_points", 1)
    monkeypatch.setattr(distances.EarthMover, "batch_points", 1)
    assert evaluate(samples, reference, threads=2) == scores


def test_a_loose_tolerance_leaves_the_shares_exact(shapes):
    loose, tight = (evaluate(shapes(1, 12), shapes(2, 12), tolerance=tolerance) for tolerance in (0.5, 0))
    assert replace(loose, mmd_cd=0, mmd_emd=0) == replace(tight, mmd_cd=0, mmd_emd=0)


def test_only_the_distance_asked_for(shapes):
    scores = evaluate(shapes(1, 3), shapes(2, 3), "cd")
    assert scores.mmd_cd > 0
    assert scores.mmd_emd is scores.nna_emd_interval is scores.train is None
    assert json.loads(json.dumps(scores.as_dict())) == scores.as_dict()


def test_tensors(shapes):
    import torch

    samples = torch.tensor(shapes(1, 4), dtype=torch.bfloat16, requires_grad=True)
    reference = [torch.tensor(cloud) for cloud in shapes(2, 4)]
    assert evaluate(samples, reference) == evaluate(samples.detach().float().numpy(), shapes(2, 4))


@pytest.mark.parametrize(
    ("cloud", "message"),
    [
        ([[0, 0, np.nan]], "NaN"),
        ([[0, 0, -np.inf]], "infinity"),
        ([[0, 0, 1e200]], "beyond"),
        (np.empty((0, 3)), "no points"),
        (np.ones((3, 9)), "Swap"),
        (np.ones((9, 6)), "coordinates only"),
        (np.ones((9, 2)), "2D"),
        ([["a", "b", "c"]], "not an array of points"),
        ([[1, 2, 3], [1]], "not an array of points"),
    ],
)
def test_a_bad_shape_is_named(shapes, cloud, message):
    with pytest.raises(InputError, match=f"reference: shape 2 .*{message}"):
        evaluate(shapes(1, 2), [*shapes(2, 2), cloud])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"samples": []}, "no shapes"),
        ({"samples": np.ones((9, 3))}, "stack or a list"),
        ({"samples": "samples.npy"}, "samples.npy: no such file"),
        ({"samples": np.ones((20_000, 1, 3))}, "fewer shapes"),
        ({"distances": ["hausdorff"]}, "cd, emd"),
        ({"protocol": "lion"}, "exact, pointflow, pvd, dpm"),
        ({"threads": 0}, "threads is 0"),
        ({"tolerance": np.nan}, "tolerance is nan"),
        ({"device": "cpu"}, "only soft matching"),
    ],
)
def test_bad_arguments(shapes, arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate(**{"samples": shapes(1, 2), "reference": shapes(2, 2), **arguments})

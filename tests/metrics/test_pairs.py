"""Batches, gradients and paired scores."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import pointdrift
from pointdrift import InputError

DISTANCES = {"cd": pointdrift.chamfer, "emd": pointdrift.emd}


@pytest.mark.parametrize("name", DISTANCES)
@given(st.integers(0, 99), st.sampled_from([(1, 1), (20, 30), (48, 48), (300, 300)]), st.integers(2, 3))
def test_a_batch_has_each_pairs_distance_with_or_without_a_gradient(
    oracle, shapes, name, seed, counts, dimension
):
    a, b = (shapes(seed + side, 2, count, dimension) for side, count in enumerate(counts))
    expected = list(map(getattr(oracle, name), a, b))
    np.testing.assert_allclose(DISTANCES[name](a, list(b)), expected, rtol=1e-4)
    np.testing.assert_allclose(
        DISTANCES[name](torch.tensor(a, requires_grad=True), b).detach(), expected, rtol=1e-4
    )


@pytest.mark.parametrize("name", DISTANCES)
@pytest.mark.parametrize("points", [9, 12])
def test_gradients_are_the_finite_differences(shapes, name, points):
    a, b = (
        torch.tensor(shapes(seed, 2, count), requires_grad=True) for seed, count in enumerate([12, points])
    )
    assert torch.autograd.gradcheck(DISTANCES[name], (a, b), fast_mode=True)


@pytest.mark.parametrize("name", DISTANCES)
def test_one_cloud_gives_a_scalar_and_a_perfect_match_no_nan(shapes, name):
    x = torch.tensor(shapes(0, 1)[0], dtype=torch.float32, requires_grad=True)
    (loss := DISTANCES[name](x, x.detach().flip(0))).backward()
    assert loss.shape == () and loss == 0 and not x.grad.any()
    with torch.no_grad():
        assert isinstance(DISTANCES[name](x, x), float)


def test_numpy_callers_load_no_torch():
    program = (
        "import sys, numpy as np, pointdrift as p; a = np.random.default_rng(0).random((2, 9, 3)); "
        "p.chamfer(a, a + 1), p.emd(a, a + 1), p.emd(a, a[:, :5]); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_what_cannot_be_paired_or_solved_is_refused(shapes):
    with pytest.raises(InputError, match="a has 2 and b has 3"):
        pointdrift.chamfer(shapes(0, 2), shapes(1, 3))
    with pytest.raises(InputError, match="For a gradient"):
        pointdrift.chamfer(torch.rand(3, 40, requires_grad=True), torch.rand(40, 3))
    with pytest.raises(InputError, match="20,001 points"):
        pointdrift.emd(torch.zeros((20_001, 3), requires_grad=True), np.ones((9, 3)))


def test_paired_scores_follow_their_definitions(oracle, shapes, cli, tmp_path):
    np.save(tmp_path / "true.npy", true := shapes(0, 3))
    np.save(tmp_path / "made.npy", made := true + np.random.default_rng(0).normal(0, 0.007, true.shape))
    gaps = np.array(list(map(cdist, made, true)))
    there, back = gaps.min(2), gaps.min(1)
    precision, recall = (there < 0.01).mean(1), (back < 0.01).mean(1)
    expected = {
        "pairs": 3,
        "cd": np.mean(list(map(oracle.cd, made, true))),
        "emd": np.mean(list(map(oracle.emd, made, true))),
        "cd_l1": (there.mean() + back.mean()) / 2,
        "f_score": np.mean(2 / (1 / precision + 1 / recall)),
        "hausdorff": np.maximum(there.max(1), back.max(1)).mean(),
    }
    done = cli("evaluate", tmp_path / "made.npy", tmp_path / "true.npy", "--paired", "--json")
    assert json.loads(done.stdout) == pytest.approx(expected, rel=1e-4)


def test_folders_whose_names_are_out_of_step_are_refused(shapes, tmp_path):
    for folder, names in ("made", "bc"), ("true", "ab"):
        (tmp_path / folder).mkdir()
        for name, cloud in zip(names, shapes(0, 2), strict=True):
            np.save(tmp_path / folder / f"{name}.npy", cloud)
    with pytest.raises(InputError, match="b is in another place"):
        pointdrift.evaluate_pairs(tmp_path / "made", tmp_path / "true")

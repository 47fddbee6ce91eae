import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import special_ortho_group
from sklearn.metrics import adjusted_rand_score

from pointdrift.trajectories.clusters import choice_of_k, cluster
from pointdrift.trajectories.diagnose import diagnose
from pointdrift.trajectories.motion import alignment, straightness
from pointdrift.trajectories.phases import find_phases, settled_steps
from pointdrift.trajectories.store import Trajectories
from pointdrift.trajectories.tables import load_diagnostics, save_diagnostics


def as_run(positions):
    return Trajectories(positions[None], np.arange(len(positions))[::-1])


def walk(dimensions, points, seed=0):
    """A drift of 0.3 along x, with noise of standard deviation 0.1."""
    noise = np.random.default_rng(seed).normal(0, 0.1, (13, points, dimensions))
    positions = np.cumsum(noise + 0.3 * np.eye(dimensions)[0], axis=0)
    return positions, positions - noise


@pytest.mark.parametrize(("dimensions", "mean_length"), [(2, np.sqrt(np.pi / 2)), (3, np.sqrt(8 / np.pi))])
def test_moves_split_into_the_known_drift_and_noise(dimensions, mean_length):
    positions, means = walk(dimensions, 1000)
    found = diagnose(as_run(positions), means[None])
    np.testing.assert_allclose(found.steps["drift_velocity"], 0.3)
    np.testing.assert_allclose(found.steps["noise_velocity"], 0.1 * mean_length, rtol=0.05)
    np.testing.assert_allclose(found.paths["drift_displacement"], 12 * 0.3)
    assert found.summary["displacement"].item() == pytest.approx(found.steps["velocity"].sum())


def test_the_authors_displacement_lacks_the_first_move(tmp_path):
    save_diagnostics(tmp_path, diagnose(as_run(walk(2, 20)[0]), skip_first_move=True))
    found = load_diagnostics(tmp_path)
    assert found.summary["displacement"].item() == pytest.approx(found.steps["velocity"][1:].sum())
    assert "alignment" not in found.steps


@settings(max_examples=6)
@given(st.integers(2, 3), st.integers(0, 99), st.floats(0.01, 100))
def test_turning_moving_and_scaling_change_only_the_lengths(dimensions, seed, scale):
    positions, turn = walk(dimensions, 20, seed)[0], special_ortho_group.rvs(dimensions, random_state=seed)
    before, after = (diagnose(as_run(x)).summary for x in (positions, scale * positions @ turn + 5))
    pd.testing.assert_frame_equal(before.assign(displacement=scale * before["displacement"]), after)


def test_a_right_angle():
    corner = np.array([[[0.0, 0.0]], [[3.0, 0.0]], [[3.0, 4.0]]])
    np.testing.assert_allclose(alignment(np.diff(corner, axis=0), corner), [3 / 5, 1])
    np.testing.assert_allclose(straightness(corner), 5 / 7)


def test_phases_are_found_where_they_were_put():
    gap = np.interp(np.arange(51), [0, 20, 30, 50], [1, 0.9, 0.1, 0])
    assert find_phases(3 * gap) == pytest.approx((20, 30, 16))
    assert find_phases(np.linspace(1, 0, 51)) == pytest.approx((5, 45, 1))


def test_a_point_that_leaves_again_was_not_settled():
    positions = np.tile([[-1.0, 0.0], [1.0, 0.0]], (8, 1, 1))
    positions[[0, 5], 0, 1] = 0.3
    positions[3, 1, 1] = 0.2
    assert settled_steps(positions).tolist() == [6, 0]


def test_five_bundles_are_five_clusters_even_when_thinned():
    random = np.random.default_rng(0)
    bundle = random.integers(5, size=1500)
    positions = random.normal(size=(130, 5, 2))[:, bundle] + random.normal(0, 0.05, (130, 1500, 2))
    assert adjusted_rand_score(bundle, cluster(positions)) == 1
    assert choice_of_k(positions).set_index("k")["silhouette"].idxmax() == 5


@pytest.mark.filterwarnings("error")
def test_points_at_rest_in_one_place():
    found = diagnose(as_run(np.ones((4, 6, 3))))
    assert found.summary[["displacement", "settled_step", "straightness"]].values.tolist() == [[0, 0, 1]]
    assert found.clusters.empty

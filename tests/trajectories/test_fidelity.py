import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from pointdrift.trajectories.fidelity import MOST_POINTS, fidelity, thinned, w1_marginal, w2


@given(st.integers(0, 99), st.integers(2, 3))
def test_w2_between_unequal_sets_is_scipys_assignment(seed, dimensions):
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(30, dimensions)), random.normal(size=(10, dimensions))
    cost = cdist(a, b.repeat(3, axis=0), "sqeuclidean")
    assert w2(a, b) == pytest.approx(np.sqrt(cost[linear_sum_assignment(cost)].mean()))


def test_marginal_w1_sees_a_shift_and_is_blind_to_shape():
    line = np.linspace(-1, 1, 50)[:, None] * [1, 1]
    assert w1_marginal(line, line + np.array([1, 3])) == pytest.approx(2)
    assert w1_marginal(line, line * [1, -1]) == pytest.approx(0)
    assert w2(line, line * [1, -1]) > 1


def test_a_worked_example():
    samples, train, held_out = (
        np.array([[0.0, 0.0], [0.0, 2.0]]),
        np.array([[0.0, 0.5]]),
        np.array([[2.0, 0.0]]),
    )
    expected = {"w1_marginal": 0.5, "w2": 1.25**0.5, "chamfer": 1.25 + 0.25, "w2_held_out": 6**0.5}
    expected |= {"train_gap": 0.5, "held_out_gap": 2, "memorisation": 0.75}
    assert fidelity(samples, train, held_out) == pytest.approx(expected)


def test_thinning_is_fair_to_sorted_points():
    kept = thinned(np.linspace(0, 1, 100_000)[:, None])
    assert len(np.unique(kept)) == MOST_POINTS
    assert kept.mean() == pytest.approx(0.5, abs=0.02)

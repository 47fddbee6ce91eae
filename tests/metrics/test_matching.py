"""The nearest points and the transport plans behind a pair's distances."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial import KDTree

from pointdrift import chamfer, emd
from pointdrift.metrics.kernels.blocks import kd_order
from pointdrift.metrics.matching import chamfer_matching, emd_matching

EXACT = {"rel": 1e-12, "abs": 0}
#: Each turns Gaussian points into a cloud with ties, repeats or a wide range of distances.
AWKWARD = {
    "plain": lambda cloud: cloud,
    "grid": lambda cloud: np.round(2 * cloud),
    "heaps": lambda cloud: cloud[np.arange(len(cloud)) % 3],
    "line": lambda cloud: cloud[:, :1] * np.ones_like(cloud),
    "padded": lambda cloud: cloud * (np.arange(len(cloud)) < 20)[:, None],
    "heavy tails": lambda cloud: np.exp(2 * cloud),
    "far": lambda cloud: cloud + 30,
}


@st.composite
def pairs(draw, counts):
    random, dimension = np.random.default_rng(draw(st.integers(0, 999))), draw(st.integers(2, 3))
    kinds = st.sampled_from(list(AWKWARD))
    return [AWKWARD[draw(kinds)](random.normal(size=(draw(counts), dimension))) for _ in range(2)]


@given(pairs(st.sampled_from([1, 16, 17, 256, 257, 4096, 4097])), st.sampled_from([np.float32, np.float64]))
def test_every_point_is_matched_with_its_nearest(pair, dtype):
    a, b = (cloud.astype(dtype) for cloud in pair)
    nearest = np.concatenate([KDTree(np.unique(y, axis=0)).query(x)[0] for x, y in ((a, b), (b, a))]) ** 2
    rows, columns, _, squares = chamfer_matching(a, b)
    assert rows[: len(a)].tolist() == list(range(len(a)))
    assert columns[len(a) :].tolist() == list(range(len(b)))
    np.testing.assert_allclose(squares, nearest, rtol=1e-12)
    np.testing.assert_allclose(np.square(a[rows].astype(float) - b[columns]).sum(1), nearest, rtol=1e-12)
    assert chamfer(a, b) == pytest.approx(nearest[: len(a)].mean() + nearest[len(a) :].mean(), rel=1e-4)


def test_a_tree_of_four_levels_finds_the_nearest_points(shapes):
    a, b = shapes(0, 1, 140_000)[0].astype(np.float32).reshape(2, -1, 3)
    nearest = np.concatenate([KDTree(y).query(x)[0] for x, y in ((a, b), (b, a))]) ** 2
    np.testing.assert_allclose(chamfer_matching(a, b, 1e-4).costs, nearest, rtol=1e-6)


@pytest.mark.parametrize("stray", [0, 1e12])
def test_blocks_are_compact_whatever_lies_far_away(stray):
    cloud = np.random.default_rng(0).random((4096, 3)) * [1, 1, 0]
    cloud[0] += stray
    order = kd_order(cloud, 16)
    assert sorted(order) == list(range(4096))
    assert np.median(np.ptp(cloud[order].reshape(-1, 16, 3), axis=1).max(axis=1)) < 1.3 / 16


@given(pairs(st.sampled_from([1, 2, 30, 64, 65, 150, 257])), st.sampled_from([0, 1e-4, 0.05]))
def test_a_plan_moves_all_the_mass_at_pots_cost(oracle, pair, tolerance):
    a, b = pair
    rows, columns, mass, lengths = matching = emd_matching(a, b, tolerance)
    assert mass.min() > 0
    np.testing.assert_allclose(np.bincount(rows, mass), np.full(len(a), 1 / len(a)), rtol=1e-12)
    np.testing.assert_allclose(np.bincount(columns, mass), np.full(len(b), 1 / len(b)), rtol=1e-12)
    np.testing.assert_allclose(lengths, np.linalg.norm(a[rows] - b[columns], axis=1), rtol=1e-12)
    assert matching.distance == pytest.approx(oracle.pot(a, b), rel=tolerance + 1e-12, abs=0)


@given(st.data(), st.integers(1, 12), st.integers(1, 12))
def test_no_tolerance_is_exact_on_arbitrary_clouds(oracle, data, count, other):
    coordinates = st.floats(-1e3, 1e3, width=32) | st.sampled_from([0.0, 1.0])
    a, b = (data.draw(arrays(float, (n, 3), elements=coordinates)) for n in (count, other))
    assert emd(a, b, tolerance=0) == pytest.approx(oracle.emd(a, b), **EXACT)
    assert chamfer(a, b, tolerance=0) == pytest.approx(oracle.cd(a, b), **EXACT)


@pytest.mark.parametrize("count", [100, 150])
@pytest.mark.parametrize(
    ("dtype", "scale", "offset"),
    [
        ("f8", 1e-90, 0),
        ("f8", 1e90, 0),
        ("f8", 1, 1e4),
        ("f8", 1, 1e12),
        ("f4", 1e-25, 0),
        ("f4", 1e25, 0),
        ("f4", 1, 1e4),
    ],
)
def test_distances_hold_at_any_scale_and_offset(oracle, shapes, count, dtype, scale, offset):
    a, b = (shapes(0, 2, 150) * scale + offset).astype(dtype)
    assert chamfer(a[:count], b) == pytest.approx(oracle.cd(a[:count], b), rel=1e-4, abs=0)
    assert emd(a[:count], b) == pytest.approx(oracle.emd(a[:count], b), rel=1e-4, abs=0)


@pytest.mark.parametrize("count", [100, 150])
def test_two_clusters_far_apart_are_each_solved_exactly(oracle, shapes, count):
    (a, c), (b, d) = shapes(1, 2, count) * [0, 1, 1], shapes(2, 2, 150) * [0, 1, 1]
    expected, far = (oracle.emd(a, b) + oracle.emd(c, d)) / 2, np.array([1e30, 0, 0])
    assert emd(np.r_[a, c + far], np.r_[b, d + far], tolerance=0) == pytest.approx(expected, **EXACT)


def test_emd_holds_where_squares_underflow(oracle, shapes):
    a, b = shapes(3, 2, 60)
    assert emd(a[:40] * 1e-200, b * 1e-200) == pytest.approx(oracle.emd(a[:40], b) * 1e-200, rel=1e-4, abs=0)

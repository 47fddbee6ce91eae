import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from pointdrift import chamfer, emd
from pointdrift.errors import InputError
from pointdrift.metrics.distances import Chamfer, EarthMover
from pointdrift.metrics.workers import Workers

PAIR = np.array([[0, 1]])


def test_two_single_points():
    assert emd([[0, 0, 0]], [[0.1, 0, 0]]) == pytest.approx(0.1)
    assert chamfer([[0, 0, 0]], [[0.1, 0, 0]]) == pytest.approx(0.02)


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("points", [1, 2, 15, 16, 17, 191, 192, 257, 800])
def test_distances_equal_scipys_at_every_block_boundary(shapes, oracle, points, dimension):
    a, b = shapes(points, 2, points, dimension)
    assert chamfer(a, b) == pytest.approx(oracle.cd(a, b), rel=1e-5)
    assert emd(a, b) == pytest.approx(oracle.emd(a, b), rel=1e-4)


@pytest.mark.parametrize("tolerance", [1e-2, 1e-6, 0])
def test_tolerance_is_met(shapes, oracle, tolerance):
    a, b = shapes(1, 2, 300)
    assert emd(a, b, tolerance=tolerance) == pytest.approx(oracle.emd(a, b), rel=tolerance + 1e-11, abs=0)
    assert chamfer(a, b, tolerance=tolerance) == pytest.approx(oracle.cd(a, b), rel=tolerance + 1e-11, abs=0)


def check_bounds(a, b, cd, earth):
    with Workers(1) as workers:
        for kind, truth in ((Chamfer, cd), (EarthMover, earth)):
            distance = kind([a, b], workers)
            assert distance.floors(0)[1] <= truth
            for level in range(distance.last_level):
                for cutoff in (0, 0.5 * truth, 0.99 * truth, np.inf):
                    [[lower, upper]] = distance.bounds(PAIR, np.array([cutoff]), level)
                    assert lower <= truth <= upper


@given(st.data(), st.integers(1, 24), st.integers(1, 24), st.booleans())
def test_bounds_hold_on_arbitrary_clouds(oracle, data, count, other, equal):
    coordinates = st.floats(-1e3, 1e3) | st.sampled_from([0.0, 1.0])
    a, b = (
        data.draw(arrays(float, (n, 3), elements=coordinates)) for n in (count, count if equal else other)
    )
    check_bounds(a, b, oracle.cd(a, b), oracle.emd(a, b))


@given(st.integers(0, 1000), st.sampled_from([200, 400]), st.sampled_from([0, 1e-5, 1, 30]), st.floats(0, 5))
def test_bounds_hold_after_coarse_auctions(shapes, oracle, seed, points, scale, shift):
    a, b = shapes(seed, 2, 400)
    a = a[:points] * scale + shift
    check_bounds(a, b, oracle.cd(a, b), oracle.pot(a, b))


@pytest.mark.parametrize("kind", [Chamfer, EarthMover])
def test_kernels_reach_the_default_tolerance_without_the_exact_solver(shapes, kind):
    with Workers(1) as workers:
        distance = kind(list(shapes(2, 2, 1000)), workers)
    [[lower, upper]] = distance.bounds(PAIR, np.array([np.inf]), distance.level_for(1e-4))
    assert upper <= lower * (1 + 1e-4)


@pytest.mark.parametrize("distance", [chamfer, emd])
def test_doubling_every_point_changes_nothing(shapes, distance):
    a, b = shapes(3, 2, 200)
    assert distance(np.tile(a, (2, 1)), np.repeat(b, 2, axis=0)) == pytest.approx(distance(a, b), rel=1e-4)


@pytest.mark.parametrize("distance", [chamfer, emd])
def test_a_shuffled_copy_is_at_zero(shapes, distance):
    [a] = shapes(4, 1, 300)
    assert distance(a, a) == distance(a, a[::-1]) == 0


def test_differences_below_float32_are_measured(shapes):
    [a] = shapes(5, 1, 200)
    assert emd(a, np.add(a, [1e-9, 0, 0])) == pytest.approx(1e-9, rel=1e-4, abs=0)
    assert chamfer(a, np.add(a, [1e-9, 0, 0])) == pytest.approx(2e-18, rel=1e-4, abs=0)


def test_all_points_identical(shapes):
    [a], heap = shapes(6, 1, 2048), np.full((2048, 3), 0.1)
    lengths = np.linalg.norm(a - 0.1, axis=1)
    assert [emd(a, heap), emd(heap, a)] == pytest.approx([lengths.mean()] * 2, rel=1e-4)
    assert chamfer(a, heap) == pytest.approx(np.mean(lengths**2) + lengths.min() ** 2, rel=1e-4)
    assert emd(heap, heap + 1) == pytest.approx(np.sqrt(3), rel=1e-4)


def test_repeated_points_with_a_stray_start_no_endless_price_war():
    a, b = np.zeros((2, 1024, 3))
    assert emd(a, b[:1000]) == emd(a, b.astype(np.float32)) == 0
    a[0], b[0] = [-1, 0, 0], [0, 1, 0]
    assert emd(a, b) == pytest.approx(np.sqrt(2) / 1024, rel=1e-4)


def test_1564_points_against_2048(shapes, oracle):
    a, b = shapes(7, 2, 2048)
    assert chamfer(a[:1564], b) == pytest.approx(oracle.cd(a[:1564], b), rel=1e-5)
    assert emd(a[:1564], b) == pytest.approx(oracle.pot(a[:1564], b), rel=1e-4)


def test_unequal_counts_move_uniform_masses():
    assert emd([[0, 0], [3, 0]], [[0, 0], [1, 0], [3, 0]]) == pytest.approx(1 / 6 + 2 / 6)


def test_too_many_points_are_refused_for_emd_only(shapes):
    a, b = shapes(8, 2, 20_001)
    with pytest.raises(InputError, match="20,001 points"):
        emd(a, b)
    assert chamfer(a, b) > 0

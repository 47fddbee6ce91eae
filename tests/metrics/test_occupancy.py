import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import jensenshannon

from pointdrift import evaluate


def jsd(samples, reference, protocol="exact"):
    return evaluate(samples, reference, "cd", protocol=protocol).jsd


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("fixed", [None, 0.5])
def test_equals_scipys_on_nearest_cell_centres(shapes, dimension, fixed):
    samples, reference = 2 * shapes(0, 9, 300, dimension), shapes(1, 5, 200, dimension) + 0.1
    pooled = [clouds.reshape(-1, dimension) for clouds in (samples, reference)]
    centre = 0 if fixed else pooled[1].mean(axis=0)
    radius = fixed or np.linalg.norm(pooled[1] - centre, axis=1).max()
    grid = np.stack(np.meshgrid(*[np.linspace(-1, 1, 28)] * dimension), axis=-1).reshape(-1, dimension)
    tree = KDTree(centre + radius * grid[np.linalg.norm(grid, axis=1) <= 1])
    counts = [np.bincount(tree.query(points)[1], minlength=tree.n) for points in pooled]
    assert jsd(samples, reference, "pvd" if fixed else "exact") == pytest.approx(
        jensenshannon(*counts, base=2) ** 2
    )


def test_references_all_at_one_point():
    heap = np.zeros((2, 5, 3))
    assert (jsd(heap, heap), jsd(heap + 1, heap)) == (0, 1)


@pytest.mark.parametrize(
    "strays", [np.s_[0, 0], np.s_[:, 0], np.s_[0]], ids=["one", "one a shape", "a shape"]
)
@pytest.mark.parametrize("distance", [30, 1e6])
def test_stray_reference_points_do_not_stretch_the_ball(shapes, strays, distance):
    samples, reference = 0.7 * shapes(0, 30, 256), shapes(1, 30, 256)
    clean = evaluate(samples, reference, "cd")
    reference[strays] *= distance
    scores = evaluate(samples, reference, "cd")
    assert scores.jsd == pytest.approx(clean.jsd, rel=0.15)
    assert any("stray points" in warning for warning in scores.warnings)
    assert not any("stray points" in warning for warning in clean.warnings)


@pytest.mark.parametrize("move", [lambda x: 3 * x, lambda x: x + 2, lambda x: x / 100])
def test_a_fixed_ball_gives_no_jsd_for_data_that_does_not_fit_it(shapes, move):
    scores = evaluate(move(shapes(0, 5)), move(shapes(1, 5)), "cd", protocol="pointflow")
    assert scores.jsd is None
    assert "JSD is left out" in scores.warnings[0]

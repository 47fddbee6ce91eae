import numpy as np
import pytest
from scipy.spatial.distance import directed_hausdorff

from pointdrift.errors import InputError
from pointdrift.metrics.distances import DISTANCES, Distance
from pointdrift.metrics.neighbours import nearest


@pytest.mark.parametrize("distance", ["cd", "emd"])
@pytest.mark.parametrize("k", [1, 4, 23])
def test_neighbours_are_those_of_the_full_matrix(shapes, oracle, distance, k):
    queries, candidates = shapes(0, 6), shapes(1, 23)
    candidates[9], candidates[15], queries[4] = candidates[2], queries[1], queries[0]
    matrix = np.array([[getattr(oracle, distance)(a, b) for b in candidates] for a in queries])
    indices, found = nearest(queries, candidates, distance, k)
    np.testing.assert_array_equal(indices, matrix.argsort(axis=1, kind="stable")[:, :k])
    np.testing.assert_allclose(found, np.sort(matrix)[:, :k], rtol=1e-4)


@pytest.mark.parametrize("distance", ["cd", "emd"])
def test_few_pairs_are_solved(shapes, monkeypatch, distance):
    solved, bounds = [], Distance.bounds

    def counting(*arguments):
        found = bounds(*arguments)
        solved.extend(np.isfinite(found[:, 1]))
        return found

    monkeypatch.setattr(Distance, "bounds", counting)
    nearest(shapes(0, 10, 256), shapes(1, 200, 256), distance)
    assert 10 <= sum(solved) < 0.1 * 10 * 200


def test_a_large_set_of_unequal_clouds_gets_the_chamfer_distances_of_its_pairs(shapes, oracle):
    counts = np.random.default_rng(0).integers(1, 600, 70)
    clouds = [cloud[:count] for cloud, count in zip(shapes(0, 70, 600), counts, strict=True)]
    matrix = np.array([[oracle.cd(a, b) for b in clouds[4:]] for a in clouds[:4]])
    indices, found = nearest(clouds[:4], clouds[4:], "cd", 5)
    np.testing.assert_array_equal(indices, matrix.argsort(axis=1)[:, :5])
    np.testing.assert_allclose(found, np.sort(matrix)[:, :5], rtol=1e-4)


def test_k_must_fit(shapes):
    with pytest.raises(InputError, match="k is 4"):
        nearest(shapes(0, 2), shapes(1, 3), k=4)


def test_no_number_of_candidates_is_too_many(shapes, monkeypatch):
    queries, candidates = shapes(0, 7), shapes(1, 40)
    indices, distances = nearest(queries, candidates, k=2)
    monkeypatch.setattr("pointdrift.metrics.search._PAIRS_IN_BLOCK", 90)
    monkeypatch.setattr("pointdrift.metrics.neighbours._PAIRS_AT_ONCE", 120)
    in_blocks = nearest(queries, candidates, k=2)
    np.testing.assert_array_equal(in_blocks[0], indices)
    np.testing.assert_allclose(in_blocks[1], distances, rtol=1e-4)


def test_a_new_distance_needs_only_its_exact_value(monkeypatch):
    """As docs/development.md adds one."""

    class Hausdorff(Distance):
        name = "HD"

        def _exact(self, a, b):
            return max(directed_hausdorff(a, b)[0], directed_hausdorff(b, a)[0])

    monkeypatch.setitem(DISTANCES, "hd", Hausdorff)
    queries, others = np.random.default_rng(0).normal(size=(2, 7, 20, 3))
    pairs = np.linalg.norm(queries[:, None, :, None] - others[:, None], axis=-1)
    expected = np.maximum(pairs.min(-1).max(-1), pairs.min(-2).max(-1))
    found, distances = nearest(queries, others, "hd")
    np.testing.assert_array_equal(found[:, 0], expected.argmin(1))
    np.testing.assert_allclose(distances[:, 0], expected.min(1))

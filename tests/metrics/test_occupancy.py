import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import jensenshannon

from pointdrift.metrics.occupancy import jsd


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
    assert jsd(samples, reference, fixed) == pytest.approx(jensenshannon(*counts, base=2) ** 2)


def test_references_all_at_one_point():
    heap = np.zeros((2, 5, 3))
    assert (jsd(heap, heap), jsd(heap + 1, heap)) == (0, 1)

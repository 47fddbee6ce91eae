"""Answers from SciPy and POT, straight from the definitions."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist


class Oracle:
    @staticmethod
    def cd(a, b):
        squares = cdist(a, b, "sqeuclidean")
        return squares.min(axis=0).mean() + squares.min(axis=1).mean()

    @staticmethod
    def emd(a, b):
        """By assignment, after repeating points until the clouds are equally large."""
        size = np.lcm(len(a), len(b))
        costs = cdist(np.repeat(a, size // len(a), axis=0), np.repeat(b, size // len(b), axis=0))
        return costs[linear_sum_assignment(costs)].mean()

    @staticmethod
    def pot(a, b):
        import ot

        return ot.emd2([], [], cdist(a, b), numItermax=10**8)

    @staticmethod
    def scores(samples, reference, distance):
        """(MMD, COV, 1-NNA) from the full matrix."""
        shapes, count = [*samples, *reference], len(samples)
        matrix = np.full((len(shapes), len(shapes)), np.inf)
        for i, j in zip(*np.triu_indices(len(shapes), 1), strict=True):
            matrix[i, j] = matrix[j, i] = distance(shapes[i], shapes[j])
        across = matrix[:count, count:]
        right = [(row.argmin() < count) == (i < count) for i, row in enumerate(matrix)]
        return across.min(axis=0).mean(), len(set(across.argmin(axis=1))) / len(reference), np.mean(right)

    @staticmethod
    def agree(scores, name, expected):
        mmd, cov, nna = expected
        assert getattr(scores, f"mmd_{name}") == pytest.approx(mmd, rel=1e-4, abs=0)
        assert (getattr(scores, f"cov_{name}"), getattr(scores, f"nna_{name}")) == (cov, nna)


@pytest.fixture(scope="session")
def oracle():
    return Oracle


@pytest.fixture(scope="session")
def shapes():
    """A seeded family of shapes: ellipsoids, each bent and stretched in its own way."""

    def draw(seed, count, points=48, dimension=3):
        random = np.random.default_rng(seed)
        clouds = random.normal(size=(count, points, dimension))
        clouds /= np.linalg.norm(clouds, axis=2, keepdims=True)
        clouds += 0.3 * clouds**2 @ random.normal(size=(count, dimension, dimension))
        return 0.3 * clouds * random.uniform(0.5, 1.5, (count, 1, dimension))

    return draw


@pytest.fixture(scope="session")
def real_shapes(real_data):
    def read(folder, count, points):
        files = sorted((real_data / folder).glob("*.npy"))[:count]
        return np.stack([np.load(file)[:points] for file in files])

    return read

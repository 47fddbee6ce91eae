import numpy as np
import pytest
from scipy.spatial.distance import cdist

from pointdrift.metrics.statistics import chance_accuracy, neighbours_in


def draws(samples, references, dimension, shift):
    """(draws, COV and 1-NNA, value and interval), with Gaussian vectors standing for shapes."""
    random, found = np.random.default_rng(0), []
    for _ in range(400):
        vectors = random.normal(size=(samples + references, dimension))
        vectors[:samples, 0] += shift
        matrix = cdist(vectors, vectors)
        np.fill_diagonal(matrix, np.inf)
        neighbours = neighbours_in(matrix, samples)
        found.append([(value, *ends) for value, ends in (neighbours.coverage(), neighbours.accuracy())])
    return np.array(found)


@pytest.mark.parametrize("case", [(50, 50, 2, 0), (100, 100, 30, 0), (100, 100, 5, 2), (40, 80, 5, 1)])
def test_intervals_cover_at_about_their_stated_rate(case):
    values, lows, highs = np.moveaxis(draws(*case), 2, 0)
    expected = values.mean(axis=0)
    assert ((lows <= expected) & (expected <= highs)).mean(axis=0) == pytest.approx([0.95, 0.95], abs=0.04)


def test_chance_level_of_unequal_sets():
    assert draws(15, 45, 4, 0)[:, 1, 0].mean() == pytest.approx(chance_accuracy(15, 45), abs=0.01)


def test_the_halves_of_1_nna_show_a_collapse():
    places = np.array([[0.0], [0.01], [0.02], [-1], [1], [1.5]])  # Three samples, and three references.
    matrix = cdist(places, places) + np.diag(np.full(6, np.inf))
    fields = neighbours_in(matrix, 3).fields("cd")
    assert [fields[f"nna_cd{half}"] for half in ("_samples", "_references", "")] == [1, 2 / 3, 5 / 6]

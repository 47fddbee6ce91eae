import numpy as np
import pytest

import pointdrift
from pointdrift.metrics.spacing import evenness, spacing_warnings


def spheres(points, seed):
    clouds = np.random.default_rng(seed).normal(size=(8, points, 3))
    return clouds / np.linalg.norm(clouds, axis=2, keepdims=True)


def farthest_points(cloud, count):
    chosen, gaps = [], np.full(len(cloud), np.inf)
    for _ in range(count):
        chosen.append(cloud[gaps.argmax()])
        gaps = np.minimum(gaps, np.linalg.norm(cloud - chosen[-1], axis=1))
    return np.array(chosen)


@pytest.mark.parametrize("dimension", [2, 3])
def test_random_points_have_the_evenness_of_a_poisson_process(dimension):
    clouds = np.random.default_rng(0).random((16, 512, dimension))
    assert evenness(1e3 * clouds) == pytest.approx(dimension / (dimension + 1), abs=0.015)


def test_even_spacing_lowers_mmd_and_is_warned_of():
    reference, even = spheres(256, 0), [farthest_points(cloud, 256) for cloud in spheres(2000, 1)]
    fair, flattered = (pointdrift.evaluate(clouds, reference, "cd") for clouds in (spheres(256, 2), even))
    assert flattered.mmd_cd < 0.95 * fair.mmd_cd
    assert not fair.warnings
    assert "more evenly" in flattered.warnings[0]


def test_repeated_points_and_other_counts_are_warned_of_and_blur_is_not():
    reference = spheres(256, 0)
    assert "less evenly" in spacing_warnings(np.repeat(spheres(128, 1), 2, axis=1), reference)[0]
    assert "has 512 points" in spacing_warnings(spheres(512, 1), reference)[0]
    assert not spacing_warnings(np.random.default_rng(0).normal(spheres(256, 1), 0.1), reference)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointdrift.data.planar import load_planar, prepare, save_planar
from pointdrift.errors import InputError


def points(count=142):
    return np.random.default_rng(count).normal([54, 47], [17, 27], (count, 2))


def rows(array):
    return set(map(tuple, array))


@given(st.integers(5, 400), st.integers(1, 3))
def test_the_split_loses_nothing_and_leaks_nothing_even_with_repeated_rows(count, repeats):
    given_points = np.tile(points(count), (repeats, 1))
    data = prepare(given_points, {})
    both = np.concatenate([data.train, data.held_out])
    assert len(data.train) == int(0.9 * count) * repeats and len(data.held_out)
    assert not rows(data.train) & rows(data.held_out)
    np.testing.assert_allclose([both.mean(axis=0), both.std(axis=0)], [[0, 0], [1, 1]], atol=1e-9)
    restored = both * data.metadata["scale"] + data.metadata["center"]
    np.testing.assert_allclose(np.sort(restored, axis=0), np.sort(given_points, axis=0))


def test_as_published_pools_the_axes_and_trains_on_every_test_point():
    data = prepare(points(), {}, as_published=True)
    assert (len(data.train), len(data.held_out), data.copies) == (766, 86, 1)
    assert rows(data.held_out) <= rows(data.train)
    assert data.metadata["scale"] == pytest.approx([points().std(ddof=1)] * 2)
    assert data.metadata["center"] == pytest.approx([points().mean()] * 2)


def test_a_level_line_stays_level():
    data = prepare(np.column_stack([np.arange(30), np.full(30, 0.1)]), {})
    np.testing.assert_allclose(data.train[:, 1], 0, atol=1e-12)


def test_too_few_distinct_points_are_refused_by_name():
    with pytest.raises(InputError, match=r"mine\.csv: only 2 distinct"):
        prepare(np.tile(points(2), (9, 1)), {"source": "mine.csv"})


def test_round_trip(tmp_path):
    data = prepare(points(), {"name": "données"})
    save_planar(tmp_path / "data.parquet", data)
    back = load_planar(tmp_path / "data.parquet")
    np.testing.assert_array_equal(back.train, data.train)
    np.testing.assert_array_equal(back.held_out, data.held_out)
    assert (back.copies, back.metadata) == (6, data.metadata)

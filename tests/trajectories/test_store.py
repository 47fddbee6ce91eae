import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointdrift.errors import InputError
from pointdrift.trajectories.store import Trajectories, read_trajectories, write_trajectories


def written(path, shape=(2, 4, 3, 2), group="seed"):
    positions = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    run = Trajectories(positions, 5 * np.arange(shape[1])[::-1], group, {"source": "données"})
    write_trajectories(path, run)
    return run


@given(st.tuples(*[st.integers(1, 4)] * 3, st.integers(2, 3)), st.sampled_from(["seed", "shape"]))
def test_round_trip(tmp_path_factory, shape, group):
    path = tmp_path_factory.getbasetemp() / "round trip.parquet"
    run, back = written(path, shape, group), read_trajectories(path)
    np.testing.assert_array_equal(back.positions, run.positions)
    np.testing.assert_array_equal(back.times, run.times)
    assert (back.group, back.metadata) == (group, run.metadata)
    assert list(pd.read_parquet(path)) == [group, "point", "step", "t", *"xyz"[: shape[3]]]


def test_rows_in_any_order_and_headings_in_any_case(tmp_path):
    run = written(path := tmp_path / "run.parquet", (1, 4, 3, 3))
    pd.read_parquet(path).drop(columns=["seed", "t"]).sample(frac=1).rename(columns=str.upper).to_parquet(
        path
    )
    back = read_trajectories(path)
    np.testing.assert_array_equal(back.positions, run.positions)
    assert back.times.tolist() == [3, 2, 1, 0]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda rows: rows.drop(columns="step"), "no column step"),
        (lambda rows: rows.iloc[1:], "do not fill"),
        (lambda rows: rows.iloc[[1, *range(1, len(rows))]], "do not fill"),
        (lambda rows: rows.iloc[:0], "do not fill"),
        (lambda rows: rows.assign(x=np.nan), "not finite"),
        (lambda rows: rows.assign(x="left"), "not finite"),
    ],
)
def test_a_broken_table_is_refused_with_its_cause(tmp_path, spoil, cause):
    written(path := tmp_path / "run.parquet")
    spoil(pd.read_parquet(path)).to_parquet(path)
    with pytest.raises(InputError, match=rf"run\.parquet.*{cause}"):
        read_trajectories(path)

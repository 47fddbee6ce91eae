"""However a sampler's states are saved, they are read rightly or refused."""

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pointdrift.errors import InputError
from pointdrift.trajectories.arrays import as_trajectories


def sampled(runs=3, steps=20, points=200, dimensions=3, noisy=True, seed=0):
    """States (runs, steps + 1, points, dimensions) from noise to a cube's corners, and each move's mean."""
    rng = np.random.default_rng(seed)
    states, means = [rng.normal(size=(runs, points, dimensions))], []
    for left in range(steps, 0, -1):
        means.append(states[-1] + (np.sign(states[-1]) - states[-1]) / left)
        deviation = noisy * (left > 1) * 0.7 / steps**0.5
        states.append(means[-1] + deviation * rng.normal(size=states[0].shape))
    return np.stack(states, 1), np.stack(means, 1)


def table(positions, **columns):
    """The first run's rows, in the order of sampling. `columns` have a value for each state."""
    state, point = np.indices(positions.shape[1:3]).reshape(2, -1)
    coordinates = dict(zip("xyz", positions[0].reshape(len(state), -1).T, strict=False))
    return pd.DataFrame(
        {"point": point, **coordinates, **{k: np.array(v)[state] for k, v in columns.items()}}
    )


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")

    def save(name, data):
        if isinstance(data, pd.DataFrame):
            data.to_parquet(path := folder / f"{name}.parquet")
        else:
            np.save(path := folder / f"{name}.npy", data)
        return path

    def read(states, means=None, **options):
        return as_trajectories(
            save("states", states), None if means is None else save("means", means), **options
        )

    return read


STATES, MEANS = sampled()
PADDED = np.concatenate([STATES[:, :1], MEANS], 1)


@given(st.integers(1, 24), st.integers(4, 24), st.integers(2, 3), st.booleans(), st.booleans())
def test_steps_may_come_before_or_after_the_batch(read, runs, steps, dimensions, noisy, steps_first):
    states, means = sampled(runs, steps, 64, dimensions, noisy)
    run, found = read(*(array.swapaxes(0, 1) if steps_first else array for array in (states, means)))
    np.testing.assert_array_equal(run.positions, states)
    np.testing.assert_array_equal(found, np.concatenate([states[:, :1], means], 1))


@pytest.mark.parametrize("pack", [torch.stack, list, lambda states: {"x": torch.stack(states)}])
def test_a_torch_file_of_states(tmp_path, pack):
    torch.save(pack(list(torch.tensor(STATES).unbind(1))), tmp_path / "states.pt")
    np.testing.assert_array_equal(as_trajectories(tmp_path / "states.pt")[0].positions, STATES)


def test_states_and_means_in_one_file(tmp_path):
    np.savez(path := tmp_path / "run.npz", states=STATES, means=MEANS)
    run, means = as_trajectories(*(tmp_path / f"run.npz::{key}" for key in ("states", "means")))
    np.testing.assert_array_equal([run.positions, means], [STATES, PADDED])
    with pytest.raises(InputError, match=r"run\.npz::"):
        as_trajectories(path)


BLENDED = np.stack([share * STATES[0] + (1 - share) * STATES[1] for share in np.linspace(0, 1, 21)])


@pytest.mark.parametrize(
    ("saved", "axis", "expected"),
    [
        (STATES[:, [0, -1]].swapaxes(0, 1), 0, STATES[:, [0, -1]]),
        (BLENDED.swapaxes(0, 1), 0, BLENDED),
        (STATES[0].swapaxes(0, 1), 1, STATES[:1]),
        (STATES.swapaxes(1, 2), 2, STATES),
    ],
    ids=["two states", "runs in order", "points first", "points before steps"],
)
def test_an_unclear_step_axis_is_asked_for(read, saved, axis, expected):
    with pytest.raises(InputError, match=r"states\.npy: .*--step-axis"):
        read(saved)
    np.testing.assert_array_equal(read(saved, step_axis=axis)[0].positions, expected)


UP, DOWN = np.arange(21), np.arange(21)[::-1]


@pytest.mark.parametrize(
    ("rows", "times"),
    [
        (table(STATES, step=DOWN), DOWN),
        (table(STATES, step=50 * DOWN, t=50 * DOWN).sample(frac=1, random_state=0), 50 * DOWN),
        (table(STATES, step=UP)[::-1], DOWN),
        (table(STATES, step=UP, t=UP / 20), UP / 20),
        (table(STATES, step=UP.astype(str)), DOWN),
    ],
    ids=["counts down", "step is t", "rows reversed", "flow matching", "text"],
)
def test_a_table_is_read_from_the_noise_on(read, rows, times):
    run, _ = read(rows)
    np.testing.assert_array_equal(run.positions, STATES[:1])
    np.testing.assert_array_equal(run.times, times)


def test_means_count_down_with_their_states(read):
    _, means = read(table(STATES, step=DOWN), table(MEANS, step=DOWN[1:]))
    np.testing.assert_array_equal(means, PADDED[:1])


@pytest.mark.parametrize(
    ("saved", "expected"),
    [
        (STATES[0, ::-1], STATES[:1]),
        (table(STATES, step=DOWN).sort_values("step"), STATES[:1]),
        (table(STATES**3, step=DOWN), STATES[:1] ** 3),
    ],
    ids=["array", "sorted rows", "no Gaussian start"],
)
def test_an_unclear_direction_is_asked_for(read, saved, expected):
    with pytest.raises(InputError, match="--noise last"):
        read(saved)
    np.testing.assert_array_equal(read(saved, noise="last")[0].positions, expected)
    np.testing.assert_array_equal(read(saved, noise="first")[0].positions, expected[:, ::-1])


@pytest.mark.parametrize("padding", [STATES[:, :1].astype(np.float32), 0 * MEANS[:, :1], MEANS[:, :1]])
def test_means_may_be_padded_at_the_start(read, padding):
    np.testing.assert_array_equal(read(STATES, np.concatenate([padding, MEANS], 1))[1], PADDED)


@pytest.mark.parametrize("noisy", [True, False])
@pytest.mark.parametrize("factor", [0, 1])
def test_means_padded_at_the_end_are_refused(read, noisy, factor):
    states, means = sampled(steps=200, points=20, noisy=noisy)
    with pytest.raises(InputError, match=r"means\.npy: .*padded at the wrong end"):
        read(states, np.concatenate([means, factor * states[:, -1:]], 1))


@pytest.mark.parametrize(
    ("means", "cause"),
    [
        (PADDED[:, :-1], "lacks the last move's mean"),
        (MEANS[:, 1:], "a mean for every state after the first"),
        (sampled(seed=1)[1], "not the means of those trajectories"),
        (np.sign(STATES[:, :-1]), "not the means of those trajectories"),
    ],
)
def test_other_arrays_do_not_pass_for_means(read, means, cause):
    with pytest.raises(InputError, match=rf"means\.npy: .*{cause}"):
        read(STATES, means)

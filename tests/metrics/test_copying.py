import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from pointdrift import evaluate
from pointdrift.errors import InputError
from pointdrift.metrics.copying import copy_test

POINTS = 512


def noisy(clouds, sigma):
    return clouds + np.random.default_rng(0).normal(0, sigma, np.shape(clouds))


def shuffled(clouds):
    random = np.random.default_rng(1)
    return [random.permutation(cloud) for cloud in clouds]


def mugs(family, draw, spread, count=30, points=2048):
    """Walls with a handle, whose radius, height and handle vary by `spread`. `draw` picks the points."""
    sizes = 1 + spread * np.random.default_rng(family).uniform(-1, 1, (3, count, 1))
    radius, height, handle = sizes * np.reshape([0.3, 0.7, 0.18], (3, 1, 1))
    turn, along, part = np.random.default_rng([family, draw]).uniform(size=(3, count, points))
    wall = [radius * np.cos(2 * np.pi * turn), height * (along - 0.5), radius * np.sin(2 * np.pi * turn)]
    loop = [radius + handle * np.sin(np.pi * along), handle * np.cos(np.pi * along), 0.03 * turn]
    return np.moveaxis(np.where(part < 0.9, wall, loop), 0, -1)


@pytest.fixture(scope="module", params=["ellipsoids", "airplanes", "chairs"])
def data(request, shapes):
    """Training shapes of twice POINTS, then references and other unseen shapes of POINTS."""
    if request.param == "ellipsoids":
        train, held_out = shapes(0, 100, 2 * POINTS), shapes(1, 90, POINTS)
    else:
        read = request.getfixturevalue("real_shapes")
        folder, split = {
            "airplanes": ("shapenet/02691156", "val"),
            "chairs": ("modelnet-shapes/chair", "test"),
        }[request.param]
        train, held_out = read(f"{folder}/train", 200, 2 * POINTS), read(f"{folder}/{split}", 90, POINTS)
    held_out = np.random.default_rng(0).permutation(held_out)
    return train, held_out[:60], held_out[60:]


@pytest.mark.parametrize("sigma", [0, 0.01])
def test_unseen_shapes_pass_even_if_blurred(data, sigma):
    train, reference, unseen = data
    found = copy_test(noisy(unseen, sigma), train, reference)
    assert (found["copying"], found["copy_share"]) == (False, 0)
    assert found["copy_measure"] == pytest.approx(1, abs=0.25)
    assert found["copy_summary"].startswith("No sign of copying.")


@pytest.mark.parametrize("points", [POINTS, 2 * POINTS], ids=["as dense", "denser"])
def test_noisy_copies_are_caught_however_dense_the_training_set(data, points):
    train, reference, _ = data
    found = copy_test(noisy(train[:30, :POINTS], 0.005), train[:, :points], reference)
    assert found["copying"] and found["copy_share"] > 0.7


def test_fresh_draws_are_caught(data):
    train, reference, _ = data
    assert copy_test(train[:30, POINTS:], train[:, :POINTS], reference)["copying"]


@pytest.mark.parametrize("copies", [1, 13])
def test_a_minority_of_exact_copies_is_counted(data, copies):
    train, reference, unseen = data
    found = copy_test([*shuffled(train[:copies, :POINTS]), *unseen[copies:]], train, reference)
    assert (found["copy_verdict"], found["copy_share"]) == ("copies", copies / 30)


@pytest.mark.parametrize("again", [list, shuffled])
def test_listing_each_training_shape_ten_times_changes_nothing(data, again):
    train, reference, unseen = data
    listed = again(np.repeat(train[:30], 10, axis=0))
    assert copy_test(noisy(train[:30, :POINTS], 0.005), listed, reference)["copying"]
    assert copy_test(unseen, listed, reference)["copying"] is False


def test_copies_are_not_cleared_when_the_repeats_are_jittered(data):
    train, reference, _ = data
    listed = noisy(np.repeat(train[:30], 10, axis=0), 0.001)
    assert copy_test(noisy(train[:30, :POINTS], 0.005), listed, reference)["copying"] is not False


def test_copies_that_are_a_little_bent_are_caught(data):
    train, reference, _ = data
    copies = train[:30, :POINTS]
    assert copy_test(copies + 0.008 * np.sin(9 * copies[..., ::-1]), train, reference)["copying"]


def test_references_of_a_narrower_kind_raise_no_false_alarm(real_shapes):
    """ShapeNet's `val` airplanes are mostly airliners, and its training airplanes are far more varied."""
    train = np.random.default_rng(0).permutation(real_shapes("shapenet/02691156/train", 2824, 2 * POINTS))
    reference = real_shapes("shapenet/02691156/val", 200, POINTS)
    assert copy_test(train[:200, :POINTS], train[200:1200], reference)["copying"] is False


@pytest.mark.parametrize(
    ("move", "cause"),
    [(lambda x: 2 * x, "times the size"), (lambda x: x + 0.5, "centred"), (lambda x: x / 1000, "0.00")],
)
def test_training_shapes_in_other_units_are_refused(data, move, cause):
    train, reference, _ = data
    with pytest.raises(InputError, match=f"train: .*{cause}"):
        evaluate(train[:30], reference, "cd", train=move(train))


def test_exact_copies_are_never_cleared_when_another_axis_is_up(data):
    train, reference, _ = data
    turned = train[..., [0, 2, 1]] * [1, -1, 1]
    try:
        assert copy_test(train[:30, :POINTS], turned, reference)["copy_share"] == 1
    except InputError as error:
        assert "another axis is up" in str(error)


@given(st.integers(0, 1000), st.floats(0.1, 10))
def test_an_exact_copy_is_found_in_any_pose(shapes, seed, scale):
    train, reference, samples = np.split(shapes(seed, 30), [15, 25])
    samples[0] = scale * Rotation.random(random_state=seed).apply(train[3, ::-1]) + 1
    assert "Exact copies: 1 of 5" in copy_test(samples, train, reference)["copy_summary"]


@pytest.mark.parametrize(
    ("spread", "of_copies", "of_new"), [(0.02, None, None), (0.2, True, False), (0.4, True, False)]
)
def test_fresh_draws_of_similar_mugs_are_caught_or_left_open(spread, of_copies, of_new):
    train, reference = mugs(0, 0, spread), mugs(1, 0, spread)
    assert copy_test(mugs(0, 1, spread), train, reference)["copying"] is of_copies
    assert copy_test(mugs(2, 0, spread), train, reference)["copying"] is of_new


def test_heavy_noise_does_not_clear_copies(data):
    train, reference, _ = data
    assert copy_test(noisy(train[:30, POINTS:], 0.05), train[:, :POINTS], reference)["copying"] is not False


def test_a_few_points_of_each_training_shape_are_exact_copies():
    samples = [cloud[:32] for cloud in shuffled(mugs(0, 0, 0.05))]
    assert copy_test(samples, mugs(0, 0, 0.05), mugs(1, 0, 0.05))["copy_share"] == 1


def test_exact_copies_are_told_even_among_identical_mugs():
    assert copy_test(shuffled(mugs(0, 0, 0)), mugs(0, 0, 0), mugs(1, 0, 0))["copy_share"] == 1


def test_copies_in_other_units_are_not_cleared(shapes):
    train, reference = shapes(0, 40, 256), shapes(1, 40, 256)
    found = copy_test(3 * noisy(train, 0.002), train, reference)
    assert (found["copy_verdict"], found["copy_share"]) == ("cannot tell", None)


@pytest.mark.parametrize(
    ("samples", "train", "references", "points"), [(1, 1, 1, 48), (9, 9, 9, 1), (9, 9, 1, 48)]
)
def test_too_little_data_cannot_tell(shapes, samples, train, references, points):
    sets = shapes(0, samples, points), shapes(1, train, points), shapes(2, references, points)
    assert copy_test(*sets)["copying"] is None


def test_training_shapes_are_scored_in_the_samples_place(shapes):
    samples, reference, train = shapes(0, 8), shapes(1, 6), shapes(2, 8)
    assert evaluate(samples, reference, train=train).train == evaluate(train, reference)
    assert evaluate(samples[:3], reference, train=train).train.samples == 3


def test_leaked_references_do_not_count_as_unseen(shapes):
    train, reference = shapes(0, 60, 256), shapes(1, 20, 256)
    assert copy_test(noisy(train[:20], 0.01), train, [*reference, *train[:40]])["copying"]
    with pytest.raises(InputError, match="held out"):
        copy_test(shapes(2, 5, 256), train, train[:6])

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointdrift import evaluate
from pointdrift.data.frames import turn_up
from pointdrift.errors import InputError
from pointdrift.metrics.frames import frame_difference


@given(st.integers(0, 1000), st.integers(1, 30), st.integers(1, 30), st.integers(2, 3))
def test_two_draws_of_one_family_share_a_frame(shapes, seed, first, second, dimension):
    assert frame_difference(*np.split(shapes(seed, first + second, 64, dimension), [first])) == ""


def test_real_splits_share_a_frame(real_data, real_shapes):
    folders = sorted((real_data / "ModelNet10").iterdir())
    assert len(folders) == 10
    for folder in folders:
        assert frame_difference(*(real_shapes(folder / split, 60, 256) for split in ("train", "test"))) == ""


@pytest.mark.parametrize("folder", ["shapenet/02691156/train", "modelnet-shapes/chair/train"])
@pytest.mark.parametrize("up", ["x", "z"])
def test_real_training_shapes_with_another_axis_up_are_refused(real_shapes, folder, up):
    train, reference = np.split(real_shapes(folder, 60, 256), 2)
    with pytest.raises(InputError, match=r"train: .*another axis is up"):
        evaluate(train, reference, "cd", train=turn_up(train, "y", up))


@pytest.mark.parametrize("protocol", ["exact", "pointflow"])
@pytest.mark.parametrize(
    ("move", "cause"),
    [
        (lambda x: 100 * x, "times the size"),
        (lambda x: x + 30, "centred"),
        (lambda x: x[..., ::-1], "another axis is up"),
        (lambda x: 0 * x, "no extent"),
    ],
)
def test_samples_in_another_frame_are_scored_with_a_warning(shapes, protocol, move, cause):
    samples, reference = np.split(shapes(0, 20) * [1, 0.5, 0.2], 2)
    assert evaluate(samples, reference, protocol=protocol).warnings == []
    scores = evaluate(move(samples), reference, protocol=protocol)
    [warning] = scores.warnings
    assert cause in warning
    assert scores.nna_emd > 0.9

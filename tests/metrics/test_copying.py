import numpy as np
import pytest

from pointdrift import evaluate
from pointdrift.errors import InputError
from pointdrift.metrics.copying import copy_measure


@pytest.mark.parametrize(("count", "rank"), [(25, 10), (4, 4)])
def test_definition_on_a_memory_mapped_stack(shapes, oracle, tmp_path, count, rank):
    samples, unseen, train = shapes(0, 5), shapes(1, 7), shapes(2, count)
    np.save(tmp_path / "train.npy", train)

    def median_ratio(clouds):
        ordered = np.sort([[oracle.cd(a, b) for b in train] for a in clouds])
        return np.median(ordered[:, 0] / ordered[:, rank - 1])

    measured = copy_measure(samples, np.load(tmp_path / "train.npy", mmap_mode="r"), unseen)
    assert measured == pytest.approx(median_ratio(samples) / median_ratio(unseen), rel=1e-4)


def check_flags(train, fresh, reference):
    copies = train[: len(fresh)]
    noisy = copies + np.random.default_rng(0).normal(0, 0.005, copies.shape)
    verdicts = [evaluate(samples, reference, "cd", train=train) for samples in (copies, noisy, fresh)]
    assert [scores.copying for scores in verdicts] == [True, True, False]
    assert verdicts[0].copy_measure == 0
    assert verdicts[2].copy_measure == pytest.approx(1, abs=0.2)


def test_copies_are_flagged_and_fresh_shapes_are_not(shapes):
    check_flags(shapes(0, 60), shapes(1, 30), shapes(2, 30))


def test_the_same_on_real_airplanes(real_shapes):
    held_out = real_shapes("shapenet/02691156/val", 80, 512)
    check_flags(real_shapes("shapenet/02691156/train", 200, 512), held_out[:40], held_out[40:])


def test_training_shapes_are_scored_in_the_samples_place(shapes):
    samples, reference, train = shapes(0, 8), shapes(1, 6), shapes(2, 8)
    assert evaluate(samples, reference, train=train).train == evaluate(train, reference)
    assert evaluate(samples[:3], reference, train=train).train.samples == 3


def test_leaked_references_do_not_count_as_unseen(shapes):
    samples, unseen, train = shapes(0, 5), shapes(1, 3), shapes(2, 12)
    leaky = copy_measure(samples, train, [*unseen, *train[:6]])
    assert leaky == pytest.approx(copy_measure(samples, train, unseen), rel=1e-4)
    with pytest.raises(InputError, match="held out"):
        copy_measure(samples, train, train[:6])


def test_one_training_shape_is_refused(shapes):
    with pytest.raises(InputError, match="at least two"):
        copy_measure(shapes(0, 2), shapes(1, 1), shapes(2, 2))

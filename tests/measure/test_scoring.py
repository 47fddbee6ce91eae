import numpy as np
import pytest

from pointdrift import evaluate
from pointdrift.errors import InputError
from pointdrift.measure.diffpcg.scoring import require_comparable, score_row
from pointdrift.metrics.inputs import matched


def test_other_methods_are_cut_to_the_references_size_without_bias():
    ordered = np.linspace(0, 1, 1000)[:, None] * np.ones(3)
    clouds = matched([ordered + shape for shape in range(30)], np.zeros((10, 200, 3)))
    assert np.shape(clouds) == (10, 200, 3)
    assert len({int(cloud.mean()) for cloud in clouds}) == 10
    assert np.mean(np.array(clouds) % 1) == pytest.approx(0.5, abs=0.03)


def test_sparser_samples_are_refused():
    with pytest.raises(InputError, match=r"lion\.npy: .*200 points"):
        require_comparable("lion.npy", [np.zeros((100, 3))], np.zeros((10, 200, 3)))


@pytest.mark.parametrize("protocol", ["exact", "dpm"])
def test_the_workflow_and_evaluate_give_one_verdict_on_a_denser_training_set(protocol):
    random = np.random.default_rng(0)
    clouds = random.uniform(-0.2, 0.2, (16, 128, 3)) * random.uniform(0.3, 1, (16, 1, 3))
    train, references = clouds[:10], clouds[10:, :32]
    samples = train[:6, :32] + random.normal(0, 0.002, (6, 32, 3))
    row = score_row(samples, references, train, protocol)
    scores = evaluate(samples, references, protocol=protocol, train=train)
    assert (row["copy_summary"], row["copy_measure"]) == (scores.copy_summary, scores.copy_measure)

import numpy as np
import pytest

from pointdrift.errors import InputError
from pointdrift.measure.scoring import require_comparable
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

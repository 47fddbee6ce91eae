from itertools import product

import numpy as np
import pytest

from pointdrift.data.frames import turn_up


@pytest.mark.parametrize(("source", "target"), list(product("xyz", repeat=2)))
def test_turning_is_a_rotation_that_takes_up_to_up(source, target):
    turned = turn_up(np.eye(3, dtype=np.float32), source, target)
    assert turned.dtype == np.float32 and np.linalg.det(turned) == 1
    assert turned["xyz".index(source), "xyz".index(target)] == 1
    np.testing.assert_array_equal(turn_up(turned, target, source), np.eye(3))

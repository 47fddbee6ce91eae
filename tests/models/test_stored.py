"""`stored/` has tiny models of format version 1, each with a float32 sample and its reconstruction."""

from pathlib import Path

import numpy as np
import pytest

from pointdrift.models.shape_model import load_model
from pointdrift.sampling.generation import reconstruct, sample

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("name", ["cnf", "mixture"])
def test_a_stored_model_gives_the_shapes_that_it_gave(name):
    model, expected = load_model(STORED / f"{name}.safetensors"), np.load(STORED / f"{name}.npy")
    np.testing.assert_allclose(sample(model, 1, 16, 0), expected[:1], atol=0.02)
    np.testing.assert_allclose(reconstruct(model, expected[:1], 16, 1), expected[1:], atol=0.02)

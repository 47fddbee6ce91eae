"""`stored/` has a tiny model of format version 1, and a sample and its reconstruction, made in float32."""

from pathlib import Path

import numpy as np

from pointdrift.models.diffpcg import load_model
from pointdrift.models.generation import reconstruct, sample

STORED = Path(__file__).with_name("stored")


def test_a_stored_model_with_the_neural_token_denoiser_gives_the_shapes_that_it_gave():
    model, expected = load_model(STORED / "tokens.safetensors"), np.load(STORED / "tokens.npy")
    np.testing.assert_allclose(sample(model, 1, 16, 0), expected[:1], atol=0.02)
    np.testing.assert_allclose(reconstruct(model, expected[:1], 16, 1), expected[1:], atol=0.02)

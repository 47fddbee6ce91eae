import numpy as np
import pytest
import torch

from pointdrift.measure.diffpcg import sampling
from pointdrift.models.shape_model import untrained
from pointdrift.sampling.generation import sample
from pointdrift.training.recipes import recipe


def test_killed_sampling_keeps_its_finished_blocks(tmp_path, monkeypatch):
    model, decoded = untrained(recipe("tuned", "small").config, 0, {}), []

    def decode(*arguments, decode=sampling.decode):
        decoded.append(arguments[-1].start)
        if len(decoded) == 3:
            raise KeyboardInterrupt
        return decode(*arguments)

    def run():
        return sampling.sample_set(model, 150, 16, 0, sampling.checkpoints_for(model, "work", tmp_path, 0))[0]

    monkeypatch.setattr(sampling, "decode", decode)
    with pytest.raises(KeyboardInterrupt):
        run()
    np.testing.assert_allclose(run(), sample(model, 150, 16, 0), atol=1e-5)
    assert decoded == [0, 64, 128, 128]

    with torch.no_grad():
        model.denoiser.head.bias += 1
    run()
    assert decoded[4:] == [0, 64, 128]

import numpy as np
import pytest
import torch

from pointdrift.models.mlp import Mlp
from pointdrift.models.planar import load_models, save_models
from pointdrift.training.planar.recipes import RECIPES

X, T = torch.tensor([[0.3, -1.2], [2.0, 0.5]]), torch.tensor([1, 50])


@pytest.mark.parametrize(("config", "width"), list(zip(RECIPES, [2, 65, 96, 96, 98], strict=True)))
def test_layers_have_the_papers_widths(config, width):
    model = Mlp(RECIPES[config].config, 0)
    assert model.widths == (width, 64, 64, 64, 64, 2)
    assert model(X, T).shape == (2, 2)


def test_fourier_features_are_eqs_4_and_5():
    model = Mlp(RECIPES["fourier-fourier-0.98"].config, 0)
    space = X.numpy() @ model.point.frequencies.numpy()
    time = np.array([[-0.5], [0.48]]) @ model.time.frequencies.numpy()
    expected = np.hstack([np.sin(space), np.cos(space), np.sin(time), np.cos(time)])
    np.testing.assert_allclose(model.features(X, T), expected, atol=1e-6)


def test_the_tuned_frequencies_run_from_1_to_32():
    norms = Mlp(RECIPES["tuned"].config, 0).point.frequencies.norm(dim=0)
    np.testing.assert_allclose(norms, np.geomspace(1, 32, 32), rtol=1e-5)


@pytest.mark.parametrize("config", RECIPES)
def test_a_saved_model_brings_its_own_frequencies(config, tmp_path):
    models = [Mlp(RECIPES[config].config, seed) for seed in (7, 8)]
    save_models(tmp_path / "model.safetensors", models, {"name": "dino"})
    loaded, metadata = load_models(tmp_path / "model.safetensors")
    assert metadata == {"name": "dino"}
    for before, after in zip(models, loaded, strict=True):
        assert torch.equal(before.denoise(X, 9), after.denoise(X, 9))

from itertools import islice

import numpy as np
import pytest
import torch
from torch.nn.utils import clip_grad_norm_, parameters_to_vector

from pointdrift.data.planar import prepare
from pointdrift.models.mlp import Mlp
from pointdrift.training.planar.fit import _shuffled, train, train_seeds
from pointdrift.training.planar.kernel import fit
from pointdrift.training.planar.recipes import RECIPES

DATA = prepare(np.random.default_rng(0).uniform(size=(142, 2)), {})


@pytest.mark.parametrize("config", ["identity-zero-0.95", "fourier-linear-0.95", "tuned"])
@pytest.mark.parametrize("clip", [0.01, 100.0])
def test_the_kernel_takes_the_steps_of_autograd_and_adam(config, clip):
    torch.manual_seed(0)
    model, steps = Mlp(RECIPES[config].config, 0), 12
    x, t, targets = torch.randn(steps, 32, 2), torch.randint(1, 51, (steps, 32)), torch.randn(steps, 32, 2)
    inputs = model.features(x.flatten(0, 1), t.flatten()).reshape(steps, 32, -1).numpy()
    rates = np.linspace(1e-3, 1e-4, steps)
    start = parameters_to_vector(model.parameters()).detach().numpy()
    state = np.zeros((4, len(start)), np.float32)
    state[0] = start
    losses = [
        fit(state, np.array(model.widths), inputs[part], targets.numpy()[part], rates[part], part.start, clip)
        for part in (slice(0, 5), slice(5, steps))
    ]

    optimiser, expected = torch.optim.Adam(model.parameters()), []
    for step in range(steps):
        optimiser.zero_grad()
        optimiser.param_groups[0]["lr"] = rates[step]
        loss = torch.nn.functional.mse_loss(model(x[step], t[step]), targets[step])
        loss.backward()
        gradient = parameters_to_vector(parameter.grad for parameter in model.parameters())
        assert (clip_grad_norm_(model.parameters(), clip) > clip) == (clip < 1)
        optimiser.step()
        expected.append(loss.item())
    np.testing.assert_allclose(np.concatenate(losses), expected, rtol=1e-5)
    np.testing.assert_allclose(state[1], gradient, atol=2e-6)
    np.testing.assert_allclose(state[0], parameters_to_vector(model.parameters()).detach(), atol=1e-5)
    assert np.abs(state[0] - start).max() > 1e-3


def test_a_seed_does_not_depend_on_the_others():
    recipe = RECIPES["fourier-fourier-0.98"]
    models, losses = train_seeds(DATA, recipe, 7, 3)
    alone, its_losses = train(DATA, recipe, 7, 1)
    assert torch.equal(models[1].layers[0], alone.layers[0])
    assert not torch.equal(models[0].layers[0], alone.layers[0])
    np.testing.assert_allclose(losses.query("seed == 1")["loss"], its_losses.reshape(7, 24).mean(axis=1))


def test_every_pass_sees_each_point_six_times():
    rows = np.concatenate(list(islice(_shuffled(10, 6, 45, np.random.default_rng(0)), 4))).reshape(3, 60)
    assert (np.sort(rows) == np.repeat(np.arange(10), 6)).all()
    assert (rows[0] != rows[1]).any()


def test_the_papers_settings_are_48000_steps_and_epochs_scale_every_recipe():
    np.testing.assert_array_equal(RECIPES["fourier-linear-0.95"].rates(2000), np.full(48_000, 4e-4))
    for recipe in RECIPES.values():
        assert len(recipe.rates(2000)) == 100 * len(recipe.rates(20))
        assert len(recipe.rates(1))

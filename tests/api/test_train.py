"""`pointdrift.train` and its models, ours and a user's."""

import copy

import numpy as np
import pytest
import torch
from torch import nn

import pointdrift
from pointdrift import InputError

CENTRE = np.array([500.0, -200.0, 0.0])


def slabs(count=12, scale=1):
    random = np.random.default_rng(0)
    return scale * (
        random.uniform(-1, 1, (count, 256, 3)) * random.uniform([20, 18, 1], [60, 22, 2], (count, 1, 3))
        + CENTRE
    )


class Net(nn.Module):
    def __init__(self, dimensions=3, width=32):
        super().__init__()
        self.time, self.first = nn.Embedding(100, width), nn.Linear(dimensions, width)
        self.rest = nn.Sequential(
            nn.Dropout(0.05), nn.SiLU(), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, dimensions)
        )
        self.tied, self.frozen = self.first, nn.Parameter(torch.ones(1), requires_grad=False)

    def forward(self, x, t):
        assert x.ndim == 3 and t.shape == x.shape[:1] and t.dtype == torch.int64
        return self.frozen * self.rest(self.tied(x) * (1 + self.time(t)[:, None]))


class Flat(Net):
    def forward(self, x, t):
        return super().forward(x, t).flatten(1)


@pytest.fixture(scope="module")
def tuned():
    rows = []
    return pointdrift.train(slabs(), steps=100, batch=8, callback=rows.append), rows


@pytest.fixture(scope="module")
def own():
    return pointdrift.train(torch.tensor(slabs()), denoiser=Net, steps=500, points=32, learning_rate=0.01)


def test_the_callback_follows_both_stages(tuned):
    model, rows = tuned
    assert [(row["stage"], row["step"]) for row in rows][3:] == [
        ("shapes", 100),
        ("prior", 25),
        ("prior", 48),
    ]
    assert [row["loss"] for row in rows[:4]] == pytest.approx(model.history.loss.tolist())


def test_decoding_the_latents_is_reconstructing(tuned):
    model, shape = tuned[0], slabs()[0]
    np.testing.assert_allclose(
        model.decode(model.encode(shape), 64), model.reconstruct([shape], 64), atol=1e-3
    )
    with pytest.raises(InputError, match="other units"):
        model.encode(slabs(scale=1000))


def test_init_goes_on_from_the_weights_in_any_units_and_leaves_them(tuned, tmp_path):
    model, before = tuned[0], copy.deepcopy(tuned[0].module.state_dict())
    model.save(tmp_path / "model.safetensors")
    tuned_on = pointdrift.train(slabs(scale=1000), init=tmp_path / "model.safetensors", steps=25, batch=8)
    assert tuned_on.history.loss[0] < model.history.loss[1] < model.history.loss[0]
    np.testing.assert_allclose(np.median(tuned_on.sample(4, 256), (0, 1)), 1000 * CENTRE, atol=8000)
    pointdrift.train(slabs(), init=model, steps=1, batch=2)
    torch.testing.assert_close(model.module.state_dict(), before, rtol=0, atol=0)
    with pytest.raises(InputError, match="init keeps its own"):
        pointdrift.train(slabs(), "cnf", init=model)


def test_a_users_denoiser_learns_the_data_in_its_units(own):
    samples = own.sample(4, 512)
    np.testing.assert_allclose(np.median(samples, (0, 1)), CENTRE, atol=3)
    np.testing.assert_allclose(samples.std((0, 1))[:2], slabs().std((0, 1))[:2], rtol=0.25)
    assert samples[..., 2].std() < 0.2 * samples[..., 0].std()
    with pytest.raises(InputError, match="no encoder"):
        own.reconstruct(slabs())


def test_a_users_model_opens_only_with_its_class(own, tuned, tmp_path):
    own.save(path := tmp_path / "own.safetensors")
    np.testing.assert_array_equal(pointdrift.load(path, denoiser=Net).sample(2, 32), own.sample(2, 32))
    tuned[0].save(ours := tmp_path / "ours.safetensors")
    for file, denoiser, cause in (
        (path, None, "own denoiser Net"),
        (path, Net(width=8), "does not fit"),
        (ours, Net, "Leave"),
    ):
        with pytest.raises(InputError, match=cause):
            pointdrift.load(file, denoiser)


def test_a_users_denoiser_resumes_bit_for_bit_despite_its_dropout(tmp_path, monkeypatch):
    def trained(**options):
        return pointdrift.train(slabs()[..., :2], denoiser=lambda: Net(2), steps=60, points=32, **options)

    def stop(row):
        raise KeyboardInterrupt

    monkeypatch.setattr("pointdrift.training.checkpoints.Checkpoints.due", lambda self: True)
    with pytest.raises(KeyboardInterrupt):
        trained(checkpoints=tmp_path, callback=stop)
    rows = []
    resumed = trained(checkpoints=tmp_path, callback=rows.append)
    assert [row["step"] for row in rows] == [50, 60]
    np.testing.assert_array_equal(resumed.sample(2, 32), trained().sample(2, 32))


def test_a_variants_settings_reach_its_network():
    model = pointdrift.train(slabs(), "pointnet", steps=1, width=24, latent=6, batch=2)
    assert model.encode(slabs(1), any_frame=True).shape == (1, 6)
    assert model.module.denoiser.trunk.head.in_features == 24


@pytest.mark.parametrize(
    ("clouds", "options", "cause"),
    [
        (slabs(), {"variant": "tund"}, "Choose from cnf"),
        (slabs(), {"learning_rat": 0.1}, "did you mean 'learning_rate'"),
        (slabs(), {"steps": 0}, "steps is 0"),
        (slabs(), {"latent": 100}, "32 tokens"),
        (slabs(), {"denoiser": Net, "width": 64}, "width is a setting of our variants"),
        (slabs(), {"denoiser": nn.Linear}, "without arguments"),
        (slabs(), {"denoiser": Flat}, "returned shape"),
        (slabs(), {"denoiser": "nowhere.py:Net"}, "no such file"),
        (slabs(3), {}, "too few"),
        (slabs()[..., :2], {}, "are 2D"),
        ([*slabs(), 1000 * slabs()[0]], {}, r"shape\(s\) 12 .*other units"),
    ],
)
def test_bad_input_is_named(clouds, options, cause):
    with pytest.raises(InputError, match=cause):
        pointdrift.train(clouds, **options)

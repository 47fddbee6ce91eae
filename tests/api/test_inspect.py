"""`pointdrift.inspect` on Gaussian data, whose best denoiser and prior gap have closed forms."""

import numpy as np
import pytest
import torch
from matplotlib.figure import Figure

import pointdrift
from pointdrift import InputError
from pointdrift.report.trajectories.curves import compare

ALPHA_BAR = np.linspace(0.9, 0.3, 40)
MEAN, SPREAD = 1.0, 0.5


def best(x, t, predicts="eps"):
    share = torch.tensor(ALPHA_BAR)[t, None, None].float()
    noise = (1 - share).sqrt() * (x - share.sqrt() * MEAN) / (share * SPREAD**2 + 1 - share)
    clean = (x - (1 - share).sqrt() * noise) / share.sqrt()
    return {"eps": noise, "x0": clean, "v": share.sqrt() * noise - (1 - share).sqrt() * clean}[predicts]


def straight(steps, dimensions=2, points=200):
    start, end = np.random.default_rng(0).normal(size=(2, points, dimensions))
    return np.linspace(start, MEAN + SPREAD * end, steps + 1)


DATA = np.random.default_rng(1).normal(MEAN, SPREAD, (600, 2))
TIMESTEPS = np.arange(39, 0, -8)


@pytest.mark.parametrize("predicts", ["eps", "v", "x0"])
def test_the_errors_and_the_prior_gap_are_the_closed_forms(predicts):
    def denoiser(x, t):
        return best(x, t, predicts)

    result = pointdrift.inspect(straight(5), None, denoiser, ALPHA_BAR, predicts, DATA, timesteps=TIMESTEPS)
    share = ALPHA_BAR[TIMESTEPS]
    variance = share * SPREAD**2 + 1 - share
    assert result.steps.t.tolist() == (TIMESTEPS + 1).tolist()
    np.testing.assert_allclose(result.steps.noise_error, share * SPREAD**2 / variance, rtol=0.2)
    assert result.steps.excess_error.max() < 0.02
    gap = variance[0] + share[0] * MEAN**2 - 1 - np.log(variance[0])
    assert result.summary.prior_gap.item() == pytest.approx(gap, rel=0.15)
    assert result.summary.w2.item() < 1.5 * result.summary.w2_resampled.item()
    near = result.fields[np.hypot(result.fields.x - 0.7, result.fields.y - 0.7) < 0.5]
    np.testing.assert_allclose(near.backward_dx, near.forward_dx, atol=0.03)


def test_a_worse_denoiser_has_its_excess_and_keeps_its_mode():
    class Biased(torch.nn.Dropout):
        def forward(self, x, t):
            return super().forward(best(x, t) + 0.5)

    net = Biased()
    result = pointdrift.inspect(torch.tensor(straight(40)), denoiser=net, alpha_bar=ALPHA_BAR, data=DATA)
    assert result.summary.excess_error.item() == pytest.approx(0.25, abs=0.03) and net.training


@pytest.mark.parametrize("dimensions", [1, 4, 64])
def test_any_dimension_and_flow_matchings_time(dimensions, tmp_path):
    states, times = straight(10, dimensions), np.linspace(0, 1, 11)
    result = pointdrift.inspect(list(states), list(states[1:]), times=times, data=states[-1])
    assert result.summary.displacement.item() == pytest.approx(
        np.linalg.norm(states[-1] - states[0], axis=1).mean()
    )
    gaps = np.linalg.norm(states[0][:, None] - states[-1], axis=-1).min(axis=1)
    assert result.steps.shape_gap[0] == pytest.approx(gaps.mean())
    assert result.summary.w2.item() == pytest.approx(0, abs=1e-6)
    np.testing.assert_allclose(result.steps.t, times[:-1])
    if dimensions > 4:
        result.save(tmp_path)
        assert "principal axes" in (tmp_path / "overview.svg").read_text()


def test_samplers_with_other_step_counts_share_an_axis():
    runs = {"few": straight(32), "many": straight(100)}
    result = pointdrift.inspect(runs, runs)
    assert result.summary.run.tolist() == list(runs)
    compare(
        axes := Figure().subplots(), {name: run.found for name, run in result.runs.items()}, "drift_velocity"
    )
    for line in axes.lines:
        assert 0.96 < line.get_xdata()[-1] < 1
        np.testing.assert_allclose(line.get_ydata(), result.summary.displacement[0])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"denoiser": best}, "Give alpha_bar"),
        ({"alpha_bar": ALPHA_BAR}, "Give those as timesteps"),
        ({"alpha_bar": ALPHA_BAR[::-1], "timesteps": TIMESTEPS}, "not a falling row"),
        ({"alpha_bar": ALPHA_BAR, "timesteps": TIMESTEPS + 1}, "from 39 to 0"),
        ({"timesteps": [3, 2]}, "each of the 5 moves"),
        ({"data": np.ones((9, 3))}, "is 3D"),
        ({"means": {"other": straight(5)}}, "no key of states"),
    ],
)
def test_what_is_missing_or_does_not_fit_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        pointdrift.inspect(straight(5), **options)

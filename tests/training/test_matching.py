import pytest
import torch

from pointdrift.models.matched_flow import MatchedFlow
from pointdrift.training import flow_matching as matching
from pointdrift.training.checkpoints import Checkpoints
from pointdrift.training.flow_matching import Matching, fit_prior, narrowed, novelty
from pointdrift.training.recipe import OptimiserConfig
from pointdrift.training.trainer import optimise


@torch.no_grad()
def drawn(flow, dimensions):
    return flow.path(torch.randn(4000, dimensions))[-1]


def test_the_untrained_flow_is_the_gaussian_of_the_latents():
    torch.manual_seed(0)
    latents = torch.randn(5000, 3) @ torch.tensor([[3.0, 1, 0], [0, 1, 0], [0, 0, 0.1]]) + 7
    flow = MatchedFlow(3, 16, 1)
    flow.align(latents)
    samples = drawn(flow, 3)
    torch.testing.assert_close(samples.mean(0), latents.mean(0), atol=0.15, rtol=0)
    torch.testing.assert_close(samples.T.cov(), latents.T.cov(), atol=0.03, rtol=0.1)


def test_training_finds_two_clusters_and_their_weights(tmp_path):
    torch.manual_seed(0)
    latents = 0.2 * torch.randn(1000, 2)
    latents[:250, 0] += 4
    flow = MatchedFlow(2, 32, 2)
    optimise(flow, Matching(flow, latents), OptimiserConfig(600, 1e-2), 0, Checkpoints(tmp_path, "", 99))
    first = drawn(flow, 2)[:, 0]
    assert (first > 2).float().mean().item() == pytest.approx(0.25, abs=0.05)
    assert ((first - 2).abs() < 1).float().mean() < 0.04


def test_fitting_stops_short_of_copying(tmp_path, monkeypatch):
    def fitted(folder):
        torch.manual_seed(0)
        latents, flow = torch.randn(24, 12), MatchedFlow(12, 48, 2)
        fit_prior(flow, latents, OptimiserConfig(500, 1e-2), 0, Checkpoints(tmp_path / folder, "", 99))
        return novelty(drawn(flow, 12), latents)

    monkeypatch.setattr(matching, "STEPS_PER_SHAPE", 100)
    kept = fitted("guarded")
    monkeypatch.setattr(matching, "NOVEL", 0)
    assert fitted("unguarded") < 0.2 < 0.6 < kept


def test_novelty_is_one_for_fresh_latents_and_zero_for_copies():
    torch.manual_seed(0)
    latents = torch.randn(500, 16)
    assert novelty(torch.randn(500, 16), latents) == pytest.approx(1, abs=0.05)
    assert novelty(latents, latents) < 0.01


def test_fewer_shapes_get_a_narrower_flow():
    widths = [narrowed({"width": 384}, shapes)["width"] for shapes in (8, 700, 3000, 50_000)]
    assert 0 < widths[0] < widths[1] < widths[2] == widths[3] == 384

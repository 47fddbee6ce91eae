import pytest
import torch
from torch import nn

from pointdrift.errors import InputError
from pointdrift.training.checkpoints import Checkpoints
from pointdrift.training.muon import orthogonalise
from pointdrift.training.recipe import OptimiserConfig
from pointdrift.training.trainer import Trainer, optimise

DESCENT = OptimiserConfig(steps=110, adam=3e-2, muon=6e-2, averaging=0.05)


class Killed(Exception):
    pass


def fit(folder, key="work", at=None, fault=None):
    """Learn to double a vector. At call number `at`, `fault` gets the loss."""
    torch.manual_seed(0)
    module, calls = nn.Linear(16, 16), []

    def loss(random):
        calls.append(None)
        x = torch.randn(64, 16, generator=random)
        value = (module(x) - 2 * x).square().mean()
        return {"loss": fault(value) if len(calls) == at else value}

    outcome = optimise(module, loss, DESCENT, 0, Checkpoints(folder, key, seconds=0), snapshots=3)
    return module, outcome, len(calls)


def kill(_):
    raise Killed


def interrupt(folder):
    with pytest.raises(Killed):
        fit(folder, at=85, fault=kill)


def assert_same(resumed, whole):
    torch.testing.assert_close(resumed[0].state_dict(), whole[0].state_dict(), atol=0, rtol=0)
    torch.testing.assert_close(resumed[1].snapshots, whole[1].snapshots, atol=0, rtol=0)
    assert resumed[1].curves == whole[1].curves


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return fit(tmp_path_factory.mktemp("whole"))


def test_it_learns(whole):
    module, outcome, _ = whole
    torch.testing.assert_close(module.weight.detach(), 2 * torch.eye(16), atol=0.4, rtol=0)
    assert list(outcome.snapshots) == [37, 73, 110]


def test_a_resumed_run_equals_a_whole_one(tmp_path, whole):
    interrupt(tmp_path)
    resumed = fit(tmp_path)
    assert resumed[2] == 110 - 75
    assert_same(resumed, whole)


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data[:-1] + bytes([data[-1] ^ 1]), lambda _: b""]
)
def test_a_damaged_checkpoint_falls_back_to_the_one_before(tmp_path, whole, damage):
    interrupt(tmp_path)
    newest = max(tmp_path.glob("*.safetensors"))
    newest.write_bytes(damage(newest.read_bytes()))
    resumed = fit(tmp_path)
    assert resumed[2] == 110 - 50
    assert_same(resumed, whole)


def test_another_works_checkpoint_is_not_resumed(tmp_path):
    interrupt(tmp_path)
    assert fit(tmp_path, key="other work")[2] == 110


def test_divergence_stops_and_keeps_the_last_good_state(tmp_path, whole):
    with pytest.raises(InputError, match=r"not finite.*last good state, at step 50"):
        fit(tmp_path, at=60, fault=lambda loss: loss * torch.nan)
    assert_same(fit(tmp_path), whole)


@pytest.mark.parametrize("muon", [0, 0.1])
def test_matrices_decay_with_either_optimiser(muon):
    module = nn.Linear(16, 16)
    weight, bias = (part.detach().clone() for part in module.parameters())
    Trainer(module, OptimiserConfig(steps=1, adam=0.1, muon=muon, weight_decay=2)).update(
        0 * module(bias).sum()
    )
    torch.testing.assert_close((module.weight, module.bias), (0.8 * weight, bias))


@pytest.mark.parametrize("shape", [(2, 16, 48), (2, 48, 16)])
def test_orthogonalising_nears_the_polar_factor(shape):
    torch.manual_seed(0)
    matrices = torch.randn(shape)
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    singular = left.mT @ orthogonalise(matrices) @ right.mT
    torch.testing.assert_close(singular, torch.diag_embed(singular.diagonal(0, 1, 2)), atol=1e-3, rtol=0)
    assert (singular.diagonal(0, 1, 2) - 1).abs().max() < 0.35

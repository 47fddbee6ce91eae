"""The GPU path, with pytest alone: pytest tests/test_cuda.py -m 'not slow'.

What a CPU can run also runs there, among the slow tests, so that these tests keep step with the code.
"""

import logging
from contextlib import contextmanager, nullcontext
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import pointdrift
from pointdrift.files import PROJECT
from pointdrift.measure.diffpcg.sampling import BLOCK, sample_set
from pointdrift.models.devices import choose_device, mixed_precision
from pointdrift.models.pointwisenet import nearest_anchors
from pointdrift.models.shape_model import load_model, save_model, untrained
from pointdrift.sampling.generation import sample
from pointdrift.training.batches import BatchSampler
from pointdrift.training.checkpoints import Checkpoints
from pointdrift.training.recipes import recipe
from pointdrift.training.shapes import objective, train
from pointdrift.training.trainer import Trainer, optimise

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no GPU")
STEPS = 50


@pytest.fixture(params=[pytest.param("cuda", marks=needs_gpu), pytest.param("cpu", marks=pytest.mark.slow)])
def device(request):
    torch.compiler.reset()  # After a few kinds of model, torch would stop compiling.
    return choose_device(request.param)


@pytest.fixture(scope="module")
def ellipsoids():
    random = np.random.default_rng(0)
    points = random.normal(size=(32, 512, 3))
    sphere = points / np.linalg.norm(points, axis=-1, keepdims=True)
    return (sphere * random.uniform(0.5, 1, (32, 1, 3))).astype(np.float32)


def quick(variant):
    return replace(recipe(variant, "small", STEPS), batch=4)


def fit(variant, stack, device, folder):
    saving = {"checkpoint_folder": folder, "checkpoint_seconds": 0}
    return train(quick(variant), [stack], {"up": "y"}, seed=0, device=device, **saving)


def shaken(variant):
    """Last layers start at zero, where every way of computing them agrees."""
    model, random = untrained(quick(variant).config, 0, {}), torch.Generator().manual_seed(0)
    for weight in model.parameters():
        weight.data += 0.02 * torch.randn(weight.shape, generator=random)
    return model


def flat(model):
    return torch.nn.utils.parameters_to_vector(model.parameters()).detach().cpu()


def relative_error(found, expected):
    return float((found.cpu() - expected).norm() / expected.norm())


@pytest.mark.parametrize("variant", ["cnf", "pointnet", "tuned"])
def test_a_model_learns_and_then_samples_on_a_cpu(device, ellipsoids, tmp_path, variant):
    model, outcome = fit(variant, ellipsoids, device, tmp_path)
    assert outcome.curves["denoising"][-1] < outcome.curves["denoising"][0]
    save_model(tmp_path / "model.safetensors", model)
    loaded = load_model(tmp_path / "model.safetensors")
    assert loaded.metadata["train_device"] == device.type
    assert np.isfinite(sample(loaded, 1, 64, 0)).all()


def test_training_goes_on_from_a_checkpoint(device, ellipsoids, tmp_path, caplog):
    whole, _ = fit("gaussian", ellipsoids, device, tmp_path)
    max(tmp_path.glob("*.safetensors")).unlink()
    with caplog.at_level(logging.INFO, "pointdrift"):
        resumed, _ = fit("gaussian", ellipsoids, device, tmp_path)
    assert "resuming from the checkpoint at step 25" in caplog.text
    assert relative_error(flat(resumed), flat(whole)) < 0.05  # A GPU adds in no fixed order.


@torch.no_grad()
def test_the_mixture_denoises_as_on_a_cpu(device, ellipsoids):
    model, noisy = shaken("tuned"), torch.tensor(ellipsoids[:4])
    latents = torch.randn(4, model.config.latent, generator=torch.Generator().manual_seed(0))
    expected = model.denoiser(latents).noise(noisy, 0.9999)
    found = model.to(device).denoiser(latents.to(device)).noise(noisy.to(device), 0.9999)
    assert relative_error(found, expected) < 0.01


def test_the_workflow_draws_the_shapes_that_sample_does(device, tmp_path):
    model = shaken("gaussian").to(device).requires_grad_(False)
    found, _ = sample_set(model, BLOCK + 2, 64, 0, Checkpoints(tmp_path, "", 99))
    assert relative_error(torch.tensor(found), torch.tensor(sample(model, BLOCK + 2, 64, 0))) < 0.05


@torch.no_grad()
def test_the_compiled_denoiser_in_mixed_precision_agrees_with_float32(device, ellipsoids):
    model = shaken("cnf")
    latents = torch.randn(4, model.config.latent, generator=torch.Generator().manual_seed(0))
    inputs = torch.tensor(ellipsoids[:4]), torch.tensor([0.01, 0.1, 0.5, 1]), latents
    expected = model.denoiser(*inputs)
    model.to(device).denoiser.compile(fullgraph=True, backend="eager" if device.type == "cpu" else "inductor")
    with mixed_precision(device):
        found = model.denoiser(*(tensor.to(device) for tensor in inputs)).float()
    assert relative_error(found, expected) < 0.05


def test_the_compiled_search_finds_the_nearest_anchors(device):
    points = torch.randn(3, 1000, 3, generator=torch.Generator().manual_seed(0))
    search = torch.compile(nearest_anchors, backend="eager" if device.type == "cpu" else "inductor")
    found = search(points.to(device), points[:, :300].to(device), 16).cpu()
    distances = torch.cdist(points.double(), points[:, :300].double())
    torch.testing.assert_close(
        distances.gather(-1, found), distances.sort().values[..., :16], rtol=1e-4, atol=1e-6
    )


def test_the_ode_and_the_losses_stay_in_float32(device, ellipsoids):
    model, types = shaken("cnf").to(device), set()
    model.prior.field.first.register_forward_hook(lambda module, inputs, output: types.add(output.dtype))
    loss = objective(model, quick("cnf"), BatchSampler([ellipsoids], False, device), "y")
    model.process.precision = lambda: torch.autocast(device.type, torch.bfloat16)
    losses = loss(torch.Generator(device))
    assert types == {value.dtype for value in losses.values()} == {torch.float32}


class NoReads(TorchDispatchMode):
    """On a CPU, refuses the operations that would make a GPU wait."""

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        if operation in (torch.ops.aten._local_scalar_dense.default, torch.ops.aten.nonzero.default):
            raise RuntimeError(f"{operation} is a synchronizing operation")
        return operation(*arguments, **(options or {}))


@contextmanager
def no_waiting(device):
    if device.type == "cpu":
        with NoReads():
            yield
        return
    torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode("default")


@pytest.mark.parametrize("variant", ["cnf", "gaussian", "joint", "tuned"])
def test_a_step_never_waits_for_the_device(device, ellipsoids, variant):
    model, chosen, random = shaken(variant).to(device), quick(variant), torch.Generator(device)
    losses = objective(model, chosen, BatchSampler([ellipsoids], False, device), "y")
    trainer = Trainer(model, chosen.optimiser)
    trainer.update(losses(random)["loss"])
    with no_waiting(device):
        trainer.set_step(1)
        trainer.update(loss := losses(random)["loss"])
        with pytest.raises(RuntimeError, match="synchronizing"):
            loss.item()


@needs_gpu
@pytest.mark.parametrize("variant", ["cnf", "gaussian", "tuned"])
def test_replayed_steps_learn_what_launched_ones_do(ellipsoids, tmp_path, variant):
    def learned(replay, seed):
        model, chosen = shaken(variant).cuda(), recipe(variant, "small", 8)
        start = flat(model)
        batches, model.process.precision = BatchSampler([ellipsoids], False, model.device), nullcontext
        assert batches.resident
        loss = objective(model, chosen, batches, "y")
        optimise(
            model, loss, chosen.optimiser, seed, Checkpoints(tmp_path, f"{replay} {seed}", 99), 0, replay
        )
        return flat(model) - start

    expected = learned(False, 0)
    assert relative_error(learned(True, 0), expected) < 0.1 < relative_error(learned(True, 1), expected)


@needs_gpu
def test_resident_data_gives_the_same_batches(ellipsoids):
    gpu, stacks = torch.device("cuda"), [ellipsoids[:20], ellipsoids[20:, :300]]
    resident, streamed = (
        BatchSampler(stacks, True, gpu, resident).draw(16, 64, torch.Generator(gpu).manual_seed(0))
        for resident in (True, False)
    )
    assert torch.equal(resident, streamed)


def test_a_sample_does_not_depend_on_its_batch(device):
    model = shaken("tuned").to(device).requires_grad_(False)
    few, many = (torch.tensor(sample(model, shapes, 128, 0)) for shapes in (2, 5))
    assert relative_error(many[:2], few) < 0.05 < relative_error(many[2:4], few)


@pytest.mark.parametrize("protocol", ["pointflow", "pvd"])
def test_soft_matching_agrees_with_numpy(device, ellipsoids, protocol):
    sets = ellipsoids[:4, :64], ellipsoids[4:8, :64]
    found, expected = (
        pointdrift.evaluate(*sets, "emd", protocol=protocol, device=on) for on in (device, None)
    )
    assert found.mmd_emd == pytest.approx(expected.mmd_emd, rel=1e-3)


def test_the_benchmark_times_training_and_sampling(device, monkeypatch):
    monkeypatch.syspath_prepend(PROJECT)
    from benchmarks.gpu import compare

    results = list(compare(device, "cnf", "small", steps=2, shapes=2, points=64))
    assert [result.work.split()[0] for result in results] == ["Train", "Sample"]
    assert all(0 < result.ratio < np.inf for result in results)

import subprocess
import sys
from unittest.mock import Mock

import pytest
import torch

from pointdrift.errors import InputError
from pointdrift.models import devices
from pointdrift.models.devices import choose_device, compiled_on_gpu
from pointdrift.training.cuda_graph import CudaGraph

no_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine where torch finds no GPU")
GIVEN = ["SLURM_JOB_GPUS", "SLURM_STEP_GPUS", "POINTDRIFT_JOB_GPU"]


@pytest.fixture(autouse=True)
def outside_a_job(monkeypatch):
    for variable in GIVEN:
        monkeypatch.delenv(variable, raising=False)


def test_auto_is_a_gpu_where_there_is_one():
    assert choose_device("auto").type == ("cuda" if torch.cuda.is_available() else "cpu")


@no_gpu
def test_cuda_is_refused_with_the_cause_and_the_remedy():
    with pytest.raises(InputError, match=r"set to cuda, but torch \S+ cannot use one: .+ Install"):
        choose_device("cuda")


@no_gpu
@pytest.mark.parametrize("variable", GIVEN)
def test_a_job_that_was_given_a_gpu_never_falls_back(monkeypatch, variable):
    monkeypatch.setenv(variable, "0")
    with pytest.raises(InputError, match=f"was given a GPU .{variable}"):
        choose_device("auto")
    assert choose_device("cpu").type == "cpu"


@no_gpu
@pytest.mark.parametrize(("available", "listed"), [(True, ""), (False, "0"), (False, "")])
def test_auto_says_when_it_passes_over_an_unusable_gpu(monkeypatch, caplog, available, listed):
    """As with a card that is too old for the build, a driver that is, and no GPU at all."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: available)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", listed)
    assert choose_device("auto").type == "cpu"
    assert ("Running on the CPU" in caplog.text) == bool(available or listed)


def test_a_gpu_with_no_c_compiler_runs_uncompiled(monkeypatch, caplog, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (9, 0))
    monkeypatch.setattr(devices, "_can_compile", devices._can_compile.__wrapped__)
    assert compiled_on_gpu(torch.sin, torch.device("cuda")) is torch.sin
    assert "lacks a C compiler" in caplog.text


@pytest.mark.parametrize(("version", "calls"), [("2.11.0", 1), ("2.13.0+cu130", 1), ("2.14.0+cu130", 0)])
def test_a_cuda_graph_is_told_of_its_generator_only_where_torch_needs_it(monkeypatch, version, calls):
    monkeypatch.setattr(torch, "__version__", type(torch.__version__)(version))
    for name in ("Stream", "CUDAGraph"):
        monkeypatch.setattr(torch.cuda, name, Mock)
    assert CudaGraph(dict, torch.Generator()).graph.register_generator_state.call_count == calls


def test_choosing_a_device_needs_nothing_that_windows_lacks():
    program = """
import os, sys, torch
sys.modules["fcntl"] = None
del os.uname
import pointdrift.workflow.job, pointdrift.models.devices
print(pointdrift.models.devices.choose_device("cpu"))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "cpu\n"


def test_the_thread_count_is_the_one_asked_for():
    before = torch.get_num_threads()
    choose_device("cpu", before + 2)
    found = torch.get_num_threads()
    torch.set_num_threads(before)
    assert found == before + 2

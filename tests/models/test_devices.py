import pytest
import torch

from pointdrift.errors import InputError
from pointdrift.models.devices import choose_device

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


def test_the_thread_count_is_the_one_asked_for():
    before = torch.get_num_threads()
    choose_device("cpu", before + 2)
    found = torch.get_num_threads()
    torch.set_num_threads(before)
    assert found == before + 2

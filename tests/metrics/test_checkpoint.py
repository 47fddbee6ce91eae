import numpy as np
import pytest

from pointdrift import evaluate
from pointdrift.errors import InputError
from pointdrift.metrics import checkpoint
from pointdrift.metrics.checkpoint import Checkpoint


@pytest.fixture
def job(monkeypatch, tmp_path, shapes):
    """Run a job that saves at every chance, perhaps killing it. Gives its scores and its number of saves."""
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    save = Checkpoint.save_if_due

    def run(killed_after=None, seed=0, **options):
        saves = []

        def counting(self):
            saves.append(save(self))
            if len(saves) == killed_after:
                raise KeyboardInterrupt

        monkeypatch.setattr(Checkpoint, "save_if_due", counting)
        try:
            return evaluate(shapes(seed, 9), shapes(9, 9), checkpoint=run.path, **options), len(saves)
        except KeyboardInterrupt:
            assert run.path.exists()

    run.path = tmp_path / "scores.checkpoint"
    return run


@pytest.mark.parametrize("protocol", ["exact", "pvd"])
def test_a_killed_job_carries_on(job, protocol):
    whole, saves = job(protocol=protocol)
    job(killed_after=saves - 1, protocol=protocol)
    resumed, further = job(protocol=protocol)
    assert further < saves / 2
    assert (resumed.cov_emd, resumed.nna_emd, resumed.nna_cd) == (whole.cov_emd, whole.nna_emd, whole.nna_cd)
    assert resumed.mmd_emd == pytest.approx(whole.mmd_emd, rel=1e-4)
    assert not job.path.exists()


@pytest.mark.parametrize("other", [{"seed": 1}, {"protocol": "dpm"}, {"distances": "emd"}])
def test_another_jobs_file_is_ignored(job, other):
    expected = job()
    job(killed_after=5, **other)
    assert job() == expected


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:1500] + b"?" * 9 + data[1509:],
    ],
)
def test_a_damaged_file_is_ignored(job, damage):
    expected = job()
    job(killed_after=5)
    job.path.write_bytes(damage(job.path.read_bytes()))
    assert job() == expected


@pytest.mark.parametrize(
    "write",
    [
        lambda file: file.write(b"\x08\0\0\0\0\0\0\0{}      "),
        lambda file: np.savez(file, key=np.arange(3)),
        lambda file: np.savez(file, metadata="version 1"),
    ],
    ids=["a model", "arrays", "text"],
)
def test_a_file_that_is_not_a_checkpoint_is_refused_and_kept(job, write):
    with job.path.open("wb") as file:
        write(file)
    before = job.path.read_bytes()
    with pytest.raises(InputError, match="not a checkpoint"):
        job()
    assert job.path.read_bytes() == before


def test_a_checkpoint_of_the_first_format_is_taken_over(job):
    expected = job()
    with job.path.open("wb") as file:
        np.savez(file, key="version 1 0123", array1=np.zeros(3))
    assert job() == expected
    assert not job.path.exists()

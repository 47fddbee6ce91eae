"""A limit on the size of files fails a write just as a full disk does."""

import resource
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from pointdrift.cli.main import app
from pointdrift.data.builtin.generate import prepare_builtin
from pointdrift.data.npz import write_arrays
from pointdrift.data.writers import WRITTEN_SUFFIXES
from pointdrift.errors import InputError
from pointdrift.files import write_text
from pointdrift.models.storage import save_tensors
from pointdrift.report.figure import new_figure, save_figure

MODEL = Path(__file__).parent / "models" / "stored" / "mixture.safetensors"


@contextmanager
def full_disk(monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", True)  # A module imported now would be cached cut short.
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))


def held(folder):
    return {file: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("suffix", WRITTEN_SUFFIXES)
def test_a_command_names_its_output_and_keeps_the_last(tmp_path, monkeypatch, suffix):
    def sample(shapes):
        arguments = ["sample", MODEL, "--shapes", shapes, "--points", 50, "--out", tmp_path / f"x{suffix}"]
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)

    sample(3)
    before = held(tmp_path)
    with (
        pytest.raises(InputError, match=r"cannot be written .*Free some space") as refusal,
        full_disk(monkeypatch),
    ):
        sample(2)
    assert str(refusal.value).startswith(str(tmp_path / "x"))
    assert held(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.safetensors", lambda path: save_tensors(path, "model", {"a": torch.ones(999)}, {})),
        ("a.npz", lambda path: write_arrays(path, {"a": np.ones(999)}, {})),
        ("a.txt", lambda path: write_text(path, "a" * 999)),
        ("a.png", lambda path: save_figure(new_figure(4, 4), [path])),
        ("a.pdf", lambda path: save_figure(new_figure(4, 4), [path])),
        ("a.svg", lambda path: save_figure(new_figure(4, 4), [path])),
        ("prepared", lambda path: prepare_builtin("chair", path)),
    ],
)
def test_a_job_names_its_output_and_leaves_nothing(tmp_path, monkeypatch, name, write):
    with pytest.raises(InputError, match=f"{name}: cannot be written"), full_disk(monkeypatch):
        write(tmp_path / name)
    assert not held(tmp_path)

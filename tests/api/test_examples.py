"""The programs in `examples/`, with short training, and the example in each docstring."""

import doctest
import importlib
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import pointdrift
from pointdrift.data.builtin.generate import builtin_cloud
from pointdrift.files import PROJECT


def run(name, steps, folder):
    command = [sys.executable, PROJECT / "examples" / f"{name}.py", str(steps)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def is_drawn(path):
    return np.asarray(Image.open(path).convert("L")).std() > 5


@pytest.mark.slow
def test_own_denoiser(tmp_path):
    assert "1-NNA-CD" in run("own_denoiser", 150, tmp_path)
    assert is_drawn(tmp_path / "rings.png")
    assert pd.read_csv(tmp_path / "inspected/steps.csv").excess_error.mean() < 0.6


@pytest.mark.slow
def test_diffusers_loop(tmp_path):
    run("diffusers_loop", 300, tmp_path)
    summary = pd.read_csv(tmp_path / "inspected/summary.csv").set_index("run")
    assert summary.straightness["DDIM"] > 3 * summary.straightness["DDPM"] and (summary.w2 < 0.5).all()
    assert is_drawn(tmp_path / "inspected/drift.png")


@pytest.mark.slow
def test_own_shapes(tmp_path):
    run("own_shapes", 100, tmp_path)
    assert is_drawn(tmp_path / "mugs.png")
    heights = np.ptp(pointdrift.load(tmp_path / "mugs.safetensors").sample(4, 256)[..., 2], axis=1)
    assert heights.min() > 50 and heights.max() < 200


@pytest.fixture(scope="module")
def chairs(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("docstrings") / "chairs").mkdir()
    for number in range(12):
        np.save(folder / f"{number}.npy", builtin_cloud("chair", "train", number))
    return folder, pointdrift.train(folder, steps=5)


@pytest.mark.parametrize("module", ["inspection", "model", "pictures", "reading", "scoring", "training"])
def test_the_docstrings_examples(chairs, monkeypatch, module):
    monkeypatch.chdir(chairs[0].parent)
    names = {"pointdrift": pointdrift, "np": np, "model": chairs[1]}
    failed, tried = doctest.testmod(importlib.import_module(f"pointdrift.api.{module}"), globs=names)
    assert tried and not failed


def test_each_exported_function_has_an_example():
    functions = [name for name in pointdrift.__all__ if name.islower()]
    assert [name for name in functions if ">>>" not in getattr(pointdrift, name).__doc__] == []

import runpy
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from pointdrift.data.writers import write_cloud_set
from pointdrift.files import PROJECT
from pointdrift.report.diffpcg.curves import training_figure
from pointdrift.report.diffpcg.galleries import comparison_figure, read_row
from pointdrift.report.diffpcg.labels import METHODS


def test_figure_8_draws_equal_values_as_equal_whatever_came_first():
    curves = pd.DataFrame(
        {"category": "chair", "variant": variant, "seed": seed, "step": step, "mmd_cd": value + seed / 500}
        for variant, first in (("cnf", 0.1), ("gaussian", 0.9))
        for seed in (0, 1)
        for step, value in enumerate([first, 0.004, 0.002])
    )
    bold, names = training_figure(curves).axes[0].get_legend_handles_labels()
    assert names == ["Gaussian prior", "CNF prior"]
    np.testing.assert_allclose([line.get_ydata() for line in bold], [[901, 5, 3], [101, 5, 3]])


class Inputs(dict):
    __getattr__ = dict.__getitem__


@pytest.fixture
def render(tmp_path, monkeypatch):
    """Run the workflow's script on samples of 64 points, beside references of 24."""
    monkeypatch.setattr("pointdrift.workflow.job.job", nullcontext)
    samples = np.random.default_rng(0).normal(size=(1, 64, 3))
    files = {name: tmp_path / f"{name}.parquet" for name in ("reference", "ours")}
    write_cloud_set(files["reference"], samples[:, :24], {"category": "mug", "source": "built-in", "up": "y"})
    write_cloud_set(files["ours"], samples, {})

    def run(name):
        kind, _, method = name.rpartition("/")
        theirs = {"samples": files["ours"]} if kind else None
        snakemake = SimpleNamespace(
            input=Inputs(reference=files["reference"]) if kind or name == "reference" else Inputs(files),
            params=SimpleNamespace(theirs=theirs, method=method, shapes=1, points=48, pixels=8, rays=1),
            wildcards=SimpleNamespace(run=name),
            output=[tmp_path / "row.png"],
        )
        runpy.run_path(str(PROJECT / "scripts/render.py"), {"snakemake": snakemake})
        return read_row(tmp_path / "row.png")

    return run


def test_figure_6_has_one_point_count_and_a_row_of_its_own_for_every_name(render):
    runs = ["tuned", "compare/Tuned", "compare/reference", "compare/LION", "reference"]
    figure = comparison_figure([render(run) for run in runs], METHODS)
    names = ["Tuned", "Tuned (compared)", "reference (compared)", "LION", "Held-out shapes"]
    assert [axes.get_ylabel() for axes in figure.axes] == [f"{name}\n24 points" for name in names]


def test_figure_1_keeps_its_dense_samples(render):
    assert render("dense").points == 48

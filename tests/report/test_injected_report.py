import numpy as np
import pandas as pd
import pytest

from pointdrift.data.planar import prepare
from pointdrift.files import PROJECT
from pointdrift.measure.injected.sampling import sample_seeds
from pointdrift.measure.injected.study import Study
from pointdrift.report.injected.metrics import save_metrics
from pointdrift.report.trajectories.clouds import viewed
from pointdrift.training.planar.fit import train_seeds
from pointdrift.training.planar.recipes import RECIPES

FF98 = "fourier-fourier-0.98"


@pytest.mark.parametrize("up", "xyz")
def test_the_camera_keeps_up_up_and_mirrors_nothing(up):
    turned = viewed(np.eye(3), up)
    np.testing.assert_allclose(turned @ turned.T, np.eye(3), atol=1e-12)
    assert np.linalg.det(turned) == pytest.approx(1)
    right, height, towards = turned["xyz".index(up)]
    assert right == pytest.approx(0) and height > 0.9 and towards > 0


@pytest.mark.parametrize(("source", "as_published"), [("Datasaurus", True), ("dino.csv", False)])
def test_the_table_has_each_seeds_own_figures_and_keeps_printed_ones_apart(tmp_path, source, as_published):
    metadata = {"name": "dino", "source": source, "config": FF98, "epochs": 1}
    data = prepare(np.random.default_rng(0).uniform(size=(20, 2)), metadata, as_published=as_published)
    models = train_seeds(data, RECIPES[FF98], 1, 2)[0]
    run, means = sample_seeds(models, 20, data.metadata)
    found = Study(data, 20).diagnostics(models, run, means.positions)
    printed = pd.read_csv(PROJECT / "resources" / "printed" / "injected.csv")
    save_metrics([tmp_path / "table.csv", tmp_path / "table.md"], {"dino": {FF98: found}}, printed)

    rows = pd.read_csv(tmp_path / "table.csv")
    assert rows[["dataset", "config", "seed"]].values.tolist() == [["dino", FF98, 0], ["dino", FF98, 1]]
    moves = np.linalg.norm(np.diff(run.positions, axis=1), axis=-1)[:, int(as_published) :]
    np.testing.assert_allclose(rows["displacement"], moves.sum(axis=1).mean(axis=1), rtol=1e-5)
    assert (found.steps["step"] + found.steps["t"]).tolist() == [50] * 100
    assert (found.steps["noise_velocity"].iloc[-1] > 0) == as_published
    assert ("Read from the authors' plots" in (tmp_path / "table.md").read_text()) == as_published

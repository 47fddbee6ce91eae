import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml

from pointdrift.files import PROJECT


def snakemake(folder, injected, *arguments):
    (folder / "mine.yaml").write_text(yaml.safe_dump({"name": "mine", "injected": injected}))
    command = [sys.executable, "-m", "snakemake", "-s", PROJECT / "Snakefile", "--cores", "1", *arguments]
    done = subprocess.run([*command, "--configfile", "mine.yaml"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def own_points(path, count=10):
    pd.DataFrame(np.random.default_rng(0).normal(size=(count, 2)), columns=["x", "y"]).to_csv(
        path, index=False
    )
    return path.name


def test_own_data_trains_no_dino(tmp_path):
    plan = snakemake(tmp_path, {"datasets": [own_points(tmp_path / "my data (v2).csv")]}, "-n", "injected")
    assert "figures/injected_my data (v2)_formation.png" in plan
    assert "injected/dino" not in plan and "injected_fig" not in plan


def test_a_papers_figure_uses_the_papers_data_whatever_is_listed(tmp_path):
    injected = {"datasets": [own_points(tmp_path / "dino.csv")], "configs": ["tuned", "fourier-linear-0.95"]}
    plan = snakemake(tmp_path, injected, "-n", "injected_fig4")
    assert "injected/dino-datasaurus/fourier-linear-0.95/trajectories.parquet" in plan
    assert "injected/dino/" not in plan and "/tuned/" not in plan


@pytest.mark.slow
def test_ten_points_one_seed_and_an_awkward_name_give_every_output(tmp_path):
    name = "a$b_c <b>données</b>"
    datasets = [{"name": name, "file": own_points(tmp_path / "ten.csv")}]
    injected = {"datasets": datasets, "configs": ["tuned"], "seeds": 1, "epochs": 1, "samples": 20}
    snakemake(tmp_path, injected, "injected")
    results = tmp_path / "results" / "mine"
    row = pd.read_csv(results / "tables" / "injected_metrics.csv").iloc[0]
    assert (row["dataset"], row["config"], row["seed"]) == (name, "tuned", 0)
    assert np.isfinite(row[["w1_marginal", "w2", "displacement"]].astype(float)).all()
    assert len(list(results.glob("figures/*.png"))) == 5
    assert "Nothing to be done" in snakemake(tmp_path, injected, "injected")

"""The records that jobs write on a cluster's nodes are those that a later plan expects."""

import shutil

import pytest

pytestmark = pytest.mark.slow

SETTINGS = {"device": "cpu", "injected": {"configs": ["tuned"], "seeds": 1}, "diffpcg": {"steps": 2}}
TARGETS = [
    "results/smoke/diffpcg/chair/gaussian/model.safetensors",
    "results/smoke/injected/dino/tuned/trajectories.parquet",
]


def test_results_hold_on_the_cluster_and_at_home(cluster, snakemake, tmp_path):
    def submit(settings, *arguments):
        return cluster.finish(cluster.start(tmp_path, "smoke", settings, *TARGETS, *arguments), tmp_path)

    submit(SETTINGS)
    shutil.rmtree(tmp_path / "resources")
    assert "Nothing to be done" in submit(SETTINGS)
    plan = submit(SETTINGS | {"diffpcg": {"steps": 3}}, "--dry-run")
    assert "rule train_shapes" in plan and "rule injected_" not in plan

    shutil.copytree(tmp_path / "results", tmp_path / "home/results", copy_function=shutil.copy)
    assert "Nothing to be done" in snakemake(
        tmp_path / "home", *TARGETS, settings=SETTINGS | {"device": "auto"}
    )

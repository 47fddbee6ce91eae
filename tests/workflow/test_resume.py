"""The same settings give the same bits, through a SIGKILL and on any number of cores."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
import yaml

pytestmark = pytest.mark.slow

STEPS = 100
# Two threads, which Snakemake would cut to one at --cores 1 if they were not a setting.
SETTINGS = {
    "injected": {"configs": ["tuned"]},
    "diffpcg": {"variants": ["cnf"], "steps": STEPS, "threads": 2, "checkpoint_seconds": 0.01},
}
MODEL = "results/smoke/diffpcg/chair/cnf/model.safetensors"
TABLES = [
    *(f"results/smoke/diffpcg/chair/cnf/{name}.parquet" for name in ("samples", "scores-exact", "errors")),
    *(f"results/smoke/injected/dino/tuned/{name}.parquet" for name in ("trajectories", "steps")),
]
# On a machine with fewer cores than threads, OpenMP's busy waiting starves the work.
VARIABLES = os.environ | {"OMP_WAIT_POLICY": "passive"}


@pytest.fixture(scope="module")
def undisturbed(snakemake, tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    snakemake(folder, *TABLES, "--cores", "1", settings=SETTINGS, env=VARIABLES)
    return folder


@pytest.fixture(scope="module")
def restarted(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("restarted")
    (folder / "mine.yaml").write_text(yaml.safe_dump(SETTINGS))
    arguments = ["run", "--preset", "smoke", "--configfile", "mine.yaml", *TABLES, "--cores", "4"]
    command = [Path(sys.executable).with_name("pointdrift"), *arguments]
    with subprocess.Popen(command, cwd=folder, env=VARIABLES, start_new_session=True) as run:
        while not list((folder / MODEL).parent.glob(".checkpoints/*.safetensors")):
            assert run.poll() is None
            time.sleep(0.02)
        os.killpg(run.pid, signal.SIGKILL)
    assert not (folder / MODEL).exists()
    done = cli(*arguments, "--restart", cwd=folder, env=VARIABLES)
    assert done.returncode == 0, done.stderr[-6000:]
    return folder


def test_a_killed_run_goes_on_from_its_checkpoint_to_the_same_weights(undisturbed, restarted):
    log = (restarted / "results/smoke/logs/train_shapes/chair/cnf.log").read_text()
    assert 0 < int(re.search(r"resuming from the checkpoint at step (\d+)", log)[1]) < STEPS
    assert (restarted / MODEL).read_bytes() == (undisturbed / MODEL).read_bytes()


def test_a_restart_leaves_no_lock_and_no_checkpoint(restarted):
    assert not [*restarted.glob(".snakemake/locks/*"), *restarted.rglob(".checkpoints")]


@pytest.mark.parametrize("table", TABLES)
def test_results_do_not_depend_on_the_cores(undisturbed, restarted, table):
    one, four = (
        pd.read_parquet(folder / table).filter(regex="^(?!.*seconds)") for folder in (undisturbed, restarted)
    )
    pd.testing.assert_frame_equal(one, four, check_exact=True)

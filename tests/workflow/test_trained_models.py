"""A trained model stays while its points, settings and code do, and is never lost. Real runs on own data."""

import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

from pointdrift.files import PROJECT

pytestmark = pytest.mark.slow

MODELS = [
    "results/default/diffpcg/cup/gaussian/model.safetensors",
    "results/default/injected/mine/tuned/model.safetensors",
]
SHAPES, PLANAR = MODELS
MODULE = f"""
module pointdrift:
    snakefile: {str(PROJECT / "workflow" / "Snakefile")!r}
    config: config["inner"]

use rule * from pointdrift as pointdrift_*
"""
RUN = [sys.executable, "-c", "from pointdrift.cli.main import main; main()", "run"]
PLAIN = [sys.executable, "-m", "snakemake"]


def write_data(folder, seed):
    rng = np.random.default_rng(seed)
    (folder / "cup").mkdir(parents=True, exist_ok=True)
    for index in range(8):
        np.save(folder / "cup" / f"{index}.npy", rng.normal(size=(128, 3)))
    np.savetxt(folder.with_suffix(".csv"), rng.normal(size=(20, 2)), delimiter=",", header="x,y", comments="")


def run(folder, *arguments, way="plain", shapes="data", table="data.csv", steps=2, status=0):
    settings = {
        "injected": {
            "datasets": [{"name": "mine", "file": table}],
            "configs": ["tuned"],
            "seeds": 1,
            "epochs": 1,
        },
        "diffpcg": {"data": shapes, "steps": steps},
    }
    (folder / "mine.yaml").write_text(json.dumps({"inner": settings} if way == "module" else settings))
    (folder / "outer.smk").write_text(MODULE)
    command = {
        "run": RUN,
        "plain": [*PLAIN, "-s", PROJECT / "Snakefile"],
        "module": [*PLAIN, "-s", "outer.smk"],
    }
    command = [*command[way], *arguments, "--configfile", "mine.yaml", "--cores", "1"]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == status, done.stdout[-4000:]
    return done.stdout


def retrained(output):
    return sorted(re.findall(r"output: (\S+model.safetensors)", output))


def state(folder):
    files = [file for file in folder.glob("results/**/*") if file.is_file() and file.suffix != ".log"]
    return {file: (file.stat().st_mtime_ns, file.read_bytes()) for file in files}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    write_data(folder / "data", 0)
    assert retrained(run(folder, *MODELS)) == MODELS
    return folder


@pytest.fixture
def moved(trained, tmp_path):
    """The whole project in another place, with new dates."""
    return shutil.copytree(trained, tmp_path / "moved", copy_function=shutil.copy)


@pytest.mark.parametrize("way", ["run", "plain", "module"])
def test_moving_touching_and_clearing_the_cache_retrain_nothing(moved, way):
    before = state(moved)
    assert "Nothing to be done" in run(moved, *MODELS, way=way)
    (moved / "data/cup/0.npy").touch()
    shutil.rmtree(moved / "resources")
    assert "Nothing to be done" in run(moved, *MODELS, way=way)
    assert state(moved) == before


def test_the_same_points_under_another_name_or_in_other_bytes_retrain_nothing(moved):
    (moved / "data").rename(moved / "renamed")
    (moved / "windows.csv").write_bytes((moved / "data.csv").read_bytes().replace(b"\n", b"\r\n"))
    assert "Nothing to be done" in run(moved, *MODELS, shapes="renamed", table="windows.csv")


def test_a_job_that_needs_the_cleared_cache_leaves_the_model_alone(trained):
    shutil.rmtree(trained / "resources")
    plan = run(trained, "results/default/diffpcg/cup/gaussian/samples.parquet", "--dry-run")
    assert "rule prepare_shapes" in plan and not retrained(plan)


def test_an_edit_retrains_its_own_model_even_if_size_and_date_stay(trained):
    before = {path: path.read_bytes() for path in trained.glob("data/cup/*")}
    try:
        for path in before:
            dates = path.stat()
            np.save(path, np.load(path) + 0.5)
            os.utime(path, ns=(dates.st_atime_ns, dates.st_mtime_ns))
        assert retrained(run(trained, *MODELS, "--dry-run")) == [SHAPES]
    finally:
        for path, content in before.items():
            path.write_bytes(content)


@pytest.mark.parametrize("way", ["run", "plain", "module"])
def test_results_copied_alone_follow_a_change_of_data_or_settings(moved, way):
    shutil.rmtree(moved / ".snakemake")
    for model in MODELS:  # From a machine whose clock is ahead.
        for file in (moved / model).parent.iterdir():
            os.utime(file, (4e9, 4e9))
    assert retrained(run(moved, *MODELS, "--dry-run", way=way, steps=3)) == [SHAPES]
    with (moved / "data.csv").open("a") as file:
        file.write("3,3\n")
    assert retrained(run(moved, *MODELS, "--dry-run", way=way)) == [PLANAR]


def test_a_model_that_is_trained_again_is_kept_too(moved):
    old = (moved / SHAPES).read_bytes()
    assert retrained(run(moved, SHAPES, steps=3)) == [SHAPES]
    (copy,) = (moved / SHAPES).parent.glob("replaced/*")
    assert copy.read_bytes() == old != (moved / SHAPES).read_bytes()
    assert "Nothing to be done" in run(moved, SHAPES, steps=3)


@pytest.mark.parametrize(
    ("way", "model", "other"),
    [
        ("run", SHAPES, {"shapes": "other"}),
        ("plain", PLANAR, {"table": "other.csv"}),
        ("module", SHAPES, {"shapes": "other", "steps": 3}),
    ],
)
def test_settings_for_other_data_are_refused_with_the_ways_on(moved, way, model, other):
    write_data(moved / "other", 1)
    before = state(moved)
    refusal = run(moved, *MODELS, way=way, status=2, **other)
    assert f"error: {model}: was trained on data" in refusal and "another `name`" in refusal
    assert state(moved) == before and "Traceback" not in refusal

    advice = re.search("--forcerun .*", refusal)[0].split()
    assert model in retrained(run(moved, *MODELS, "--dry-run", *advice, way=way, **other))


def test_models_without_records_wait_for_the_user_and_can_be_kept(moved):
    """As release 0.1.0 left them, with notes in `.snakemake` that no rule matches any more."""
    for records in moved.glob("re*/*/records"):
        shutil.rmtree(records)
    for notes in moved.glob(".snakemake/metadata/*"):
        notes.write_text(json.dumps(json.loads(notes.read_text()) | {"params": ["'0123'"], "input": []}))
    before = state(moved)
    assert "`models --touch`" in run(moved, *MODELS, way="run", status=2)
    run(moved, "models", "--touch", way="run")
    assert "Nothing to be done" in run(moved, *MODELS)
    assert before.items() <= state(moved).items()
    assert retrained(run(moved, *MODELS, "--dry-run", steps=3)) == [SHAPES]


@pytest.mark.parametrize(
    ("entry", "value", "status", "text"),
    [
        ("version", "0.0.1", 2, "was trained by pointdrift 0.0.1, and recipe changed"),
        ("outputs", ["0", "0", "0"], 2, "may be damaged"),
        ("outputs", None, 0, "rule train_shapes"),  # A job that was killed as it wrote.
        ("format_version", 9, 2, "Upgrade pointdrift"),
    ],
)
def test_what_the_user_did_not_change_does_not_replace_a_model(moved, entry, value, status, text):
    record = moved / "results/default/records/diffpcg/cup/gaussian/model.safetensors.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {entry: value}))
    assert text in run(moved, SHAPES, "--dry-run", steps=3, status=status)


def test_a_run_leaves_alone_what_another_has_prepared_since_it_was_planned(moved):
    run(moved, "data")
    before = {file: file.stat().st_ino for file in moved.glob("resources/cache/prepared/**/*.npy")}
    assert "made this already" in run(moved, "data", "--forcerun", "prepare_shapes")
    assert before and before == {file: file.stat().st_ino for file in before}


def test_two_runs_fill_one_cache_at_once(tmp_path):
    write_data(tmp_path / "data", 0)
    settings = {"cache": str(tmp_path / "cache"), "diffpcg": {"data": str(tmp_path / "data")}}
    (tmp_path / "mine.yaml").write_text(json.dumps(settings))
    command = [*RUN, "results/default/diffpcg/cup/reference.parquet", "--configfile", tmp_path / "mine.yaml"]
    runs = [subprocess.Popen([*command, "--directory", tmp_path / name]) for name in "ab"]
    assert [run.wait() for run in runs] == [0, 0]
    first, second = (file.read_bytes() for file in tmp_path.glob("?/results/default/diffpcg/cup/*.parquet"))
    assert first == second and len(list(tmp_path.glob("cache/prepared/*/cup/*"))) == 1

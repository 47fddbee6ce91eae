"""A user's denoisers, variants and compared methods in both studies, and runs that leave things out."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest

from pointdrift.data.builtin.generate import builtin_cloud
from pointdrift.data.sources.datasaurus import packaged_datasaurus
from pointdrift.files import PROJECT
from pointdrift.parquet import read_parquet

WIDE = "wide seed-2 (é$)"
SETTINGS = {
    "injected": {
        "configs": ["mine", WIDE],
        "models": {"mine": {"denoiser": "flat.py:Flat"}, WIDE: {"base": "tuned", "learning_rate": 0.004}},
        "compare": {"copies": "copies", "flow": {"trajectories": "flow", "means": "flow"}},
    },
    "diffpcg": {
        "variants": ["mine", WIDE],
        "models": {
            "mine": {"denoiser": "my_model.py:Net"},
            WIDE: {"base": "tuned", "width": 128, "batch": 4},
        },
        "compare": {"flow": {"trajectories": "flow"}},
    },
}


def rules(output):
    return dict(re.findall(r"^(\w+) +(\d+)$", output, re.MULTILINE))


@pytest.fixture(scope="module")
def folder(snakemake, tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("own model"), np.random.default_rng(0)
    shutil.copy(PROJECT / "examples" / "my_model.py", folder)
    (folder / "flat.py").write_text("from my_model import Net\n\ndef Flat():\n    return Net(2, 32)\n")
    dino, chairs = (
        packaged_datasaurus("dino"),
        np.stack([builtin_cloud("chair", "val", n, 128) for n in range(8)]),
    )
    for name in ("copies", "flow"):
        (folder / name).mkdir()
    pd.DataFrame(dino, columns=["x", "y"]).to_csv(folder / "copies/dino.csv", index=False)
    np.save(folder / "flow/dino.npy", np.linspace(random.normal(50, 20, dino.shape), dino, 9))
    np.save(folder / "flow/chair.npy", np.linspace(random.normal(0, 0.2, chairs.shape), chairs, 9))
    snakemake(folder, settings=SETTINGS)
    return folder


@pytest.mark.slow
def test_each_model_and_method_has_its_rows_and_plays(folder):
    results = folder / "results/smoke"
    planar = pd.read_csv(results / "tables/injected_metrics.csv").groupby("config", sort=False).mean(True)
    assert list(planar.index) == ["mine", WIDE, "copies", "flow"]
    assert planar.excess_error.notna().tolist() == [True, True, False, False]
    assert planar.w2["copies"] == pytest.approx(planar.w2["flow"], abs=0.1) and planar.w2["copies"] < 0.3
    assert planar.straightness["flow"] == pytest.approx(1)
    shapes = pd.read_csv(results / "tables/diffpcg_table1.csv").set_index("method")
    assert (
        list(shapes.index) == ["mine", WIDE, "flow", "train"]
        and shapes.mmd_cd["flow"] < shapes.mmd_cd["mine"]
    )
    assert read_parquet(results / "diffpcg/chair/mine/diagnostics/summary.parquet")[0].prior_gap.notna().all()
    page = (results / "index.html").read_text(encoding="utf-8")
    assert page.count('"name": "mine"') == page.count('"name": "flow"') == 2


@pytest.mark.slow
def test_the_papers_model_is_neither_trained_nor_printed(folder):
    results = folder / "results/smoke"
    assert not [*results.glob("diffpcg/*/cnf"), *results.glob("autoencoder")]
    assert "Printed in the paper" not in (results / "index.html").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "retrained"),
    [("flat.py", ["injected/dino/mine"]), ("my_model.py", ["diffpcg/chair/mine", "injected/dino/mine"])],
)
def test_editing_a_class_or_what_it_imports_retrains_its_models_alone(folder, snakemake, file, retrained):
    before = (folder / file).read_text()
    try:
        (folder / file).write_text(f"{before}\nEDITED = True\n")
        plan = snakemake(folder, "--dry-run", settings=SETTINGS)
    finally:
        (folder / file).write_text(before)
    assert sorted(re.findall(r"output: results/smoke/(.*)/model.safetensors", plan)) == retrained


@pytest.mark.slow
@pytest.mark.parametrize(("study", "player"), [("injected", "planar"), ("diffpcg", "shapes")])
def test_a_study_that_is_false_leaves_the_page(folder, snakemake, tmp_path, study, player):
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert not any("train" in rule for rule in rules(snakemake(copy, settings=SETTINGS | {study: False})))
    page = (copy / "results/smoke/index.html").read_text(encoding="utf-8")
    assert (
        f'id="{player}"' not in page and f'href="#{study}"' not in page and page.count('class="player"') == 1
    )


def test_a_run_of_tuned_alone_plans_one_model(snakemake, tmp_path):
    settings = {"injected": False, "diffpcg": {"variants": ["tuned"]}}
    planned = rules(
        snakemake(
            tmp_path,
            "-n",
            "--quiet",
            "rules",
            "--profile",
            PROJECT / "workflow/profiles/slurm",
            settings=settings,
        )
    )
    assert (planned["train_shapes"], planned["prepare_builtin"], planned["page"]) == ("1", "1", "1")
    assert not [rule for rule in planned if re.search("injected|joint|classify", rule)]


@pytest.mark.parametrize(
    ("code", "message"),
    [("class Other: ...", "net.py: defines no Net"), ("class Net:\n  a\n    b", "net.py, line 3")],
)
def test_a_class_that_is_not_there_is_refused_before_any_job(snakemake, tmp_path, code, message):
    (tmp_path / "net.py").write_text(code)
    settings = {"diffpcg": {"variants": ["mine"], "models": {"mine": {"denoiser": "net.py:Net"}}}}
    output = snakemake(tmp_path, settings=settings, status=2)
    assert message in output and "Traceback" not in output

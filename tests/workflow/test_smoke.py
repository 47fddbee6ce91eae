import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

BUILTIN = "built-in shapes, not ShapeNet"
FIGURES = ["injected_fig3", "injected_fig4", *(f"diffpcg_fig{number}" for number in range(1, 10))]
TABLES = ["injected_metrics", "claims", *(f"diffpcg_table{number}" for number in range(1, 5))]


@pytest.fixture
def results(smoke):
    return smoke / "results" / "smoke"


def jobs(output):
    """The rules that a run's first table of jobs lists."""
    return set(re.findall(r"^(\w+) +\d+$", output.split("Job stats:")[1].split("total")[0], re.MULTILINE))


@pytest.mark.parametrize("name", FIGURES)
def test_each_figure_is_drawn_in_three_formats(results, name):
    stem = results / "figures" / name
    assert np.asarray(Image.open(stem.with_suffix(".png")).convert("L")).std() > 5
    assert stem.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    assert (BUILTIN in stem.with_suffix(".svg").read_text()) == name.startswith("diffpcg")


@pytest.mark.parametrize("name", TABLES)
def test_each_table_is_written_in_three_formats(results, name):
    stem = results / "tables" / name
    assert len(pd.read_csv(stem.with_suffix(".csv"))) >= 2
    for suffix in (".csv", ".md", ".tex"):
        assert (BUILTIN in stem.with_suffix(suffix).read_text()) == (name != "injected_metrics")


def test_the_tables_compile(results, pdflatex):
    pdflatex("".join(rf"\input{{{results / 'tables' / name}}}" for name in TABLES))


def test_stored_files_have_their_columns(results):
    expected = {
        "injected/dino/fourier-fourier-0.98/trajectories.parquet": ["seed", "point", "step", "t", "x", "y"],
        "diffpcg/chair/cnf/samples.parquet": ["shape", "x", "y", "z"],
        "diffpcg/chair/cnf/trajectories.parquet": ["shape", "point", "step", "t", "x", "y", "z"],
    }
    assert {path: list(pd.read_parquet(results / path)) for path in expected} == expected


def test_trajectories_run_from_noise_to_the_samples(results):
    paths = pd.read_parquet(results / "diffpcg/chair/cnf/trajectories.parquet")
    samples = pd.read_parquet(results / "diffpcg/chair/cnf/samples.parquet").query("shape < 2")
    assert paths.query("step == 0").t.unique().tolist() == [100]
    np.testing.assert_allclose(
        paths.query("t == 0")[["x", "y", "z"]], samples[["x", "y", "z"]], rtol=0.02, atol=0.02
    )


def test_table_1_is_what_the_command_line_measures(results, cli):
    folder = results / "diffpcg" / "chair"
    scores = json.loads(
        cli("evaluate", folder / "cnf/samples.parquet", folder / "reference.parquet", "--json").stdout
    )
    table = pd.read_csv(results / "tables/diffpcg_table1.csv").set_index("method")
    for name in ("mmd_cd", "cov_cd", "nna_cd", "mmd_emd", "cov_emd", "nna_emd", "jsd"):
        assert table.loc["cnf", name] == pytest.approx(scores[name], rel=2e-4)
    assert table.loc["train", "mmd_cd"] < table.loc["cnf", "mmd_cd"]
    assert table.loc["train", "copy_measure"] < table.loc["cnf", "copy_measure"]


def test_each_job_has_a_log_and_a_benchmark(results):
    logs, benchmarks = (
        {path.relative_to(results / kind).with_suffix("") for path in (results / kind).rglob("*.*")}
        for kind in ("logs", "benchmarks")
    )
    assert logs == benchmarks
    assert "finished" in (results / "logs/train_shapes/chair/cnf.log").read_text()


def test_a_second_run_has_nothing_to_do(smoke, snakemake):
    assert "Nothing to be done" in snakemake(smoke, "all")


@pytest.mark.parametrize(
    ("target", "file", "rule"),
    [
        ("diffpcg_fig6", "figures/diffpcg_fig6.svg", "make_figure"),
        ("diffpcg_table3", "tables/diffpcg_table3.tex", "make_table"),
    ],
)
def test_a_deleted_output_is_rebuilt_alone(smoke, snakemake, tmp_path, target, file, rule):
    copy = shutil.copytree(smoke, tmp_path / "copy")
    before = (path := copy / "results/smoke" / file).read_bytes()
    path.unlink()
    assert jobs(snakemake(copy, target)) == {target, rule}
    assert path.read_bytes() == before


def test_the_paper_preset_plans_the_whole_study(snakemake, tmp_path):
    output = snakemake(tmp_path, "--dry-run", "--quiet", "rules", preset="paper")
    counts = dict(re.findall(r"^(\w+) +(\d+)$", output, re.MULTILINE))
    # 3 categories × (4 variants and an auto-encoder); (4 variants and the training set) × 4 protocols.
    assert (counts["train_shapes"], counts["score_shapes"], counts["classify"]) == ("15", "60", "2")
    assert counts["prepare_shapes"] == str(55 + 10 + 40)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"diffpcg": {"varients": ["cnf"]}}, "mine.yaml: diffpcg: unknown key 'varients'"),
        ({"diffpcg": {"categories": ["boat"]}}, "has no category 'boat'"),
        ({"diffpcg": {"compare": {"lion": "nowhere"}}}, "nowhere: no such folder"),
    ],
)
def test_bad_settings_are_refused_before_any_job(snakemake, tmp_path, settings, message):
    output = snakemake(tmp_path, settings=settings, status=2)
    assert message in output and "Traceback" not in output
    assert not (tmp_path / "results").exists()

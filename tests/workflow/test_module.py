"""The workflow as Snakemake's own tools see it: the linter, the formatter, the report, and a `module`."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from pointdrift.files import PROJECT

pytestmark = pytest.mark.slow

OUTER = """
from pointdrift.files import PROJECT

module pointdrift:
    snakefile: str(PROJECT / "workflow" / "Snakefile")
    config: config["pointdrift"]

use rule * from pointdrift as pointdrift_*

rule count:
    input: rules.pointdrift_samples.input
    output: "count.txt"
    shell: "ls {input} | wc -l > {output}"
"""


def call(tool, *arguments, cwd):
    done = subprocess.run([sys.executable, "-m", tool, *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout + done.stderr


@pytest.mark.parametrize("entry", ["Snakefile", "workflow/Snakefile"])
def test_the_linter_is_content(tmp_path, entry):
    assert "good condition" in call("snakemake", "--snakefile", PROJECT / entry, "--lint", cwd=tmp_path)


def test_the_rules_are_formatted():
    assert "unchanged" in call("snakefmt.snakefmt", "--check", "Snakefile", "workflow", cwd=PROJECT)


def test_snakemakes_report_holds_the_figures_and_their_captions(snakemake, smoke, tmp_path):
    folder = shutil.copytree(smoke, tmp_path / "run")
    snakemake(folder, "--report", "report.html")
    page = (folder / "report.html").read_text()
    assert all(name in page for name in ("injected_fig3.png", "diffpcg_fig6.png", "diffpcg_table1.csv"))
    assert (
        "drawn with what a trained model computed" in page
    )  # Figure 2 shares its rule, but not its caption.


def outer(folder, settings, *arguments):
    (folder / "Snakefile").write_text(OUTER)
    (folder / "outer.json").write_text(json.dumps({"pointdrift": settings}))
    return call("snakemake", "--configfile", "outer.json", "--cores", "1", *arguments, cwd=folder)


def test_a_module_plans_the_same_jobs(snakemake, tmp_path):
    def counts(plan):
        return dict(re.findall(r"^(?:pointdrift_)?(\w+) +(\d+)$", plan, re.MULTILINE))

    as_module = outer(tmp_path, {}, "pointdrift_all", "--dry-run", "--quiet", "rules")
    alone = snakemake(tmp_path / "alone", "all", "--dry-run", "--quiet", "rules", preset="config")
    assert counts(as_module) == counts(alone) and "train_shapes" in counts(alone)
    assert "localrules directive" not in as_module


def test_another_workflow_builds_on_a_modules_results(tmp_path):
    settings = {
        "name": "inner",
        "injected": {"datasets": ["dino"], "configs": ["tuned"], "seeds": 1, "epochs": 1, "samples": 20},
        "diffpcg": {
            "categories": ["chair"],
            "variants": ["cnf"],
            "steps": 2,
            "scoring": {"points": 64, "shapes": 2},
        },
    }
    outer(tmp_path, settings, "count", "pointdrift_injected_fig4")
    assert (tmp_path / "count.txt").read_text().strip() == "1"
    assert (tmp_path / "results/inner/figures/injected_fig4.png").exists()

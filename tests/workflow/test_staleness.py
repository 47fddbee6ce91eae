"""What a change reruns: dry runs of a copy of the project, on a finished run as if copied from a cluster.

The copy has no `.snakemake` and no cache, and each of its files is dated before those it was made from.
"""

import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from pointdrift.files import PROJECT

pytestmark = pytest.mark.slow

TRAINING_2D, TRAINING_3D = {"injected_train"}, {"train_shapes", "train_joint_autoencoder"}
TRAINING = TRAINING_2D | TRAINING_3D
STATEMENT = "\nEDITED = True\n"


class Copy:
    def __init__(self, snakemake, smoke, root):
        self.snakemake, self.project = snakemake, root / "project"
        self.folder = root / "run"
        for file in shutil.copytree(smoke / "results", self.folder / "results").rglob("*"):
            os.utime(file, (date := 2 * smoke.stat().st_mtime - 3600 - file.stat().st_mtime, date))
        for name in ("src", "scripts", "workflow", "config", "envs", "resources"):
            shutil.copytree(PROJECT / name, self.project / name, ignore=shutil.ignore_patterns("cache"))
        shutil.copy2(PROJECT / "Snakefile", self.project)
        for script in self.project.glob("scripts/*"):
            script.touch()

    def run(self, *arguments, settings=None):
        variables = os.environ | {"PYTHONPATH": str(self.project / "src")}
        return self.snakemake(self.folder, *arguments, settings=settings, project=self.project, env=variables)

    def plan(self, settings=None, *arguments):
        """The outputs that each rule would write."""
        planned = {}
        plan = self.run("--dry-run", *arguments, settings=settings)
        for rule, text in re.findall(r"rule (\w+):\n((?: .*\n)+)", plan):
            for outputs in re.findall(r"output: (.*)", text):
                planned.setdefault(rule, []).extend(outputs.split(", "))
        return planned

    @contextmanager
    def edited(self, name, addition=STATEMENT):
        path = self.project / name
        before, dates = path.read_text(), path.stat()
        path.write_text(before + addition)
        try:
            yield
        finally:
            path.write_text(before)
            os.utime(path, ns=(dates.st_atime_ns, dates.st_mtime_ns))


@pytest.fixture(scope="module")
def copy(snakemake, smoke, tmp_path_factory):
    return Copy(snakemake, smoke, tmp_path_factory.mktemp("staleness"))


def test_copied_results_are_kept_and_nothing_is_prepared(copy):
    assert "Nothing to be done" in copy.run()
    assert not (copy.folder / "resources").exists()


def test_a_comment_reruns_nothing(copy):
    with copy.edited("src/pointdrift/models/layers.py", "\n# A remark.\n"):
        assert copy.plan() == {}


def test_pointdrift_run_ignores_the_new_dates_of_a_reinstalled_script(copy, cli):
    variables = os.environ | {"PYTHONPATH": str(copy.project / "src")}
    with copy.edited("scripts/train_shapes.py", ""):
        done = cli("run", "--preset", "smoke", "samples", "--dry-run", cwd=copy.folder, env=variables)
    assert "Nothing to be done" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("file", "addition", "drawn"),
    [
        ("resources/style.mplstyle", "\nfont.size: 11\n", {"injected_fig3", "diffpcg_fig1", "diffpcg_fig8"}),
        ("src/pointdrift/report/figure.py", STATEMENT, {"injected_fig3", "diffpcg_fig1", "diffpcg_fig8"}),
        ("src/pointdrift/report/diffpcg/curves.py", STATEMENT, {"diffpcg_fig8"}),
    ],
)
def test_a_figures_code_or_style_only_redraws(copy, file, addition, drawn):
    with copy.edited(file, addition):
        planned = copy.plan()
    stems = {Path(path).stem for path in planned["make_figure"]}
    assert drawn <= stems and (len(drawn) > 1 or drawn == stems)
    assert not [
        path for paths in planned.values() for path in paths if re.search("safetensors|parquet", path)
    ]


@pytest.mark.parametrize(
    ("file", "retrained", "spared"),
    [
        ("src/pointdrift/models/mlp.py", TRAINING_2D, "diffpcg"),
        ("src/pointdrift/models/pvcnn.py", TRAINING_3D, "injected"),
    ],
)
def test_a_models_code_retrains_that_papers_models_only(copy, file, retrained, spared):
    with copy.edited(file):
        planned = copy.plan()
    assert set(planned) & TRAINING == retrained
    assert not [path for paths in planned.values() for path in paths if spared in path]


@pytest.mark.parametrize("file", ["data/sources/catalogue.py", "data/builtin/furniture.py"])
def test_other_code_that_gives_the_same_points_retrains_nothing(copy, file):
    with copy.edited(f"src/pointdrift/{file}"):
        assert not set(copy.plan({}, "models")) & TRAINING
    shutil.rmtree(copy.folder / "resources", ignore_errors=True)


def test_other_code_that_gives_other_points_retrains(copy):
    with copy.edited(
        "src/pointdrift/data/builtin/furniture.py", "\nchair = table\nchair.__name__ = 'chair'\n"
    ):
        assert set(copy.plan({}, "models")) & TRAINING == TRAINING_3D
    shutil.rmtree(copy.folder / "resources")


def test_a_change_of_tuneds_recipe_retrains_tuned_alone(copy):
    edit = '\n_TUNED["small"] = replace(_TUNED["small"], batch=7)\n'
    with copy.edited("src/pointdrift/training/recipes.py", edit):
        planned = copy.plan()
    retrained = [path for rule in TRAINING for path in planned.get(rule, []) if "model.safe" in path]
    assert retrained == ["results/smoke/diffpcg/chair/tuned/model.safetensors"]


def test_a_forced_job_reruns_all_that_follows_from_it(copy):
    planned = set(copy.plan({}, "all", "--forcerun", "sample_shapes"))
    assert {"score_shapes", "make_table", "page"} <= planned and not planned & TRAINING


def test_a_missing_benchmark_retrains_nothing(copy):
    (copy.folder / "results/smoke/benchmarks/train_joint_autoencoder.tsv").unlink()
    assert copy.plan({}, "train_joint_autoencoder") == {}


def test_a_damaged_result_is_made_again(copy):
    with copy.edited(copy.folder / "results/smoke/tables/claims.md", "cut"):
        assert set(copy.plan()) == {
            "make_table",
            "record_run",
            "page",
        }


def test_a_metrics_code_scores_again_without_training_or_sampling(copy):
    with copy.edited("src/pointdrift/metrics/kernels/auction.py"):
        planned = set(copy.plan())
    assert "score_shapes" in planned and not planned & {*TRAINING, "sample_shapes", "injected_sample"}


def test_a_new_data_set_and_category_keep_the_others_results(copy):
    planned = copy.plan(
        {"injected": {"datasets": ["star", "dino"]}, "diffpcg": {"categories": ["airplane", "chair"]}}
    )
    assert set(planned) & TRAINING == {"injected_train", "train_shapes"}
    assert not [path for paths in planned.values() for path in paths if re.search("dino|chair", path)]


@pytest.mark.parametrize(
    ("settings", "rerun", "retrained"),
    [
        ({"diffpcg": {"threads": 2}}, "sample_shapes", TRAINING_3D),
        ({"injected": {"epochs": 11}}, "injected_sample", TRAINING_2D),
        ({"diffpcg": {"checkpoint_seconds": 9, "scoring": {"shapes": 6}}}, "score_shapes", set()),
        ({"device": "cpu", "render": {"rays": 1}}, "render", set()),
    ],
)
def test_a_setting_reruns_what_depends_on_it(copy, settings, rerun, retrained):
    planned = set(copy.plan(settings))
    assert {rerun, "record_run"} <= planned and planned & TRAINING == retrained

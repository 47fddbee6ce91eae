"""What a change reruns: dry runs of a copy of the project, on a copy of a finished run."""

import os
import re
import shutil
from contextlib import contextmanager

import pytest

from pointdrift.files import PROJECT

pytestmark = pytest.mark.slow

TRAINING_2D, TRAINING_3D = {"injected_train"}, {"train_shapes", "train_joint_autoencoder"}
TRAINING = TRAINING_2D | TRAINING_3D
STATEMENT = "\nEDITED = True\n"


class Copy:
    def __init__(self, snakemake, smoke, root):
        self.snakemake, self.project = snakemake, root / "project"
        self.folder = shutil.copytree(smoke, root / "run")
        for name in ("src", "scripts", "workflow", "config", "envs", "resources"):
            shutil.copytree(PROJECT / name, self.project / name, ignore=shutil.ignore_patterns("cache"))
        shutil.copy2(PROJECT / "Snakefile", self.project)
        self.run("--touch", "--forceall")  # Snakemake remembers the paths of the original's files.

    def run(self, *arguments, settings=None):
        variables = os.environ | {"PYTHONPATH": str(self.project / "src")}
        return self.snakemake(self.folder, *arguments, settings=settings, project=self.project, env=variables)

    def plan(self, settings=None):
        """The outputs that each rule would write."""
        planned = {}
        for rule, text in re.findall(r"rule (\w+):\n((?: .*\n)+)", self.run("--dry-run", settings=settings)):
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
        ("resources/style.mplstyle", "\nfont.size: 11\n", {"injected_overview", "diffpcg_gallery"}),
        ("src/pointdrift/report/figure.py", STATEMENT, {"injected_overview", "diffpcg_gallery"}),
        ("src/pointdrift/report/diffpcg/curves.py", STATEMENT, {"diffpcg_curves"}),
    ],
)
def test_a_figures_code_or_style_only_redraws(copy, file, addition, drawn):
    with copy.edited(file, addition):
        planned = copy.plan()
    assert drawn <= set(planned)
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


def test_a_metrics_code_scores_again_without_training_or_sampling(copy):
    with copy.edited("src/pointdrift/metrics/auction.py"):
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
    ],
)
def test_a_setting_reruns_what_depends_on_it(copy, settings, rerun, retrained):
    planned = set(copy.plan(settings))
    assert {rerun, "record_run"} <= planned and planned & TRAINING == retrained


def test_an_edited_input_file_retrains_its_own_models(snakemake, tmp_path):
    for name in ("edited", "kept"):
        (tmp_path / f"{name}.csv").write_text("x,y\n" + "".join(f"{i},{i * i % 7}\n" for i in range(20)))
    settings = {"injected": {"datasets": ["edited.csv", "kept.csv"], "configs": ["tuned"], "seeds": 1}}
    models = [f"results/smoke/injected/{name}/tuned/model.safetensors" for name in ("edited", "kept")]
    snakemake(tmp_path, *models, settings=settings)
    with (tmp_path / "edited.csv").open("a") as file:
        file.write("3,3\n")
    plan = snakemake(tmp_path, *models, "--dry-run", settings=settings)
    assert re.findall(r"output: (\S+safetensors)", plan) == models[:1]

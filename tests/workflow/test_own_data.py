"""A user's CSV files and meshes, under awkward names, from one small config file to a finished report."""

import json
import os
import re
import subprocess
import sys
from html import escape, unescape
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
import trimesh

from pointdrift.files import folder_name

pytestmark = pytest.mark.slow

NAMES = ["my data (v2)", "données", "a$b_c", "<b>x</b>"]
# Categories are folders, so they can hold no slash. One that has every other hazard goes through each rule.
CATEGORIES = [name.replace("/", "") for name in NAMES]
TRAINED = " ".join(CATEGORIES)
MILLIMETRES = 500

SETTINGS = f"""\
name: my run (é)
injected:
  datasets: [my data (v2).csv, données.csv, a$b_c.csv, {{name: <b>x</b>, file: tag.csv}}]
  configs: [tuned]
  seeds: 1
  epochs: 5
  samples: 50
diffpcg:
  data: my shapes
  categories: [{TRAINED}]
  variants: [cnf]
  steps: 12
  scoring: {{points: 128}}
  compare: {json.dumps(dict.fromkeys(NAMES, "theirs"))}
  classification: {json.dumps(dict.fromkeys(NAMES, "my shapes"))}
render: {{pixels: 48, rays: 1, points: 128}}
"""


def write_inputs(folder):
    rng = np.random.default_rng(0)
    for turns, stem in enumerate([*NAMES[:3], "tag"], 1):
        angles = rng.uniform(1, 2 + 2 * turns, 60)
        spiral = pd.DataFrame({"X": angles * np.cos(angles), "Y": angles * np.sin(angles)})
        spiral.to_csv(folder / f"{stem}.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    for height, category in enumerate([TRAINED, *CATEGORIES], 1):
        (folder / "my shapes" / category).mkdir(parents=True)
        for number, suffix in enumerate(["obj", "ply", "stl", "off", "glb"] * 2):
            box = trimesh.creation.box(MILLIMETRES * rng.uniform(0.8, 1.2, 3) * [1, height, 1])
            box.export(folder / "my shapes" / category / f"box {number}.{suffix}")
    (folder / "theirs").mkdir()
    np.save(folder / "theirs" / f"{TRAINED}.npy", MILLIMETRES * rng.uniform(-0.5, 0.5, (4, 128, 3)))
    (folder / "my settings.yaml").write_text(SETTINGS, encoding="utf-8")


@pytest.fixture(scope="module")
def results(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    write_inputs(folder)
    done = cli("run", "--configfile", "my settings.yaml", "--cores", "2", cwd=folder)
    assert done.returncode == 0, done.stderr[-6000:]
    return folder / "results" / "my run (é)"


def page_of(results):
    return (results / "index.html").read_text(encoding="utf-8")


def in_a_shell(results, command):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    options = {"cwd": results.parents[1], "env": {**os.environ, "PATH": path}}
    done = subprocess.run(command, shell=True, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr[-6000:]


def test_each_name_reaches_its_tables(results):
    assert list(pd.read_csv(results / "tables/injected_metrics.csv")["dataset"].unique()) == NAMES
    generation = pd.read_csv(results / "tables/diffpcg_table1.csv")
    assert set(generation["method"]) >= set(NAMES) and TRAINED in set(generation["category"])
    assert set(pd.read_csv(results / "tables/diffpcg_table4.csv").to_numpy().flat) >= set(NAMES)


@pytest.mark.parametrize("name", NAMES)
def test_each_name_is_drawn_as_it_is_written(results, name):
    """Matplotlib puts a label into an SVG comment as it got it. Math would have brought slanted glyphs."""
    for stem in (f"injected_{folder_name(name)}_drift", "diffpcg_fig6"):
        drawing = (results / "figures" / f"{stem}.svg").read_text(encoding="utf-8")
        assert escape(name) in drawing and "Oblique" not in drawing


def test_the_tables_compile(results, pdflatex):
    tables = "".join(file.read_text(encoding="utf-8") for file in results.glob("tables/*.tex"))
    for name in [
        "my data (v2)",
        "données",
        r"a\$b\_c",
        r"\textless{}b\textgreater{}x\textless{}/b\textgreater{}",
    ]:
        assert name in tables
    pdflatex(tables)


def test_the_page_shows_names_as_text_and_links_to_their_files(results):
    page = page_of(results)
    assert "<b>" not in page.lower() and "built-in shapes" not in page
    for name in NAMES:
        assert f"<h3>{escape(name)}</h3>" in page and f"<td>{escape(name)}</td>" in page
    assert f"<h3>{escape(TRAINED)}</h3>" in page
    assert "2 of its 10 shapes were set aside" in page
    linked = {results / unquote(link) for link in re.findall(r'<a href="([^#"]+)"', page)}
    made = {file for kind in ("figures", "tables", "animations") for file in (results / kind).iterdir()}
    assert linked == {*made, results / "run.json"}


def test_the_command_under_a_figure_rebuilds_that_figure_alone(results):
    figure = results / "figures" / f"diagnostics_{folder_name(TRAINED)}_formation.png"
    commands = map(unescape, re.findall(r"<code>(pointdrift run .*?)</code>", page_of(results)))
    (command,) = (command for command in commands if figure.name in command)
    before = {file: file.stat().st_mtime_ns for file in results.rglob("*.*")}
    in_a_shell(results, command)
    written = {file for file, date in before.items() if file.stat().st_mtime_ns != date}
    assert {file for file in written if file.suffix not in (".log", ".tsv")} == {
        figure.with_suffix(suffix) for suffix in (".png", ".svg", ".pdf")
    }


def test_a_page_made_again_on_its_own_still_says_what_was_run(results):
    in_a_shell(results, "pointdrift run --configfile 'my settings.yaml' page")
    before = page_of(results)
    (results / "index.html").unlink()
    in_a_shell(results, "pointdrift run --configfile 'my settings.yaml' page")
    assert page_of(results) == before


def test_meshes_are_in_the_datas_units(results):
    pytest.importorskip("open3d")
    in_a_shell(results, "pointdrift run --configfile 'my settings.yaml' meshes")
    folder = results / "diffpcg" / folder_name(TRAINED) / "cnf"
    samples = pd.read_parquet(folder / "samples.parquet").groupby("shape")[["x", "y", "z"]]
    assert len(list(folder.glob("meshes/*.ply"))) == samples.ngroups == 2
    for number, cloud in samples:
        extents = trimesh.load(folder / "meshes" / f"shape_{number}.ply").extents
        np.testing.assert_allclose(extents, np.ptp(cloud.to_numpy(), axis=0), rtol=0.5)
        assert extents.min() > MILLIMETRES / 2


def test_another_methods_samples_count_by_their_content(results, cli):
    def plan():
        done = cli("run", "diffpcg_table1", "-n", "--configfile", "my settings.yaml", cwd=results.parents[1])
        return done.stdout + done.stderr

    (theirs := results.parents[1] / "theirs" / f"{TRAINED}.npy").touch()
    assert "Nothing to be done" in plan()
    np.save(theirs, np.load(theirs)[::-1])
    assert plan().count("rule score_shapes") == len(NAMES)

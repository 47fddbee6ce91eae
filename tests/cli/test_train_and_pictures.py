import json

import numpy as np
import pytest
import trimesh
from PIL import Image
from typer.testing import CliRunner

import pointdrift
from pointdrift import InputError
from pointdrift.cli.main import app
from pointdrift.files import PROJECT


def run(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


@pytest.fixture
def boxes(tmp_path):
    (folder := tmp_path / "boxes").mkdir()
    for number, sides in enumerate(np.random.default_rng(0).uniform(80, 120, (10, 3))):
        trimesh.creation.box(sides).export(folder / f"{number}.obj")
    return folder


def test_train_writes_a_model_its_samples_and_scores_and_goes_on_from_one(boxes, tmp_path):
    denoiser = f"{PROJECT}/examples/my_model.py:Net"
    printed = run("train", boxes, "--out", tmp_path / "a.safetensors", "--steps", 30, "--batch", 4)
    assert "8 shapes to train on, and 2 held out" in printed and "1-NNA-CD" in printed
    assert json.loads((tmp_path / "a.scores.json").read_text())["references"] == 2
    assert Image.open(tmp_path / "a.samples.png").width > 1500
    assert not list(tmp_path.glob(".*checkpoints"))
    with pytest.raises(InputError, match="also an input"):
        run("train", boxes, "--out", tmp_path / "a.safetensors", "--init", tmp_path / "a.safetensors")

    pointdrift.train(boxes, denoiser=denoiser, steps=2).save(tmp_path / "b.safetensors")
    run(
        "sample",
        tmp_path / "b.safetensors",
        "--denoiser",
        denoiser,
        "--points",
        32,
        "--out",
        tmp_path / "b.npy",
    )
    assert np.load(tmp_path / "b.npy").shape == (16, 32, 3)


def test_train_asks_which_category(tmp_path):
    with pytest.raises(InputError, match=r"several categories .*--category"):
        run("train", "builtin", "--out", tmp_path / "a.safetensors")


def coloured(path):
    """The height and the width of what is neither white nor grey."""
    pixels = np.asarray(Image.open(path).convert("RGB"))
    return np.ptp(np.argwhere(np.ptp(pixels, axis=-1) > 25), axis=0)


@pytest.mark.parametrize(
    ("options", "tall"), [(["--view", "0,0"], True), (["--view", "90,0", "--up", "x"], False)]
)
def test_render_looks_from_where_it_is_told(tmp_path, options, tall):
    np.save(tmp_path / "pole.npy", 1e6 + np.random.default_rng(0).uniform(-1, 1, (300, 3)) * [1, 9, 1])
    run("render", tmp_path / "pole.npy", "--out", tmp_path / "pole.png", "--pixels", 64, *options)
    height, width = coloured(tmp_path / "pole.png")
    assert (height > 3 * width) == tall


def test_render_labels_2d_and_3d_sets_and_keeps_a_users_file(boxes, tmp_path):
    np.savetxt(flat := tmp_path / "flat.csv", np.random.default_rng(0).normal(size=(50, 2)), delimiter=",")
    arguments = [
        "render",
        boxes,
        flat,
        "--labels",
        "a$b_c$",
        "my flat",
        "--shapes",
        2,
        "--pixels",
        200,
        "--out",
    ]
    run(*arguments, tmp_path / "sheet.svg")
    assert all(text in (tmp_path / "sheet.svg").read_text() for text in ("a$b_c$", "my flat", "has 10"))
    (own := tmp_path / "own.png").write_text("mine")
    with pytest.raises(InputError, match="would be replaced"):
        run(*arguments, own)


def test_mesh_wraps_each_cloud_and_replaces_its_own_files(boxes, tmp_path):
    pytest.importorskip("open3d")
    np.save(tmp_path / "two.npy", pointdrift.read(boxes, 512)[:2])
    run("mesh", tmp_path / "two.npy", "--out", tmp_path / "out")
    run("mesh", boxes / "0.obj", "--out", tmp_path / "out")
    (file,) = tmp_path.glob("out/*.ply")
    np.testing.assert_allclose(trimesh.load(file).extents, trimesh.load(boxes / "0.obj").extents, rtol=0.1)


def test_nearest_names_the_training_shape_that_a_sample_copies(boxes, tmp_path):
    np.save(tmp_path / "copy.npy", pointdrift.read(boxes / "7.obj", 1000))
    printed = run("nearest", tmp_path / "copy.npy", boxes, "--neighbours", 1, "--out", tmp_path / "near.png")
    assert "0: 7 (CD" in printed and coloured(tmp_path / "near.png")[1] > 280


def test_version():
    assert run("--version") == f"pointdrift {pointdrift.__version__}\n"

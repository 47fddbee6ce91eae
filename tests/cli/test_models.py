import numpy as np
import pandas as pd
import pytest
import torch
import trimesh
from typer.testing import CliRunner

import pointdrift
from pointdrift.cli.main import app
from pointdrift.errors import InputError
from pointdrift.models.shape_model import save_model
from pointdrift.training.recipes import recipe
from pointdrift.training.shapes import train

CENTER = np.array([500.0, -200.0, 0.0])


def slab(length, seed):
    """A flat box, far from the origin and in large units."""
    return np.random.default_rng(seed).uniform(-1, 1, (512, 3)) * [length, 20, 2] + CENTER


@pytest.fixture(scope="module", params=["cnf", "tuned"])
def model(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    shapes = np.stack([slab(length, seed) for seed, length in enumerate(np.linspace(10, 60, 24))])
    metadata = {"up": "y", "category": "slab", "source": "a test"}
    options = {
        "seed": 0,
        "device": torch.device("cpu"),
        "checkpoint_folder": folder,
        "checkpoint_seconds": 99,
    }
    save_model(
        folder / "model.safetensors",
        train(recipe(request.param, "small", 200), [shapes], metadata, **options)[0],
    )
    return folder / "model.safetensors"


def run(*arguments):
    assert CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).exit_code == 0


def sampled(model, path, *arguments):
    run("sample", model, "--points", 256, "--out", path, *arguments)
    return np.load(path)


def test_a_seed_gives_the_same_shapes_in_the_datas_units(model, tmp_path):
    shapes = sampled(model, tmp_path / "a.npy", "--shapes", 6, "--seed", 3)
    assert shapes.shape == (6, 256, 3)
    assert (sampled(model, tmp_path / "b.npy", "--shapes", 6, "--seed", 3) == shapes).all()
    np.testing.assert_allclose(
        sampled(model, tmp_path / "c.npy", "--shapes", 2, "--seed", 3), shapes[:2], atol=0.5
    )
    assert np.abs(sampled(model, tmp_path / "d.npy", "--shapes", 6, "--seed", 4) - shapes).mean() > 3
    np.testing.assert_allclose(np.median(shapes, (0, 1)), CENTER, atol=5)
    assert shapes[..., 1].std() == pytest.approx(20 / 3**0.5, rel=0.3)
    assert shapes[..., 2].std() < 3


def test_every_format_holds_the_same_points_at_any_count(model, tmp_path):
    for name in ("x.npy", "x.npz", "x.parquet", "x.ply", "x.xyz"):
        run("sample", model, "--shapes", 1, "--points", 5, "--out", tmp_path / name)
    (points,) = np.load(tmp_path / "x.npy")
    assert points.shape == (5, 3)
    assert (pd.read_parquet(tmp_path / "x.parquet")[["x", "y", "z"]].to_numpy() == points).all()
    assert (trimesh.load(tmp_path / "x.ply").vertices == points).all()
    assert (np.load(tmp_path / "x.npz")["points"] == points).all()
    assert (np.loadtxt(tmp_path / "x.xyz", np.float32) == points).all()


def test_fewer_shapes_replace_more(model, tmp_path):
    for shapes in (11, 3, 3):
        run("sample", model, "--shapes", shapes, "--points", 16, "--out", tmp_path / "x.ply")
    assert sorted(file.name for file in tmp_path.glob("[!.]*")) == ["x_0.ply", "x_1.ply", "x_2.ply"]


def test_inputs_and_other_files_are_kept_and_that_is_known_before_the_model_is_read(tmp_path):
    scans = [tmp_path / f"chair_{row}.ply" for row in range(2)]
    for seed, scan in enumerate(scans):
        trimesh.PointCloud(slab(30, seed)).export(scan)
    np.savez(both := tmp_path.parent / "both.npz", a=slab(30, 0), b=slab(30, 1))
    before = [file.read_bytes() for file in (*scans, both)]
    out = ["--out", tmp_path / "chair.ply"]
    for arguments, cause in [
        (["reconstruct", "no model", tmp_path, *out, "--overwrite"], "in the input folder"),
        (["interpolate", "no model", *scans, *out, "--overwrite"], "also an input"),
        (["reconstruct", "no model", f"{both}::a", "--out", both, "--overwrite"], "also an input"),
        (["sample", "no model", "--shapes", 2, *out], "would be replaced"),
    ]:
        with pytest.raises(InputError, match=cause):
            run(*arguments)
    assert [file.read_bytes() for file in (*scans, both)] == before


def test_shapes_in_other_units_are_refused_unless_told(model, tmp_path):
    np.save(good := tmp_path / "good.npy", slab(30, 0))
    np.save(bad := tmp_path / "bad.npy", slab(30, 0) / 1000)
    out = ["--points", 16, "--out", tmp_path / "x.npy"]
    for arguments in (["reconstruct", model, bad], ["interpolate", model, good, bad]):
        with pytest.raises(InputError, match=r"bad\.npy: .*other units"):
            run(*arguments, *out)
        run(*arguments, *out, "--any-frame")


def test_an_interpolation_runs_between_two_reconstructions(model, tmp_path):
    given, ends = [slab(15, 100), slab(55, 101)], []
    for name, cloud in zip("ab", given, strict=True):
        np.save(tmp_path / f"{name}.npy", cloud)
        run("reconstruct", model, tmp_path / f"{name}.npy", "--points", 256, "--out", tmp_path / "r.npy")
        ends.append(np.load(tmp_path / "r.npy")[0])
    assert pointdrift.chamfer(ends[0], given[0]) < pointdrift.chamfer(ends[0], given[1])
    assert pointdrift.chamfer(ends[1], given[1]) < pointdrift.chamfer(ends[1], given[0])
    run(
        "interpolate",
        model,
        tmp_path / "a.npy",
        tmp_path / "b.npy",
        "--shapes",
        3,
        "--points",
        256,
        "--out",
        tmp_path / "i.npy",
    )
    between = np.load(tmp_path / "i.npy")
    np.testing.assert_allclose(between[[0, -1]], ends, atol=0.5)
    assert (np.diff(between[..., 0].std(1)) > 0).all()


def test_a_pickle_is_refused_unread(cli, tmp_path):
    torch.save(torch.nn.Linear(1, 1), tmp_path / "model.pt")
    done = cli("sample", tmp_path / "model.pt", "--out", tmp_path / "x.npy")
    assert done.returncode == 2
    assert done.stderr.startswith(f"error: {tmp_path / 'model.pt'}: cannot be read as safetensors")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--out", "x.csv"], "cannot write"), (["--out", "x.npy", "--shapes", 10**9], "limit")],
)
def test_impossible_requests_are_refused_before_the_model_is_read(arguments, message):
    with pytest.raises(InputError, match=message):
        run("sample", "no such model", *arguments)

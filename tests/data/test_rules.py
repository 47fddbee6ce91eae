"""The fetch and prepare rules, run by Snakemake. Every source comes from a server on loopback."""

import json
import lzma
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import trimesh

from pointdrift.data.prepared import open_prepared
from pointdrift.files import PROJECT
from pointdrift.parquet import read_parquet

TOKEN = "hf_madeUpForThisTest"
TARGETS = """
rule all:
    default_target: True
    input:
        PREPARED,
"""
TABLE = "".join(f"{row}.5,{row**2}\n" for row in range(12)).encode()


@pytest.fixture
def run(tmp_path):
    rules = [PROJECT / "workflow" / "rules" / f"{name}.smk" for name in ("common", "data")]
    (tmp_path / "Snakefile").write_text("".join(f'include: "{file}"\n' for file in rules) + TARGETS)

    def snakemake(data, categories, status=0, folder=tmp_path, **config):
        config = {
            "diffpcg": {"data": data, "categories": categories, "variants": ["tuned"]},
            "injected": {"datasets": ["dino"]},
            **config,
        }
        folder.mkdir(exist_ok=True)
        (folder / "my.json").write_text(json.dumps(config))
        command = [sys.executable, "-m", "snakemake", "--cores", "1", "--configfile", "my.json"]
        command += ["--snakefile", tmp_path / "Snakefile"]
        done = subprocess.run(
            command, cwd=folder, env={**os.environ, "HF_TOKEN": TOKEN}, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    return snakemake


def only(folder, pattern):
    (path,) = (folder / "resources" / "cache").glob(pattern)
    return path


def box(index, kind):
    return trimesh.creation.box([1, 2, 3 + index]).export(file_type=kind).encode()


def test_a_users_files_with_odd_names_and_a_later_edit(run, tree, tmp_path):
    names = ["a$b_c {1}", "données"]
    data = tree({f"{name}/{i}.obj": box(i, "obj") for name in names for i in range(12)}, "my data (v2)")
    tree({"t.csv": TABLE}, "tables")
    injected = {"datasets": [{"name": "<b>x</b>", "file": "tables/t.csv"}]}
    run(data.name, names, injected=injected)
    frame, metadata = read_parquet(only(tmp_path, "points/*"))
    assert (frame.shape, metadata) == ((12, 2), {"name": "<b>x</b>", "source": "t.csv"})
    found = open_prepared(only(tmp_path, "prepared/*/a*/y-*"))
    assert (found.name, found.source, found.splits["train"].shape) == (names[0], data.name, (9, 4096, 3))
    assert "Nothing to be done" in run(data.name, names, injected=injected)
    (data / "données" / "0.obj").write_bytes(box(13, "obj"))
    assert run(data.name, names, injected=injected).count("localrule prepare_shapes") == 1
    found = open_prepared(only(tmp_path, "prepared/*/don*/y-*"))
    assert max(clouds.max() for clouds in found.splits.values()) == pytest.approx(8, abs=0.1)


def test_planning_stops_with_one_message(run):
    output = run("nowhere", ["chair"], status=2)
    assert "error: nowhere: no such file" in output and "Traceback" not in output


@pytest.fixture
def archive(tree, npy):
    names = [
        f"{synset}/{'val' if i > 5 else 'train'}/{i}.npy"
        for synset in ("03001627", "02958343")
        for i in range(8)
    ]
    return tree({f"ShapeNetCore.v2.PC15k/{name}": npy(i, 15_000) for i, name in enumerate(names)}, "a.zip")


@pytest.mark.slow
def test_two_runs_fetch_and_prepare_into_one_cache(run, archive, serve, tmp_path):
    server = serve({"/a.zip": archive.read_bytes()})
    shared = {
        "cache": str(tmp_path / "resources/cache"),
        "mirrors": {"shapenet-pc15k": f"{server.url}/a.zip"},
    }
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda n: run("shapenet-pc15k", ["chair", "car"], folder=tmp_path / n, **shared), "ab"))
    assert len(server.seen) == 1
    assert len(open_prepared(only(tmp_path, "prepared/*/car/y-0")).splits["train"]) == 6


@pytest.mark.slow
def test_a_kept_download_that_is_damaged_is_fetched_again(run, archive, npy, serve, tmp_path):
    server = serve({"/a.zip": archive.read_bytes()})
    mirrors = {"shapenet-pc15k": f"{server.url}/a.zip"}
    run("shapenet-pc15k", ["chair"], mirrors=mirrors)
    kept = only(tmp_path, "fetched/*/downloads/*.zip")
    kept.write_bytes(kept.read_bytes().replace(npy(9, 15_000)[-8:], bytes(8)))
    assert "fetched anew" in run("shapenet-pc15k", ["car"], status=1, mirrors=mirrors)
    run("shapenet-pc15k", ["car"], mirrors=mirrors)
    assert len(server.seen) == 2
    assert len(open_prepared(only(tmp_path, "prepared/*/car/y-0")).splits["train"]) == 6


@pytest.mark.slow
def test_pc15k_from_a_mirror(run, archive, serve, tmp_path):
    server = serve({"/a.zip": archive.read_bytes()})
    run("shapenet-pc15k", ["chair", "02958343"], mirrors={"shapenet-pc15k": f"{server.url}/a.zip"})
    found = open_prepared(only(tmp_path, "prepared/*/car/y-0"))
    assert (found.source, found.splits["val"].shape, len(server.seen)) == (
        "ShapeNetCore.v2.PC15k",
        (2, 5000, 3),
        1,
    )


@pytest.mark.slow
def test_a_tar_file_is_read_once(run, tree, npy, tmp_path):
    folder = tree({f"{name}/{i}.npy": npy(i) for name in ("cup", "pot") for i in range(8)})
    subprocess.run(["tar", "czf", "mine.tgz", folder.name], cwd=tmp_path, check=True)
    assert run("mine.tgz", ["cup", "pot"]).count("localrule prepare_tar") == 1
    assert open_prepared(only(tmp_path, "prepared/*/pot/*")).source == "mine.tgz"


@pytest.mark.slow
def test_upstream_datasaurus_and_modelnets_own_files(run, real_data, tree, serve, tmp_path):
    meshes = sorted((real_data / "formats").glob("ModelNet*/*/*/*.off"))
    files = {
        f"ModelNet40/bed/{'test' if i < 3 else 'train'}/bed_{i:04}.off": m.read_bytes()
        for i, m in enumerate(meshes)
    }
    server = serve({"/long.tsv": (real_data / "datasaurus" / "DatasaurusDozen-Long.tsv").read_bytes()})
    injected = {"datasets": ["star"], "datasaurus": "upstream"}
    run(
        tree(files, "my.zip").name,
        ["bed"],
        injected=injected,
        mirrors={"datasaurus": f"{server.url}/long.tsv"},
    )
    assert read_parquet(only(tmp_path, "points/star-upstream*"))[0].shape == (142, 2)
    found = open_prepared(only(tmp_path, "prepared/*/bed/*"))
    assert (found.up, found.splits["train"].shape) == ("z", (10, 4096, 3))


@pytest.mark.slow
def test_shapenet_core_fetches_one_category_and_keeps_the_token(run, real_data, tree, serve, tmp_path):
    if not (packed := real_data / "all.csv.xz").exists():
        pytest.skip("the real data lacks ShapeNet's official split")
    table = lzma.decompress(packed.read_bytes())
    rows = [row for line in table.decode().splitlines() if (row := line.split(","))[1] == "03001627"]
    ids = {split: [row[3] for row in rows if row[4] == split][:6] for split in ("train", "val")}
    real = next((real_data / "formats").glob("ShapeNetCore.v2/*/*/models/*.obj")).read_bytes()
    files = {
        f"03001627/{name}/models/model_normalized.obj": box(i, "obj") if i else real
        for i, name in enumerate(ids["train"] + ids["val"])
    }
    server = serve({"/03001627.zip": tree(files, "a.zip").read_bytes(), "/all.csv": table})
    mirrors = {"shapenet-core": server.url, "shapenet-split": f"{server.url}/"}
    output = run("shapenet-core", ["chair"], mirrors=mirrors)
    found = open_prepared(only(tmp_path, "prepared/shapenet-core/chair/y-0"))
    assert set(found.ids["val"]) == set(ids["val"]) and np.isfinite(found.splits["train"]).all()
    assert sorted(path for path, _ in server.seen) == ["/03001627.zip", "/all.csv"]
    assert TOKEN not in output + "".join(str(headers) for _, headers in server.seen)
    assert not [
        path for path in tmp_path.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()
    ]

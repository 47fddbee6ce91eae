"""The presets on real data sets, cut short, with mocks of their archives on loopback."""

import hashlib
import os
import re
import subprocess
import sys
import zipfile
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
import trimesh

from pointdrift.data.names import SYNSETS
from pointdrift.data.references import read_stack
from pointdrift.data.sources.catalogue import SOURCES

pytestmark = pytest.mark.slow

#: Train, val and test. The official split has its fewest train and val shapes in cap, and test in cellphone.
COUNTS = {"cap": (39, 5, 12), "cellphone": (6, 5, 1), "chair": (12, 5, 2)}
#: `medium` has the jobs of `full`, one step of which takes minutes on a CPU. The cluster's GPUs are mocks.
SHORT = {
    "device": "cpu",
    "injected": {"datasets": ["dino"], "seeds": 2, "epochs": 10, "samples": 100},
    "diffpcg": {
        "categories": ["chair"],
        "size": "medium",
        "steps": 3,
        "threads": 1,
        "trajectory_shapes": 1,
        "scoring": {"points": 64, "shapes": 5},
    },
    "render": {"pixels": 64, "rays": 2, "points": 128},
}


def write_pc15k(archive, random):
    for synset, category in SYNSETS.items():
        for split, count in zip(("train", "val", "test"), COUNTS.get(category, (6, 2, 2)), strict=True):
            for _ in range(count):
                cloud = random.uniform(-1, 1, (15_000, 3)) * random.uniform(0.1, 0.4, 3)
                name = f"ShapeNetCore.v2.PC15k/{synset}/{split}/{random.bytes(16).hex()}.npy"
                with archive.open(name, "w") as file:
                    np.save(file, cloud.astype(np.float32))
    archive.writestr("ShapeNetCore.v2.PC15k/03001627/train/broken.npy", b"")


def write_modelnet(archive, random, source):
    """Boxes in any units and anywhere, some with no line break after OFF, as in the real files."""
    for name in (f"{source.title}/README.txt", f"{source.title}/.DS_Store", f"__MACOSX/{source.title}/._bed"):
        archive.writestr(name, "no shape")
    for category in source.categories:
        for number in range(1, 10):
            box = trimesh.creation.box(random.uniform(0.3, 1, 3)).apply_translation(random.normal(0, 9, 3))
            text = box.apply_scale(10 ** random.uniform(0, 3)).export(file_type="off")
            name = f"{source.title}/{category}/{'test' if number > 7 else 'train'}/{category}_{number:04}.off"
            archive.writestr(name, text.replace("OFF\n", "OFF") if number % 3 else text)


@contextmanager
def mock_sources(folder, names, enter=()):
    """Serve archives. Yields their `mirrors` setting, and variables under which their checksums hold."""
    random, lines = np.random.default_rng(0), []
    for name in names:
        source = SOURCES[name]
        with zipfile.ZipFile(folder / source.file, "w") as archive:
            write_pc15k(archive, random) if "pc15k" in name else write_modelnet(archive, random, source)
        if source.checksum:
            checksum = f"sha256:{hashlib.sha256((folder / source.file).read_bytes()).hexdigest()}"
            lines.append(f"SOURCES[{name!r}] = replace(SOURCES[{name!r}], checksum={checksum!r})")
    imports = ["from dataclasses import replace", "from pointdrift.data.sources.catalogue import SOURCES"]
    (folder / "sitecustomize.py").write_text("\n".join(imports + lines))
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))

    server = "import http.server as h, sys, threading; "
    server += "s = h.ThreadingHTTPServer(('127.0.0.1', 0), h.SimpleHTTPRequestHandler); "
    server += "threading.Thread(target=s.serve_forever, daemon=True).start(); "
    server += "print(s.server_port, flush=True); sys.stdin.read()"
    command = [*enter, "env", "--chdir", folder, sys.executable, "-c", server]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        mirrors = dict.fromkeys(names, f"http://127.0.0.1:{int(process.stdout.readline())}/")
        yield {"mirrors": mirrors}, {"PYTHONPATH": path, "no_proxy": "127.0.0.1"}


@pytest.fixture(scope="module")
def study(cluster, tmp_path_factory):
    """The paper preset, from download to page, through the `slurm` profile, with no second attempts."""
    folder, names = tmp_path_factory.mktemp("study"), ["shapenet-pc15k", "modelnet10", "modelnet40"]
    with mock_sources(tmp_path_factory.mktemp("served"), names, cluster.enter) as (mirrors, variables):
        arguments = folder, "paper", SHORT | mirrors, "--cores", "1", "--retries", "0"
        cluster.finish(cluster.start(*arguments, **variables), folder)
        assert "Nothing to be done" in cluster.finish(cluster.start(*arguments, "-n", **variables), folder)
    return folder


def test_the_paper_preset_reaches_its_page(study):
    results = study / "results" / "paper"
    page = (results / "index.html").read_text(encoding="utf-8")
    assert all(f'id="diffpcg_fig{number}"' in page for number in range(1, 10))
    assert "cannot be read: broken." in page
    scores = pd.concat(map(pd.read_parquet, results.glob("diffpcg/chair/*/scores-*.parquet")))
    assert scores.groupby("method").protocol.nunique().to_dict() == dict.fromkeys(
        ["cnf", "gaussian", "pointnet", "tuned", "train"], 4
    )
    errors = pd.read_parquet(results / "autoencoder" / "errors.parquet")
    assert set(errors.category) == set(SYNSETS.values())
    sets = pd.concat(map(pd.read_parquet, results.glob("autoencoder/classification/*.parquet")))
    assert dict(zip(sets["set"], sets.classes, strict=True)) == {"ModelNet10": 10, "ModelNet40": 40}


def test_each_kind_of_job_asks_for_its_partition_and_gpu(cluster, study):
    asked = {}
    for job in cluster.jobs(study):
        kind = job["name"].partition("_wildcards_")[0]
        if kind == "score_shapes":
            kind += " exact" if job["name"].endswith("exact") else " soft"
        asked.setdefault(kind, set()).add((job["Partition"], job.get("TresPerNode"), job.get("TresPerJob")))
    on_gpus = [
        *("train_shapes", "train_joint_autoencoder", "sample_shapes", "sample_gallery", "score_shapes soft"),
        *("score_snapshots", "score_reconstructions", "score_joint_reconstructions", "classify"),
    ]
    for kind in on_gpus:  # SLURM lists --gres as TresPerNode, and --gpus as TresPerJob.
        assert asked.pop(kind) == {(cluster.gpus, "gres:gpu:1", None)}, kind
    assert set().union(*asked.values()) == {(cluster.cpus, None, None)}
    assert {"score_shapes exact", "render", "diagnostics_measure"} <= set(asked)


def test_small_jobs_are_not_submitted_one_by_one(cluster, study):
    jobs = cluster.jobs(study)
    assert not [job for job in jobs if re.match("fetch|choose|make_|record", job["name"])]
    assert len([job for job in jobs if "prepare" in job["name"]]) == 7  # 105 categories, 16 at a time
    (injected,) = (job for job in jobs if "injected" in job["name"])
    # Five models to train and to sample, and one job to measure them, in turn.
    assert [injected[key] for key in ("TimeLimit", "MinMemoryNode", "NumCPUs")] == ["02:45:00", "4000M", "1"]


def test_the_modelnet_preset_gives_shapes_of_one_size_with_z_up(snakemake, tmp_path):
    target = "results/modelnet/diffpcg/chair/tuned/samples.parquet"
    with mock_sources(tmp_path, ["modelnet10"]) as (mirrors, variables):
        settings = {"diffpcg": {"steps": 20}, **mirrors}
        options = {"preset": "modelnet", "settings": settings, "env": os.environ | variables}
        snakemake(tmp_path / "run", target, **options)
        assert "rule page" in snakemake(tmp_path / "run", "--dry-run", **options)
    samples, metadata = read_stack(tmp_path / "run" / target)
    assert (metadata["source"], metadata["up"], samples.shape) == ("ModelNet10", "z", (2, 1024, 3))
    assert 0.05 < samples.std() < 0.5

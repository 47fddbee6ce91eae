import json
import shutil

import numpy as np
import pandas as pd
import pytest
import torch

from pointdrift.errors import InputError
from pointdrift.parquet import write_parquet
from pointdrift.workflow.provenance import complete_run, note_data, start_run, without_secrets


def read(folder):
    return json.loads((folder / "run.json").read_text())


@pytest.mark.parametrize(
    ("mirror", "recorded"),
    [
        ("https://me:secret@example.org:81/a.zip", "https://example.org:81/..."),
        ("HTTP://example.org/secret/a.zip?token=secret#secret", "http://example.org/..."),
        ("https://me:secret/more@example.org/a.zip", "https://..."),
        ("my/copy@2.zip", "my/copy@2.zip"),
    ],
)
def test_a_mirror_is_cut_to_its_host(mirror, recorded):
    assert without_secrets({"mirrors": {"modelnet10": mirror}}) == {"mirrors": {"modelnet10": recorded}}


def test_a_digest_follows_the_points_and_not_the_file(tmp_path):
    files = [tmp_path / f"{name}.parquet" for name in ("first", "renamed", "moved", "absent")]
    for file, shift in zip(files, (0, 0, 1e-9), strict=False):
        points = pd.DataFrame(np.arange(8.0).reshape(4, 2) + shift, columns=["x", "y"])
        write_parquet(file, points, {"name": file.stem, "source": "a test"})
    complete_run(tmp_path / "run.json", {}, files)
    first, renamed, moved = (entry["digest"] for entry in read(tmp_path)["data"])
    assert first == renamed != moved

    shutil.copy(files[2], files[0])
    note_data(tmp_path / "run.json", files)
    assert read(tmp_path)["data"][0]["digest"] == moved

    start_run(tmp_path / "run.json", {})
    note_data(tmp_path / "run.json", [tmp_path / "empty cache" / files[1].name])
    assert [entry["digest"] for entry in read(tmp_path)["data"]] == [renamed]


def test_earlier_runs_are_kept_and_the_date_is_too(tmp_path):
    start_run(path := tmp_path / "run.json", {"name": "a"})
    complete_run(path, {"name": "a"}, [])
    date = path.stat().st_mtime_ns
    start_run(path, {"name": "b"})
    complete_run(path, {"name": "c"}, [])
    record = read(tmp_path)
    assert [run["settings"]["name"] for run in [record, *record["earlier"]]] == ["c", "b", "a"]
    assert path.stat().st_mtime_ns == date


@pytest.mark.parametrize(
    ("text", "message"),
    [("{", "not a whole run record"), ('{"format_version": 9, "earlier": []}', "Upgrade")],
)
def test_a_record_that_cannot_be_read_is_not_overwritten(tmp_path, text, message):
    (path := tmp_path / "run.json").write_text(text)
    with pytest.raises(InputError, match=message):
        start_run(path, {})
    assert path.read_text() == text


@pytest.mark.slow
def test_the_record_describes_the_run(smoke):
    record = read(smoke / "results/smoke")
    assert (record["format_version"], record["earlier"]) == (1, [])
    assert record["settings"]["diffpcg"]["steps"] == 12 and record["settings"]["diffpcg"]["size"] == "small"
    assert torch.__version__.startswith(record["versions"]["torch"])
    assert record["hardware"]["cores"] >= 1
    digests = {entry["name"]: entry["digest"] for entry in record["data"]}
    assert {"dino", "chair", "airplane"} <= set(digests) and len(set(digests.values())) == len(digests)


@pytest.mark.slow
def test_the_record_follows_a_partial_rebuild_and_holds_no_password(snakemake, smoke, tmp_path):
    folder = shutil.copytree(smoke, tmp_path / "run")
    settings = {"render": {"rays": 1}, "mirrors": {"modelnet10": "https://me:hunter2@127.0.0.1:9/a.zip"}}
    snakemake(folder, "diffpcg_fig1", settings=settings)
    record = read(folder / "results/smoke")
    assert [run["settings"]["render"]["rays"] for run in [record, *record["earlier"]]] == [1, 2]
    assert record["data"] == record["earlier"][0]["data"]

    snakemake(folder, "all", settings=settings | {"render": {}})
    record = read(folder / "results/smoke")
    assert [run["settings"]["render"]["rays"] for run in [record, *record["earlier"]]] == [2, 1, 2]
    assert "Nothing to be done" in snakemake(folder, "all", settings=settings | {"render": {}})
    written = [*folder.glob("results/smoke/*.*"), *folder.glob(".snakemake/metadata/*")]
    assert not [file for file in written if file.is_file() and b"hunter2" in file.read_bytes()]

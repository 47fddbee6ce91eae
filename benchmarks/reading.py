"""Reading meshes and tables, and preparing a large folder."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import trimesh

from benchmarks.harness import POINTDRIFT, Result, command_cost, cpu_seconds
from pointdrift.data.prepare import MESH_POINTS
from pointdrift.data.readers.cloudsets import read_cloud_set, read_shapes
from pointdrift.data.readers.text_points import read_planar

CLOUDS = 50_000
_PREPARE = "from pointdrift.data.prepare import prepare; prepare('shapes', 'chair', 'prepared')"
_STACK = """
import glob, numpy as np
rng = np.random.default_rng(0)
np.save('stack.npy', np.stack([rng.permutation(np.load(file)) for file in glob.glob('shapes/*/*.npy')]))
"""


def run(data: Path) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as scratch:
        yield from _meshes(data / "formats", Path(scratch))
        yield from _tables(Path(scratch))
        yield from _large_folder(Path(scratch))


def _meshes(formats: Path, scratch: Path) -> Iterator[Result]:
    sets = {
        "10 ModelNet10 meshes (OFF)": sorted(formats.glob("ModelNet10/*/*/*.off")),
        "a ShapeNet chair (OBJ)": sorted(formats.glob("ShapeNetCore.v2/*/*/*/*.obj")),
    }
    sphere = trimesh.creation.icosphere(6)
    for kind in ("off", "obj", "ply", "stl"):
        sphere.export(scratch / f"sphere.{kind}")
        sets[f"82,000 triangles ({kind.upper()})"] = [scratch / f"sphere.{kind}"]
    for what, files in sets.items():
        ours, *theirs = (
            cpu_seconds(lambda read=read, files=files: [read(str(file), MESH_POINTS) for file in files], 3)
            for read in (read_cloud_set, _with_trimesh, _with_open3d)
        )
        peer = "trimesh" if theirs[0] < theirs[1] else "Open3D"
        yield Result(f"Read and sample {what}", f"{peer}, the faster of the two", ours, min(theirs))


def _with_trimesh(file: str, points: int) -> np.ndarray:
    return trimesh.load(file, force="mesh", process=False, skip_materials=True).sample(points)


def _with_open3d(file: str, points: int) -> np.ndarray:
    import open3d

    open3d.utility.set_verbosity_level(open3d.utility.VerbosityLevel.Error)
    return np.asarray(open3d.io.read_triangle_mesh(file).sample_points_uniformly(points).points)


def _tables(scratch: Path) -> Iterator[Result]:
    points = np.random.default_rng(0).normal(size=(1_000_000, 3))
    shapes = np.c_[np.arange(len(points)) // 2000, points]
    file, floats = scratch / "points.csv", ["%.6f"] * 3
    for what, rows, formats, header, read, peer in [
        ("2D points (CSV)", points[:, :2], floats[:2], "x,y", read_planar, pd.read_csv),
        ("3D points (CSV)", points, floats, "x,y,z", read_shapes, pd.read_csv),
        ("3D points (CSV, no header)", points, floats, "", read_shapes, partial(pd.read_csv, header=None)),
        ("3D points of 500 shapes (CSV)", shapes, ["%d", *floats], "shape,x,y,z", read_shapes, _with_groupby),
    ]:
        np.savetxt(file, rows, formats, ",", header=header, comments="")
        ours, theirs = (cpu_seconds(partial(reader, file), 5) for reader in (read, peer))
        yield Result(f"Read a million {what}", "pandas, told the layout", ours, theirs, 0.77)


def _with_groupby(file: Path) -> list[np.ndarray]:
    table = pd.read_csv(file, dtype={"shape": str})
    points = table[["x", "y", "z"]].to_numpy()
    return [points[rows] for rows in table.groupby("shape").indices.values()]


def _large_folder(scratch: Path) -> Iterator[Result]:
    (folder := scratch / "shapes" / "chair").mkdir(parents=True)
    rng = np.random.default_rng(0)
    for index in range(CLOUDS):
        np.save(folder / f"{index}.npy", rng.random((2048, 3), np.float32))

    (ours, our_peak), (theirs, their_peak) = (
        command_cost(sys.executable, "-c", code, cwd=scratch) for code in (_PREPARE, _STACK)
    )
    work, peer = f"Prepare {CLOUDS:,} clouds of 2,048 points", "NumPy: load, shuffle, stack, save"
    yield Result(work, peer, ours, theirs)
    yield Result(f"{work}: peak memory", peer, our_peak, their_peak, 2, "MB")
    seconds, _ = command_cost(POINTDRIFT, "run", "-n", "--config", "diffpcg={data: shapes}", cwd=scratch)
    yield Result(f"Dry run over {CLOUDS:,} files", "the limit", seconds, 10, 1)

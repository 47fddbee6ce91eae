import builtins
import sys

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from pointdrift.errors import InputError
from pointdrift.measure.meshes import shrink_wrap, write_meshes


@pytest.fixture(scope="module")
def open3d():
    return pytest.importorskip("open3d")


def stool(seed, noise=0.0, points=1024):
    """A thin seat and back on four thin legs."""
    seat, back = [[0, 0.5, 0], [0.5, 0.51, 0.5]], [[0, 0.5, 0.49], [0.5, 1, 0.5]]
    legs = [[[x, 0, z], [x + 0.03, 0.5, z + 0.03]] for x in (0, 0.47) for z in (0, 0.47)]
    mesh = trimesh.util.concatenate([trimesh.creation.box(bounds=box) for box in [seat, back, *legs]])
    return surface(mesh, points, seed) + np.random.default_rng(seed).normal(0, noise, (points, 3))


def surface(mesh, points, seed=0):
    return np.asarray(trimesh.sample.sample_surface(mesh, points, seed=seed)[0])


def as_trimesh(mesh):
    return trimesh.Trimesh(np.asarray(mesh.vertices), np.asarray(mesh.triangles), process=False)


def chamfer(a, b):
    return np.mean(KDTree(b).query(a)[0] ** 2) + np.mean(KDTree(a).query(b)[0] ** 2)


@pytest.mark.parametrize("noise", [0, 0.01])
def test_a_mesh_lies_about_as_close_to_its_cloud_as_another_draw_of_the_shape(open3d, noise):
    cloud = stool(0, noise)
    floor = chamfer(cloud, stool(1, noise))
    assert chamfer(cloud, surface(as_trimesh(shrink_wrap(cloud)), 1024)) < 1.3 * floor
    assert chamfer(cloud, surface(trimesh.convex.convex_hull(cloud), 1024)) > 5 * floor


def test_a_flat_sheet_becomes_a_thin_closed_solid_that_faces_outwards(open3d):
    sheet = np.random.default_rng(0).random((2000, 3)) * [1, 0, 1]
    mesh = as_trimesh(shrink_wrap(sheet))
    assert mesh.is_watertight and mesh.is_winding_consistent
    assert 0 < mesh.volume < 0.02
    assert mesh.area == pytest.approx(2, rel=0.1)


def test_strays_are_left_out(open3d):
    mesh = as_trimesh(shrink_wrap(np.vstack([stool(0), [[50, 0, 0], [0, -1, 0]]])))
    np.testing.assert_allclose(mesh.bounds, [[0, 0, 0], [0.5, 1, 0.5]], atol=0.04)


@settings(max_examples=5)
@given(exponent=st.integers(-9, 9), offset=st.floats(-1e6, 1e6))
def test_files_are_in_the_clouds_units(open3d, tmp_path_factory, exponent, offset):
    folder, cloud, scale = tmp_path_factory.mktemp("units") / "données", stool(0, points=200), 10.0**exponent
    write_meshes(folder, [cloud, (cloud + offset) * scale], "samples.parquet")
    plain, moved = (trimesh.load(folder / f"shape_{n}.ply", process=False).bounds for n in range(2))
    np.testing.assert_allclose(moved / scale - offset, plain, atol=0.01)


def test_a_collapsed_sample_is_named_and_nothing_is_written(open3d, tmp_path):
    with pytest.raises(InputError, match=r"samples\.parquet, shape 1: 1 distinct point"):
        write_meshes(tmp_path / "meshes", [stool(0, points=50), np.zeros((50, 3))], "samples.parquet")
    assert not list(tmp_path.iterdir())


def test_without_open3d_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "open3d", None)
    with pytest.raises(InputError, match=r"not installed.*pip install 'open3d"):
        shrink_wrap(stool(0))


def test_an_open3d_that_cannot_load_names_the_missing_library(monkeypatch):
    def without_libgl(name, *arguments, real=builtins.__import__):
        if name == "open3d":
            raise ImportError("libGL.so.1: cannot open shared object file")
        return real(name, *arguments)

    cloud = stool(0)
    monkeypatch.setattr(builtins, "__import__", without_libgl)
    with pytest.raises(InputError, match=r"libGL\.so\.1.*apt-get install libgl1"):
        shrink_wrap(cloud)

"""Every format gives back what was written, and scanners' files read as scanners write them."""

import io

import h5py
import laspy
import numpy as np
import pandas as pd
import pypcd4
import pytest
import torch
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from pointdrift.data.prepare import prepare
from pointdrift.data.prepared import open_prepared
from pointdrift.data.readers.clouds import parse_cloud
from pointdrift.data.readers.cloudsets import read_cloud_set
from pointdrift.data.readers.layout import MESH_SUFFIXES, SHAPE_SUFFIXES
from pointdrift.data.readers.meshes import parse_mesh
from pointdrift.data.writers import write_cloud_set
from pointdrift.errors import InputError

CLOUD = np.random.default_rng(0).integers(-99, 99, (30, 3)) / 8
HOLES = np.insert(CLOUD, [0, 0, 7, 30], np.nan, axis=0)
clouds = st.builds(
    lambda seed, points, scale: np.random.default_rng(seed).normal(size=(points, 3)) * scale,
    st.integers(0, 999),
    st.integers(1, 60),
    st.sampled_from([1e-6, 1, 1e3, 1e7]),
)


def text(cloud, start=""):
    return "".join(start + " ".join(map(repr, point)) + "\n" for point in cloud.tolist())


def ply(cloud, encoding="ascii", before="", after=""):
    axes = "".join(f"property float {axis}\n" for axis in "xyz")
    header = f"ply\nformat {encoding} 1.0\n{before}element vertex {len(cloud)}\n{axes}{after}end_header\n"
    body = (
        text(cloud).encode()
        if encoding == "ascii"
        else cloud.astype(">f4" if "big" in encoding else "<f4").tobytes()
    )
    return header.encode("latin-1") + body


def pcd(cloud, encoding):
    file = io.BytesIO()
    pypcd4.PointCloud.from_points(cloud, [*"xyz"], [cloud.dtype.type] * 3).save(
        file, pypcd4.Encoding(encoding)
    )
    return file.getvalue()


def las(path, cloud):
    header = laspy.LasHeader(point_format=6, version="1.4")
    header.scales, header.offsets = np.full(3, np.abs(cloud).max() / 1e9), cloud[0]
    file = laspy.LasData(header)
    file.xyz = cloud
    file.write(path)


def hdf5(path, cloud):
    with h5py.File(path, "w") as file:
        file["cloud"] = cloud


def ours(path, cloud):
    write_cloud_set(path, cloud[None], {"source": "x y"})


def table(separator, **options):
    return lambda path, cloud: pd.DataFrame(cloud, columns=[*"xyz"]).to_csv(path, sep=separator, **options)


WRITERS = {
    **dict.fromkeys([".npy", ".npz", ".parquet", ".ply", ".xyz"], ours),
    **dict.fromkeys([".pt", ".pth"], lambda path, cloud: torch.save(torch.tensor(cloud), path)),
    **dict.fromkeys([".h5", ".hdf5"], hdf5),
    **dict.fromkeys([".las", ".laz"], las),
    **dict.fromkeys([".xyzn", ".xyzrgb"], lambda path, cloud: np.savetxt(path, np.c_[cloud, cloud * 0 + 1])),
    ".asc": lambda path, cloud: np.savetxt(path, cloud, delimiter=";", header="X;Y;Z", comments="//"),
    ".pts": lambda path, cloud: path.write_text(f"{len(cloud)}\n{text(cloud)}"),
    ".csv": table(","),
    ".tsv": table("\t", index=False, encoding="utf-16"),
    ".txt": table(";", decimal=","),
    ".obj": lambda path, cloud: path.write_text(text(cloud, "v ")),
    ".off": lambda path, cloud: path.write_text(f"OFF\n{len(cloud)} 0 0\n{text(cloud)}"),
    ".glb": lambda path, cloud: trimesh.PointCloud(cloud).export(path),
    ".pcd": lambda path, cloud: path.write_bytes(pcd(cloud, "binary")),
    ".lzf.pcd": lambda path, cloud: path.write_bytes(pcd(cloud, "binary_compressed")),
    ".text.ply": lambda path, cloud: path.write_bytes(ply(cloud)),
}
#: Relative to the cloud's size. The other formats are exact.
ROUNDING = {".las": 1e-9, ".laz": 1e-9, ".glb": 1e-7, ".text.ply": 1e-7}


def test_every_format_is_tested():
    assert {*WRITERS, *MESH_SUFFIXES} >= set(SHAPE_SUFFIXES)


@pytest.mark.parametrize("suffix", WRITERS)
@settings(max_examples=10)
@given(cloud=clouds)
def test_any_cloud_comes_back(tmp_path_factory, suffix, cloud):
    WRITERS[suffix](path := tmp_path_factory.mktemp("format") / f"a{suffix}", cloud)
    (found,) = read_cloud_set(path).clouds
    np.testing.assert_allclose(found, cloud, rtol=0, atol=ROUNDING.get(suffix, 0) * np.abs(cloud).max())


@pytest.mark.parametrize("suffix", MESH_SUFFIXES)
@settings(max_examples=10)
@given(seed=st.integers(0, 999), count=st.integers(1, 40))
def test_any_mesh_comes_back(suffix, seed, count):
    random = np.random.default_rng(seed)
    faces = [random.choice(20, 3, replace=False) for _ in range(count)]
    mesh = trimesh.Trimesh(random.normal(size=(20, 3)), faces, process=False)
    data = mesh.export(file_type=suffix[1:])
    vertices, triangles = parse_mesh(f"a{suffix}", data.encode() if isinstance(data, str) else data)
    np.testing.assert_allclose(vertices[triangles], mesh.triangles, atol=1e-6)


FAR = CLOUD + np.array([4e5, 6e6, 0])
PCD = "VERSION .6\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH 30\nHEIGHT 1\nPOINTS 30\nDATA ascii\n"
LITTLE = "binary_little_endian"
SCANS = {
    "empty elements.ply": (ply(CLOUD, LITTLE, after="element face 0\nelement edge 0\n"), CLOUD),
    "a comment.ply": (ply(CLOUD, "binary_big_endian", "comment café element x 3\n\n") + b"\r\n", CLOUD),
    "an element first.ply": (
        ply(CLOUD, before="element lens 1\nproperty int f\n").replace(b"header\n", b"header\n7\n"),
        CLOUD,
    ),
    "Windows.ply": (ply(CLOUD).replace(b"\n", b"\r\n"), CLOUD),
    "a grid.ply": (ply(HOLES, LITTLE, "obj_info num_cols 17\nobj_info num_rows 2\n"), CLOUD),
    "holes.pcd": (pcd(HOLES.astype("f4"), "ascii"), CLOUD),
    "compressed holes.pcd": (pcd(np.tile(HOLES, (9, 1)), "binary_compressed"), np.tile(CLOUD, (9, 1))),
    "map.pcd": ((PCD + text(FAR).replace(" ", " \t")).encode(), FAR),
    "map.ply": (ply(FAR + 0.001), FAR + 0.001),
    "a material.obj": (
        f"mtllib a.mtl\nusemtl b\n{text(CLOUD, 'v ')}{text(CLOUD, 'vn ')}vt 0 0\n".encode(),
        CLOUD,
    ),
    "PowerShell.obj": (text(CLOUD, "v\t").encode("utf-16"), CLOUD),
}


@pytest.mark.parametrize("name", SCANS)
def test_scans(tmp_path, name):
    (tmp_path / name).write_bytes(SCANS[name][0])
    np.testing.assert_array_equal(read_cloud_set(tmp_path / name).clouds[0], SCANS[name][1])


@pytest.mark.parametrize("suffix", [".las", ".laz", ".pcd", ".lzf.pcd", ".ply", ".text.ply", ".pts", ".off"])
def test_a_cut_scan_is_refused(tmp_path, suffix):
    WRITERS[suffix](path := tmp_path / f"a{suffix}", CLOUD)
    data = path.read_bytes()[:-60]
    with pytest.raises(InputError, match="cannot be read" if suffix == ".laz" else "is cut off"):
        parse_cloud(path.name, data.rpartition(b"\n")[0] if suffix == ".pts" else data, 0)


@pytest.mark.parametrize(("name", "data"), [("a.ply", ply(HOLES)), ("a.xyz", text(HOLES).encode())])
def test_no_return_is_dropped_from_scans_but_not_from_samples(tmp_path, caplog, name, data):
    (tmp_path / name).write_bytes(data)
    np.testing.assert_array_equal(read_cloud_set(tmp_path / name, scans=True).clouds[0], CLOUD)
    assert "4 points with no return" in caplog.text
    with pytest.raises(InputError, match="NaN or infinity in point 0"):
        read_cloud_set(tmp_path / name)


def test_nan_in_an_array_or_in_one_coordinate_is_an_error(tmp_path):
    np.save(tmp_path / "a.npy", HOLES)
    (tmp_path / "a.xyz").write_text(text(CLOUD) + "1.5 nan 2\n")
    for name in ("a.npy", "a.xyz"):
        with pytest.raises(InputError, match="NaN"):
            read_cloud_set(tmp_path / name, scans=True)


def test_what_is_dropped_from_a_folder_is_mentioned_once(tree, tmp_path, caplog):
    colours = "".join(f"property float {name}\n" for name in ("red", "green", "blue"))
    wide = np.c_[HOLES, HOLES]
    folder = tree({f"{row}.ply": ply(wide * (1 + row / 9), LITTLE, after=colours) for row in range(8)})
    read_cloud_set(folder, scans=True)
    assert caplog.messages == [f"{folder}: Left out: 32 points with no return (NaN), colours."]
    prepare(folder, "shapes", tmp_path / "out")
    assert "Left out: 32 points with no return (NaN), colours." in open_prepared(tmp_path / "out").findings

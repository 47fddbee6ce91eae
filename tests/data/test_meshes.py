import pickle

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pointdrift.data.readers.clouds import parse_cloud
from pointdrift.data.readers.meshes import parse_mesh
from pointdrift.data.readers.surface import sample_mesh
from pointdrift.errors import InputError

BALL = trimesh.creation.icosphere(1)
SQUARE = "0 0 0\n1 0 0\n1 1 0\n0 1 0\n"
OBJ_SQUARE = "".join(f"v {line}\n" for line in SQUARE.splitlines())
PLY = "ply\nformat ascii 1.0\nelement vertex 4\n" + "".join(f"property float {axis}\n" for axis in "xyz")
PLY += "element face 2\nproperty list uchar int vertex_indices\nend_header\n"


def binary_ply(faces, order="<", vertices=((0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0))):
    header = PLY.replace("ascii", f"binary_{'big' if order == '>' else 'little'}_endian")
    header = header.replace("vertex 4", f"vertex {len(vertices)}").replace("face 2", f"face {len(faces)}")
    lists = b"".join(bytes([len(face)]) + np.array(face, f"{order}i4").tobytes() for face in faces)
    return header.encode() + np.array(vertices, f"{order}f4").tobytes() + lists


def exported(kind):
    data = (
        BALL.export(file_type="ply", encoding="ascii") if kind == "ply_ascii" else BALL.export(file_type=kind)
    )
    return f"ball.{kind[:3]}", data.encode() if isinstance(data, str) else data


FILES = {kind: exported(kind) for kind in ["off", "obj", "ply", "ply_ascii", "stl", "stl_ascii", "glb"]}


def read_cloud(path):
    return parse_cloud(str(path), path.read_bytes(), 0)


def area(where, data):
    return trimesh.Trimesh(*parse_mesh(where, data), process=False).area


@pytest.mark.parametrize("kind", FILES)
def test_each_format_gives_the_same_triangles(kind):
    vertices, triangles = parse_mesh(*FILES[kind])
    np.testing.assert_allclose(vertices[triangles], BALL.triangles, atol=1e-6)


@pytest.mark.parametrize("kind", FILES)
@given(share=st.floats(0.01, 0.97))
def test_a_cut_file_is_refused(kind, share):
    where, data = FILES[kind]
    cut = data[: int(share * len(data))]
    if kind == "obj":  # It states no counts, so only a cut within a face shows.
        faces = data.index(b"\nf ")
        cut = data[: faces + 12 + int(share * (len(data) - faces))].rpartition(b" ")[0]
        cut += b" 1" * cut.endswith(b"f")
    with pytest.raises(InputError, match=r"ball\.\w+: (is cut off|is no|a face lacks)"):
        parse_cloud(where, cut, 10)


@pytest.mark.parametrize(
    ("where", "text", "expected"),
    [
        ("glued.off", f"OFF4 1 0\n{SQUARE}4 0 1 2 3\n", 1),
        (
            "mixed.OFF",
            f"# note\nCOFF\n\n4 2 0\n{SQUARE}3 0 1 2 9 9 9\n4 0 1 2 3 # quad\n".replace("\n", "\r\n"),
            1.5,
        ),
        ("quad.obj", f"{OBJ_SQUARE}f 1/1/1 2/2/1 3/3/1 4/4/1", 1),
        ("relative.obj", f"{OBJ_SQUARE}  f -4//1 -3//1 -2//1 # one\nv 0 0 4\nf 1 2 \\\n-1\n", 2.5),
        ("unused.obj", f"mtllib a.mtl\n{OBJ_SQUARE}f 1 2 3", 0.5),
        ("mixed.ply", f"{PLY}{SQUARE}3 0 1 2\n4 0 1 2 3\n", 1.5),
    ],
)
def test_dialects(where, text, expected):
    assert area(where, text.encode()) == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["obj", "off", "ply", "binary.ply"])
@given(radii=st.lists(st.integers(1, 9), min_size=4, max_size=12), seed=st.integers(0, 99))
def test_a_concave_face_keeps_its_area(kind, radii, seed):
    """A star-shaped polygon is the sum of the triangles at its centre."""
    radii, angles = np.array(radii), 2 * np.pi * np.arange(len(radii)) / len(radii)
    flat = np.c_[radii * np.cos(angles), radii * np.sin(angles), 0 * radii]
    ring = flat @ stats.special_ortho_group.rvs(3, random_state=seed)
    lines, face = [" ".join(map(repr, point)) for point in ring.tolist()], range(len(ring))
    body = "\n".join([*lines, " ".join(map(str, [len(ring), *face])), "3 0 0 1", ""])
    data = {
        "obj": "".join(f"v {line}\n" for line in lines) + "f " + " ".join(f"{i + 1}/1" for i in face) + "\n",
        "off": f"OFF\n{len(ring)} 2 0\n{body}",
        "ply": PLY.replace("vertex 4", f"vertex {len(ring)}") + body,
    }.get(kind)
    expected = (radii * np.roll(radii, 1)).sum() * np.sin(angles[1]) / 2
    assert area(f"a.{kind}", data.encode() if data else binary_ply([face], ">", ring)) == pytest.approx(
        expected, 1e-5
    )


def test_a_scenes_parts_are_put_in_place():
    scene = trimesh.Scene()
    scene.add_geometry(BALL)
    scene.add_geometry(BALL, transform=trimesh.transformations.scale_and_translate(2, [10, 0, 0]))
    data = scene.export(file_type="glb")
    assert area("a.glb", data) == pytest.approx(5 * BALL.area)
    assert parse_mesh("a.glb", data)[0].max() == pytest.approx(12)


@pytest.mark.parametrize(
    ("where", "data", "cause"),
    [
        ("a.obj", b"v 0 0 0\nv 1 1 1\nv 2 2 2\nf 1 2 3\n", "no area"),
        ("a.obj", b"v 0 0 0\nv 1 0 nan\nv 0 1 0\nf 1 2 3\n", "vertex 1 has NaN"),
        ("a.obj", f"{OBJ_SQUARE}f 1 2 5\n".encode(), "not among its 4"),
        ("a.obj", f"{OBJ_SQUARE}vt 0".encode(), "no faces"),
        ("a.obj", f"{OBJ_SQUARE}f 0 1 2\n".encode(), "vertex 0"),
        ("a.obj", f"{OBJ_SQUARE * 9}f 1 2 3".encode(), "ends within a line"),
        ("a.obj", b"<html>Not found</html>", "no points"),
        ("a.ply", binary_ply([[0, 1, 2], [0, 1, 2, 3]]), "mixes faces of several sizes"),
        ("a.ply", binary_ply([[0, 1, 2, 3], [0, 1, 2]], ">"), "mixes faces of several sizes"),
        ("a.ply", binary_ply([[0, 1, 2]]) + b"\3more", "5 more bytes"),
        ("a.ply", f"{PLY}{SQUARE}3 0 1 2\n3 0 1".encode(), "lacks some of its corners"),
        ("a.pkl", pickle.dumps([1]), "pickled"),
        ("a.npy", pickle.dumps([1]), "pickled"),
        ("a.fbx", b"Kaydara", "not read"),
        ("a.off", b"", "empty"),
        *(
            (f"a.{kind}", b"<html>Not found</html>", "(is no|cannot be read)")
            for kind in ("off", "ply", "stl", "glb", "pcd", "las", "npy", "pt", "h5")
        ),
    ],
)
def test_a_fault_is_named(where, data, cause):
    with pytest.raises(InputError, match=f"^{where}: .*{cause}"):
        parse_cloud(where, data, 10)


@pytest.mark.parametrize("unit", [1, 1e-90, 1e90])
def test_samples_are_uniform_over_unequal_triangles(unit):
    vertices = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0.9, 0.2, 0]]) * unit
    triangles = np.array([[0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]])
    x, y, _ = sample_mesh(vertices, triangles, 20_000, "a")[:5000].T / unit
    assert stats.chisquare(np.histogram2d(x, y, 8, [[0, 1]] * 2)[0].ravel()).pvalue > 1e-3


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"write_ascii": True}, {}, {"compressed": True}])
def test_pcd_as_open3d_writes_it(tmp_path, options):
    open3d = pytest.importorskip("open3d", exc_type=ImportError)
    points = np.random.default_rng(0).integers(0, 9, (500, 3)) / 8
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points)).paint_uniform_color([1, 0, 0])
    open3d.io.write_point_cloud(str(tmp_path / "a.pcd"), cloud, **options)
    np.testing.assert_array_equal(read_cloud(tmp_path / "a.pcd"), points)
    with pytest.raises(InputError, match="cut off"):
        parse_cloud("a.pcd", (tmp_path / "a.pcd").read_bytes()[:-200], 0)


def test_real_meshes_equal_trimeshs(real_data):
    files = [
        file for kind in ("off", "obj", "ply") for file in (real_data / "formats").glob(f"[MSK]*/**/*.{kind}")
    ]
    assert len(files) == 15
    for file in files:
        vertices, triangles = parse_mesh(str(file), file.read_bytes())
        peer = trimesh.load(file, force="mesh", process=False, skip_materials=True)
        assert len(triangles) == len(peer.faces)
        assert trimesh.Trimesh(vertices, triangles, process=False).area == pytest.approx(peer.area)


def test_real_clouds_have_the_right_counts(real_data):
    formats = real_data / "formats"
    counts = {"pcd_binary/*": 1024, "ply_binary/*": 2048, "KeypointNet/pcds/*/*": 2048}
    for pattern, count in counts.items():
        assert read_cloud(next(formats.glob(pattern))).shape == (count, 3)
    texts = [*formats.glob("*/*/points/*.pts"), *formats.glob("*_normal/*/*.txt")]
    assert len(texts) == 4
    for file in texts:
        np.testing.assert_array_equal(read_cloud(file), np.loadtxt(file)[:, :3])

"""Meshes and scans as vertices and triangles, read whole or refused.

trimesh reads PLY, STL and GLB, pypcd4 reads PCD, and laspy reads LAS. All of them accept some files that are
cut off, so the stated counts are checked here. OFF and OBJ are lines of numbers, which NumPy reads: trimesh
would split their concave faces wrongly, and misplace OBJ's relative indices.
"""

import io
import re
from typing import Any

import numpy as np

from pointdrift.data.dropped import note_dropped
from pointdrift.data.limits import require_size
from pointdrift.data.readers.containers import Refusal, decode
from pointdrift.data.readers.layout import suffix_of
from pointdrift.data.readers.surface import triangulate

#: Vertices, all faces' corners one after another, and each face's number of corners.
_Polygons = tuple[np.ndarray, Any, Any]
_PLY_BYTES = {"char": 1, "short": 2, "int": 4, "float": 4, "double": 8}
_PLY_BYTES |= {f"{kind}{8 * size}": size for kind in ("int", "float") for size in (1, 2, 4, 8)}
#: OBJ states no counts. A whole file may have a few vertices after the last that a face uses.
_MOST_UNUSED = 12


def parse_mesh(where: str, data: bytes) -> tuple[np.ndarray, np.ndarray]:
    """(V, 3) vertices and (T, 3) indices, from the bytes of the file `where`. A cloud has no triangles."""
    kind = suffix_of(where)[1:]
    if kind in ("off", "obj"):
        text = decode(where, data).replace("\r\n", "\n").replace("\r", "\n")
        vertices, corners, sizes = (_off if kind == "off" else _obj)(text)
    else:
        vertices, corners, sizes = {"ply": _ply, "stl": _stl, "glb": _glb, "pcd": _pcd}.get(kind, _las)(data)
    corners, sizes = np.asarray(corners, int).ravel(), np.asarray(sizes, int)
    if sizes.sum() != len(corners) or (sizes[-1:] < 3).any():
        raise Refusal("a face lacks some of its corners. Copy or export it again.")
    if len(corners) and not 0 <= corners.min() <= corners.max() < len(vertices):
        raise Refusal(f"a face names a vertex that is not among its {len(vertices):,}. Export it again.")
    return vertices, triangulate(vertices, corners, sizes)


def _require(found: int, stated: int, unit: str) -> None:
    if found < stated:
        raise Refusal(f"is cut off: it has {found:,} of the {stated:,} {unit} that it states. Copy it again.")


def _exactly(data: bytes, stated: int) -> bytes:
    _require(len(data), stated, "bytes")
    if data[stated:].strip(b"\0 \r\n"):
        raise Refusal(f"has {len(data) - stated:,} more bytes of data than it states. Export it again.")
    return data[:stated]


def _lines(body: Any, stated: int) -> list[Any]:
    _require(len(lines := [line for line in body.splitlines() if line.strip()]), stated, "lines")
    return lines


def _numbers(lines: list[Any], columns: Any = range(3), dtype: type = float) -> np.ndarray:
    return np.loadtxt(lines, dtype, usecols=columns, ndmin=2) if lines else np.empty((0, len(columns)), dtype)


def _off(text: str) -> _Polygons:
    # ModelNet40 glues the counts to the keyword: OFF700 664 0.
    if not (header := re.match(r"\s*(?:ST)?C?N?OFF\s*(\d+)\s+(\d+).*", text := re.sub("#.*", "", text))):
        raise Refusal("is no OFF file: it does not start with OFF and the counts.")
    count, total = int(header[1]), int(header[1]) + int(header[2])
    lines = _lines(text[header.end() :], total)
    sizes, corners = np.hsplit(_numbers(faces := lines[count:total], range(4), int), [1])
    if (sizes != 3).any():
        corners = np.concatenate([face.split()[1 : n + 1] for face, (n,) in zip(faces, sizes, strict=True)])
    return _numbers(lines[:count]), corners, sizes.ravel()


def _obj(text: str) -> _Polygons:
    text = "\n" + text.replace("\\\n", " ")
    vertices = _numbers(re.findall(r"\n[ \t]*v[ \t](.*)", text))
    if not (faces := re.findall(r"\n[ \t]*f[ \t]([^#\n]*)", text)):
        if not text.endswith("\n") and re.search(r"\n(mtllib|usemtl|vt) ", text):
            raise Refusal("ends within a line, with materials but no faces. If it is whole, end that line.")
        note_dropped(["normals"] if "\nvn " in text else [])
        return vertices, [], []
    # No vertex has the index 0, so it can mark where each face ends.
    indices = _numbers([re.sub(r"/\S*", "", " 0 ".join([*faces, ""]))], None, int)[0]
    corners, sizes = indices[indices != 0], np.diff(np.flatnonzero(indices == 0), prepend=-1) - 1
    if len(sizes) != len(faces):
        raise Refusal("a face names vertex 0, and they count from 1. Export it again.")
    if (corners < 0).any():  # These count back from the last vertex read.
        is_vertex = np.array(re.findall(r"\n[ \t]*([vf])[ \t]", text)) == "v"
        corners += (corners < 0) * np.repeat(is_vertex.cumsum()[~is_vertex] + 1, sizes)
    if not text.endswith("\n") and len(vertices) - corners.max() > _MOST_UNUSED:
        raise Refusal("ends within a line, and many vertices are in no face. If it is whole, end that line.")
    return vertices, corners - 1, sizes


def _ply(data: bytes) -> _Polygons:
    from trimesh.exchange.ply import load_ply

    if not (parts := re.match(rb"(?s).{0,3}ply\s.*?(format (?:ascii|binary\w+)).*?end_header *\r?\n", data)):
        raise Refusal("is no PLY file: it has no header from ply to end_header.")
    # trimesh gets a bare header, as it fails on empty elements and on some comments.
    lines = re.findall(r"(?m)^\s*((?:element|property)\s.*)", parts[0].decode("latin-1"))
    bare = "".join(" ".join(line.split()) + "\n" for line in lines)
    elements = re.findall(r"(element \S+ 0*([1-9]\d*)\n(?:property .*\n)+)", bare)
    header, body = "".join(element for element, _ in elements), data[parts.end() :]
    if text := parts[1].endswith(b"ascii"):
        body = b"\n".join(_lines(body, sum(int(count) for _, count in elements)))
        header = re.sub(r"property float(32)? ", "property double ", header)
    else:
        body = _exactly(body, _ply_length(elements, body, b"big" in parts[1]))
    file = io.BytesIO(b"ply\n%b 1.0\n%bend_header\n%b" % (parts[1], header.encode(), body))
    mesh = load_ply(file, fix_texture=False, skip_materials=True)
    vertices, faces = np.asarray(mesh.get("vertices", np.zeros((0, 3)))), mesh.get("faces", [])
    # Text keeps all its digits where the declared float32 would blur it, as it does map coordinates.
    declared_float32 = text and vertices.size and re.search(r"float(32)? x\n", bare)
    if declared_float32 and abs(vertices).max() < 100 * vertices.std(0).max():
        vertices = vertices.astype(np.float32)
    if not len(faces):
        note_dropped(what for what, name in (("normals", " nx"), ("colours", "red\n")) if name in header)
    elif text:  # As the file lists them: trimesh splits faces of mixed sizes as if they were convex.
        listed = mesh["metadata"]["_ply_raw"]["face"]["data"]
        faces = listed.get("vertex_indices", listed.get("vertex_index"))
    if isinstance(faces, np.ndarray) and faces.dtype.kind != "O":
        return vertices, faces, np.full(faces.size // faces.shape[-1], faces.shape[-1])
    return vertices, [corner for face in faces for corner in face], list(map(len, faces))


def _ply_length(elements: list[tuple[str, str]], body: bytes, big_endian: bool) -> int:
    """The bytes that the elements take in binary. trimesh needs each face to be as long as the first."""
    end = 0
    for element, count in elements:
        stride, lengths = 0, []  # Where the first row states the length of each of its lists.
        for prefix, kind in re.findall(r"property (?:list (\w+) )?(\w+)", element):
            if prefix:
                lengths.append(end + stride + big_endian * (_PLY_BYTES[prefix.lstrip("u")] - 1))
                stride += _PLY_BYTES[prefix.lstrip("u")]
            stride += _PLY_BYTES[kind.lstrip("u")] * (sum(body[lengths[-1] :][:1]) if prefix else 1)
        end += stride * int(count)
        if any(len(set(body[first:end:stride])) > 1 for first in lengths):
            raise Refusal("mixes faces of several sizes, which is not read in binary. Export triangles only.")
    return end


def _stl(data: bytes) -> _Polygons:
    from trimesh.exchange.stl import load_stl_ascii, load_stl_binary

    if b"\0" in data:
        loaded = load_stl_binary(io.BytesIO(_exactly(data, 84 + 50 * int.from_bytes(data[80:84], "little"))))
    elif b"endsolid" not in data.rstrip().rpartition(b"\n")[2].lower():
        raise Refusal("is no whole STL file: it does not end with endsolid. Copy or export it again.")
    else:
        loaded = load_stl_ascii(io.BytesIO(data.decode("ascii", "ignore").encode()))
    vertices = np.concatenate([solid["vertices"] for solid in loaded.get("geometry", {"": loaded}).values()])
    return vertices, np.arange(len(vertices)), np.full(len(vertices) // 3, 3)


def _glb(data: bytes) -> _Polygons:
    import trimesh

    _require(len(data), int.from_bytes(data[8:12], "little") * data.startswith(b"glTF"), "bytes")
    if b"KHR_draco_mesh_compression" in data or b"EXT_meshopt_compression" in data:
        raise Refusal("its geometry is compressed, which is not read. Export it without compression.")
    scene: Any = trimesh.load(io.BytesIO(data), "glb", force="scene", process=False, skip_materials=True)
    if not (meshes := [part for part in scene.dump() if isinstance(part, trimesh.Trimesh)]):
        return np.concatenate([part.vertices for part in scene.dump()]), [], []
    vertices, faces = trimesh.util.append_faces([m.vertices for m in meshes], [m.faces for m in meshes])
    return vertices, faces, np.full(len(faces), 3)


def _pcd(data: bytes) -> _Polygons:
    from pypcd4 import MetaData, PointCloud

    if not (end := re.search(rb"(?m)^DATA[ \t]+\w+[ \t]*\r?\n", data)):
        raise Refusal("is no PCD file: its header has no DATA line.")
    lines, body = data[: end.end()].decode("utf-8-sig", "replace").splitlines(), data[end.end() :]
    fields = next((line.lower() for line in lines if line.startswith("FIELDS")), "").split()[1:]
    header = MetaData.parse_header(["COUNT" + " 1" * len(fields), *lines, "VERSION 0.7"])
    note_dropped(f"the field {field}" for field in fields if field not in ("x", "y", "z", "_"))
    if header.data == "ascii":  # pypcd4 would round text to float32, and takes only single spaces.
        columns = [sum(header.count[: fields.index(axis)]) for axis in "xyz"]
        return _numbers(_lines(body, header.points), columns), [], []
    require_size("its points", size := header.points * header.build_dtype().itemsize)
    _require(len(body), size if header.data == "binary" else 8 + int.from_bytes(body[:4], "little"), "bytes")
    file: Any = io.BytesIO(header.compose_header().encode() + body)
    return PointCloud.from_fileobj(file).numpy(("x", "y", "z")), [], []


def _las(data: bytes) -> _Polygons:
    import laspy

    with laspy.open(io.BytesIO(data)) as file:
        require_size("its points", size := (header := file.header).point_count * header.point_format.size)
        _require(len(data), header.offset_to_point_data + size * (not header.are_points_compressed), "bytes")
        note_dropped(["colours"] if "red" in header.point_format.dimension_names else [])
        return file.read().xyz, [], []

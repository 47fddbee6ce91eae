"""Mesh files as vertices and triangles, read whole or refused.

OFF and OBJ, the formats of ModelNet and ShapeNet, are read here: trimesh and Open3D both accept a file that
is cut off, and are slower. The other formats are trimesh's, with its result checked.
"""

import io
import re
import struct

import numpy as np

from pointdrift.data.layout import suffix_of
from pointdrift.errors import InputError

Mesh = tuple[np.ndarray, np.ndarray]
_NO_TRIANGLES = np.empty((0, 3), int)


def parse_mesh(where: str, data: bytes) -> Mesh:
    """(V, 3) vertices and (T, 3) indices, from the bytes of the file `where`. A cloud has no triangles."""
    kind = suffix_of(where)[1:]
    parse = {"off": _off, "obj": _obj, "ply": _ply, "stl": _stl, "glb": _glb}[kind]
    try:
        vertices, triangles = parse(data.removeprefix(b"\xef\xbb\xbf"))
        if not len(vertices):
            raise ValueError("it has no vertices")
        if len(triangles) and not 0 <= triangles.min() <= triangles.max() < len(vertices):
            raise ValueError(f"a face names a vertex that is not among its {len(vertices):,}")
    except EOFError as error:
        raise InputError(f"{where}: is cut off: {error}. Copy or export it again.") from error
    except (ValueError, LookupError, TypeError, AttributeError, AssertionError, struct.error) as error:
        cause = str(error).rstrip(".")
        raise InputError(
            f"{where}: is damaged, or no {kind.upper()} file ({cause}). Export it again."
        ) from error
    return vertices, triangles


def _numbers(lines: list[bytes], count: int, dtype: type = float) -> np.ndarray:
    """The first `count` numbers of each line."""
    if not lines:
        return np.empty((0, count), dtype)
    return np.loadtxt(lines, dtype, usecols=range(count), ndmin=2, encoding="latin-1")


def _fans(corners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Triangles for convex polygons, whose `sizes` corners follow one another in `corners`."""
    if (sizes == 3).all():
        return corners.reshape(-1, 3)
    counts = np.maximum(sizes - 2, 0)
    first = np.repeat(sizes.cumsum() - sizes, counts)
    second = first + 1 + np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    return corners[np.stack([first, second, second + 1], axis=1)]


def _off(data: bytes) -> Mesh:
    data = re.sub(rb"#[^\r\n]*", b"", data) if b"#" in data else data
    # ModelNet40 glues the counts to the keyword: OFF700 664 0.
    if not (header := re.match(rb"\s*(?:ST)?C?N?OFF\s*(\d+)\s+(\d+)[^\r\n]*", data)):
        raise ValueError("it does not start with OFF and the counts")
    vertices, faces = int(header[1]), int(header[2])
    lines = list(filter(bytes.strip, data[header.end() :].splitlines()))
    if len(lines) < vertices + faces:
        raise EOFError(f"it has {len(lines):,} of the {vertices + faces:,} lines that its header promises")
    points, lines = _numbers(lines[:vertices], 3), lines[vertices : vertices + faces]
    if not faces:
        return points, _NO_TRIANGLES
    if len(last := lines[-1].split()) <= int(last[0]):
        raise EOFError("its last face is incomplete")
    if ((rows := _numbers(lines, 4, int))[:, 0] == 3).all():
        return points, rows[:, 1:]
    sizes = rows[:, 0]
    corners = [line.split()[1 : size + 1] for line, size in zip(lines, sizes, strict=True)]
    if not np.array_equal(list(map(len, corners)), sizes):
        raise ValueError("a face has fewer corners than it says")
    return points, _fans(np.concatenate(corners).astype(int), sizes)


def _obj(data: bytes) -> Mesh:
    whole_lines = data.rstrip(b" \t").endswith((b"\n", b"\r"))
    data = b"\n" + data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\\\n", b" ")
    data = re.sub(rb"\n[ \t]+", b"\n", data)
    lines, faces = re.findall(rb"\nv[ \t](.*)", data), re.findall(rb"\nf[ \t](.*)", data)
    if not lines:
        raise ValueError("it has no vertices")
    if not faces:
        if not whole_lines or re.search(rb"\n(mtllib|usemtl|vt)\s", data):
            raise EOFError("it ends before any face")
        return _numbers(lines, 3), _NO_TRIANGLES
    # No vertex has the index 0, so it can mark where each face ends.
    text = re.sub(rb"#.*", b"", b"\n".join([*faces, b""])).replace(b"\n", b" 0 ")
    indices = _first_indices(text)
    sizes = np.diff(np.flatnonzero(indices == 0), prepend=-1) - 1
    corners = indices[indices != 0]
    if len(sizes) != len(faces):
        raise ValueError("a face names vertex 0, and they count from 1")
    if corners.min() < 0:  # These count back from the last vertex read.
        is_vertex = np.array(re.findall(rb"\n([vf])[ \t]", data)) == b"v"
        corners = np.where(
            corners < 0, corners + np.repeat(is_vertex.cumsum()[~is_vertex], sizes) + 1, corners
        )
    # OBJ states no counts. A file that was cut ends within a line, before its last vertices are used.
    if not whole_lines and (sizes[-1] < 3 or corners.max() < len(lines) or not _ends_whole(data)):
        raise EOFError("it ends within a line, before all its vertices are used")
    return _numbers(lines, 3), _fans(corners - 1, sizes)


def _ends_whole(data: bytes) -> bool:
    """Whether the last line's corners are all written alike, as `1/2/3` or as `1`."""
    keyword, *corners = data.rpartition(b"\n")[2].split()
    return keyword != b"f" or len({(corner.count(b"/"), corner.endswith(b"/")) for corner in corners}) == 1


def _first_indices(text: bytes) -> np.ndarray:
    """Each word's first number, such as 7 for `7/2/5`, by Horner's rule on all words at once."""
    if text.translate(None, b"0123456789-/ \t"):
        raise ValueError("a face holds something other than indices")
    codes = np.frombuffer(b" " + text, np.uint8)
    blank = codes <= ord(" ")
    at = np.flatnonzero(blank[:-1] & ~blank[1:]) + 1
    negative = codes[at] == ord("-")
    at += negative
    values, going = np.zeros(len(at), int), np.ones(len(at), bool)
    for _ in range(12):
        digits = codes[at] - np.uint8(ord("0"))
        going &= digits < 10
        if not going.any():
            break
        values = np.where(going, values * 10 + digits, values)
        at += going
    return np.where(negative, -values, values)


def _ply(data: bytes) -> Mesh:
    from trimesh.exchange.ply import load_ply
    from trimesh.geometry import triangulate_quads

    header, found, body = data.partition(b"end_header")
    if not header.lower().startswith(b"ply") or not found:
        raise ValueError("it has no PLY header")
    counts = {name: int(count) for name, count in re.findall(rb"\nelement\s+(\w+)\s+(\d+)", header)}
    if b"format ascii" in header:
        lines = list(filter(bytes.strip, body.splitlines()))
        if len(lines) < (promised := sum(counts.values())):
            raise EOFError(f"it has {len(lines):,} of the {promised:,} lines that its header promises")
        data = b"\n".join([header + found, *lines, b""])
    try:
        mesh = load_ply(io.BytesIO(data), fix_texture=False, skip_materials=True)
    except ValueError as error:
        if "unexpected length" not in str(error):
            raise
        raise ValueError("it is cut off, or it mixes triangles and other polygons in binary") from error
    vertices = np.asarray(mesh.get("vertices", ()))
    triangles = triangulate_quads(mesh["faces"]) if counts.get(b"face") else _NO_TRIANGLES
    if len(vertices) < counts[b"vertex"] or len(triangles) < counts.get(b"face", 0):
        raise EOFError("it has fewer vertices or faces than its header promises")
    return vertices, triangles


def _stl(data: bytes) -> Mesh:
    from trimesh.exchange.stl import load_stl_ascii, load_stl_binary

    promised = 84 + 50 * int.from_bytes(data[80:84], "little")
    if len(data) == promised:
        solids = [load_stl_binary(io.BytesIO(data))]
    elif b"\0" in data or not data.lstrip().lower().startswith(b"solid"):
        raise ValueError(f"it is cut off or padded: it has {len(data):,} bytes, not {promised:,}")
    elif not data.rstrip().rpartition(b"\n")[2].strip().lower().startswith(b"endsolid"):
        raise EOFError("it does not end with endsolid")
    else:
        # Only names can be other than ASCII, and trimesh would guess at their encoding.
        loaded = load_stl_ascii(io.BytesIO(data.decode("ascii", "ignore").encode()))
        solids = list(loaded["geometry"].values()) if "geometry" in loaded else [loaded]
    vertices = np.concatenate([solid["vertices"] for solid in solids])
    return vertices, np.arange(len(vertices)).reshape(-1, 3)


def _glb(data: bytes) -> Mesh:
    import trimesh

    if not data.startswith(b"glTF"):
        raise ValueError("it does not start with glTF")
    if len(data) < (promised := int.from_bytes(data[8:12], "little")):
        raise EOFError(f"it has {len(data):,} of {promised:,} bytes")
    if b"KHR_draco_mesh_compression" in data or b"EXT_meshopt_compression" in data:
        raise ValueError("its geometry is compressed, which is not read")
    scene = trimesh.load(io.BytesIO(data), "glb", force="scene", process=False, skip_materials=True)
    parts = scene.dump()  # type: ignore[attr-defined]
    if meshes := [part for part in parts if isinstance(part, trimesh.Trimesh)]:
        return trimesh.util.append_faces([mesh.vertices for mesh in meshes], [mesh.faces for mesh in meshes])
    return np.concatenate([part.vertices for part in parts]), _NO_TRIANGLES

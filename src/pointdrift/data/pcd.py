"""The Point Cloud Library's PCD format, in its three encodings."""

import re
import struct

import numpy as np

from pointdrift.errors import InputError


def parse_pcd(where: str, data: bytes) -> np.ndarray:
    """The (n, 3) points in the bytes of the file `where`."""
    try:
        return _points(data)
    except EOFError as error:
        raise InputError(f"{where}: is cut off: {error}. Copy or export it again.") from error
    except (ValueError, LookupError, TypeError, struct.error) as error:
        raise InputError(f"{where}: is damaged, or no PCD file ({error}). Export it again.") from error


def _points(data: bytes) -> np.ndarray:
    if not (end := re.search(rb"^DATA[ \t]+(\w+)[ \t]*\r?\n", data, re.MULTILINE)):
        raise ValueError("its header has no DATA line")
    lines = data[: end.start()].decode("utf-8-sig", "replace").lower().splitlines()
    header = {words[0]: words[1:] for words in map(str.split, lines) if words}
    fields, body, encoding = header["fields"], data[end.end() :], end[1].lower()
    points = (
        int(header["points"][0]) if "points" in header else int(header["width"][0]) * int(header["height"][0])
    )
    counts = [int(count) for count in header.get("count", "1" * len(fields))]
    axes = [fields.index(axis) for axis in "xyz"]
    if not points:
        return np.empty((0, 3))
    if encoding == b"ascii":
        rows = list(filter(bytes.strip, body.splitlines()))
        if len(rows) < points:
            raise EOFError(f"it has {len(rows):,} of {points:,} points")
        return np.loadtxt(rows, usecols=[sum(counts[:axis]) for axis in axes], ndmin=2, encoding="latin-1")
    types = [np.dtype(f"<{kind}{size}") for kind, size in zip(header["type"], header["size"], strict=True)]
    starts = np.cumsum([0, *(dtype.itemsize * count for dtype, count in zip(types, counts, strict=True))])
    if encoding == b"binary_compressed":  # Field after field, where `binary` is point after point.
        body = _inflate(body, points * starts[-1])
        return np.stack([np.frombuffer(body, types[axis], points, points * starts[axis]) for axis in axes], 1)
    if len(body) < points * starts[-1]:
        raise EOFError(f"it has {len(body) // starts[-1]:,} of {points:,} points")
    return np.stack([np.ndarray(points, types[axis], body, starts[axis], (starts[-1],)) for axis in axes], 1)


def _inflate(body: bytes, expected: int) -> bytes:
    """Undo LZF, whose control bytes each announce literal bytes or a copy of earlier output."""
    packed, _ = struct.unpack_from("<II", body)
    if len(body) < 8 + packed:
        raise EOFError(f"it has {len(body) - 8:,} of {packed:,} compressed bytes")
    out, at = bytearray(), 8
    while at < 8 + packed and len(out) <= expected:
        control = body[at]
        if control < 32:
            out += body[at + 1 : at + control + 2]
            at += control + 2
            continue
        length = (control >> 5) + 2
        if length == 9:
            at += 1
            length += body[at]
        back = ((control & 31) << 8) + body[at + 1] + 1
        start = len(out) - back
        out += (out[start : start + length] * (length // back + 1))[:length]
        at += 2
    if len(out) != expected:
        raise ValueError("its compressed points do not have the stated size")
    return bytes(out)

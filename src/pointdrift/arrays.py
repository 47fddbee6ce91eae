"""Named arrays in one .npz file, with a format version and notes on what made them."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from pointdrift.files import StrPath, atomic, require_version

FORMAT_VERSION = 1


def write_arrays(path: StrPath, arrays: Mapping[str, Any], notes: Mapping[str, Any]) -> None:
    header = json.dumps({"format_version": FORMAT_VERSION, "notes": dict(notes)})
    with atomic(path) as scratch, scratch.open("wb") as file:  # Given a name, NumPy adds .npz to x.NPZ.
        np.savez(file, pointdrift=header, **arrays)


def read_arrays(path: StrPath) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    with np.load(path) as file:
        arrays = dict(file)
    header = json.loads(str(arrays.pop("pointdrift")))
    require_version(path, header["format_version"], FORMAT_VERSION)
    return arrays, header["notes"]

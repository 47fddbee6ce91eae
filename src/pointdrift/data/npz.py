"""Named arrays in one .npz file, with a format version and notes on what made them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pointdrift.files import StrPath, atomic, read_versioned, versioned

FORMAT_VERSION = 1


def write_arrays(path: StrPath, arrays: Mapping[str, Any], metadata: Mapping[str, Any]) -> None:
    header = versioned(FORMAT_VERSION, {"notes": dict(metadata)})
    with atomic(path) as scratch, scratch.open("wb") as file:  # Given a name, NumPy adds .npz to x.NPZ.
        np.savez(file, pointdrift=header, **arrays)


def read_arrays(path: StrPath) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    with np.load(path) as file:
        arrays = dict(file)
    return arrays, read_versioned(path, str(arrays.pop("pointdrift")), FORMAT_VERSION)[1]["notes"]

"""Turning clouds so that another axis is up."""

import numpy as np

#: Rotations that take each axis to +Y. With Z up, a front that faces +Y comes to face -Z, as in ShapeNet.
_TO_Y_UP = {
    "x": np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]], np.int8),
    "y": np.eye(3, dtype=np.int8),
    "z": np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]], np.int8),
}


def turn_up(clouds: np.ndarray, source_up: str, target_up: str) -> np.ndarray:
    """Rotate (..., 3) points, never mirroring them, so that the axis `source_up` becomes `target_up`."""
    rotation = _TO_Y_UP[target_up].T @ _TO_Y_UP[source_up]
    return np.asarray(clouds)[..., np.abs(rotation).argmax(axis=1)] * rotation.sum(axis=1, dtype=np.int8)

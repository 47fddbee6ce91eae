"""The one check of what is a cloud, for files and Python alike."""

from typing import Any

import numpy as np

from pointdrift.data.dropped import note_dropped, noting_dropped
from pointdrift.data.limits import MOST_ARRAY_GIB, MOST_CHANNELS, MOST_EXTENT
from pointdrift.errors import InputError


def as_array(value: Any, what: object) -> np.ndarray:
    """An array, tensor, HDF5 dataset or list as float32 or float64. `what` starts each message."""
    if (size := getattr(value, "nbytes", 0) / 2**30) > MOST_ARRAY_GIB:
        raise InputError(f"{what} takes {size:,.0f} GiB, and the limit is {MOST_ARRAY_GIB}. Split it.")
    try:
        array = np.asarray(from_torch(value) if hasattr(value, "detach") else value)
        if array.dtype.kind not in "fiu":
            raise TypeError(f"it holds {array.dtype}, not real numbers")
    except (TypeError, ValueError, RuntimeError, OSError) as error:
        raise InputError(f"{what} is not an array of points ({error}). Give one row per point.") from error
    return array.astype("f4" if array.dtype.kind == "f" and array.itemsize <= 4 else "f8", copy=False)


def from_torch(tensor: Any) -> np.ndarray:
    narrow = tensor.is_floating_point() and tensor.element_size() < 4  # NumPy has no bfloat16.
    return (tensor.float() if narrow else tensor).numpy(force=True)


def is_cloud_shape(rows: int, columns: int) -> bool:
    """Whether a matrix's shape says along which axis the points lie."""
    return columns in (2, 3) or 2 <= min(rows, columns) <= MOST_CHANNELS < max(rows, columns)


def as_cloud(value: Any, what: object) -> np.ndarray:
    """One contiguous (points, 2|3) array. Channels may come first, and those after the third are dropped."""
    if not (array := as_array(value, what)).size:
        raise InputError(f"{what} has no points. Remove it.")
    if array.ndim != 2 or not is_cloud_shape(*array.shape):
        remedy = "Give one row per point, with coordinates only. Swap its axes if need be."
        raise InputError(f"{what} has dimensions {array.shape}, not (points, 3) or (points, 2). {remedy}")
    array = array.T if array.shape[1] > MOST_CHANNELS else array
    note_dropped(["the values after z, such as colours or normals"] if array.shape[1] > 3 else [])
    cloud = np.ascontiguousarray(array[:, :3])
    if not -MOST_EXTENT < float(cloud.min()) <= float(cloud.max()) < MOST_EXTENT:
        row = (np.abs(cloud, dtype=float) < MOST_EXTENT).all(axis=1).argmin()
        fault = f"a coordinate beyond {MOST_EXTENT:g}" if np.isfinite(cloud[row]).all() else "NaN or infinity"
        raise InputError(f"{what} has {fault} in point {row}. Remove or repair it.")
    return cloud


def as_clouds(clouds: Any, where: object) -> list[np.ndarray]:
    """A set of clouds, from a (shapes, points, 2|3) array or tensor, or a list of clouds or of batches."""
    stacked = hasattr(clouds, "shape") and getattr(clouds, "dtype", None) != np.dtype(object)
    if isinstance(clouds, str) or not hasattr(clouds, "__iter__") or (stacked and len(clouds.shape) != 3):
        given = f"an array of shape {tuple(clouds.shape)}" if stacked else f"a {type(clouds).__name__}"
        raise InputError(f"{where}: {given} is not a set of clouds. Give a stack or a list of clouds.")
    if not (rows := [row for item in clouds for row in (item if getattr(item, "ndim", 0) == 3 else [item])]):
        raise InputError(f"{where}: there are no shapes. Give at least one.")
    with noting_dropped(where):
        return [as_cloud(cloud, f"{where}: shape {row}") for row, cloud in enumerate(rows)]

"""Whatever users pass as clouds, checked and as NumPy arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pointdrift.errors import InputError

Clouds = Sequence[np.ndarray]

#: Beyond this, float64 cannot sum squared distances.
_LARGEST = 1e100


def as_cloud(cloud: Any, name: str) -> np.ndarray:
    """One (points, 2|3) float32 or float64 array, a view where possible."""
    try:
        array = _as_array(cloud)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name} is not an array of points ({error}). Give one row a point.") from error
    if array.size == 0:
        raise InputError(f"{name} has no points. Remove it.")
    if array.ndim != 2 or array.shape[1] not in (2, 3):
        turned = array.ndim == 2 and len(array) in (2, 3)
        remedy = "Swap its two axes." if turned else "Give one row a point, with coordinates only."
        raise InputError(f"{name} has dimensions {array.shape}, not (points, 3) or (points, 2). {remedy}")
    if not (largest := float(np.abs(array).max())) < _LARGEST:
        fault = f"a coordinate beyond {_LARGEST:g}" if np.isfinite(largest) else "NaN or infinity"
        raise InputError(f"{name} holds {fault}. Remove or repair it.")
    return array


def as_clouds(clouds: Any, name: str) -> Clouds:
    """A set of clouds, from a (shapes, points, 2|3) array or tensor, or from a sequence of clouds."""
    stacked = hasattr(clouds, "shape") and getattr(clouds, "dtype", None) != np.dtype(object)
    if stacked and len(clouds.shape) != 3:
        raise InputError(
            f"{name}: dimensions {tuple(clouds.shape)} are not (shapes, points, 3) or (shapes, points, 2). "
            "Give a stack or a list of clouds."
        )
    if isinstance(clouds, str) or not hasattr(clouds, "__iter__"):
        raise InputError(f"{name}: a {type(clouds).__name__} is not a set of clouds. Give a stack or a list.")
    checked = [as_cloud(cloud, f"{name}: shape {index}") for index, cloud in enumerate(clouds)]
    if not checked:
        raise InputError(f"{name}: there are no shapes. Give at least one.")
    return checked


def as_sets(**sets: Any) -> list[Clouds]:
    """Several named sets of clouds, all in the same dimension."""
    checked = {name: as_clouds(clouds, name) for name, clouds in sets.items()}
    first = next(iter(checked))
    dimension = checked[first][0].shape[1]
    for name, clouds in checked.items():
        for index, cloud in enumerate(clouds):
            if cloud.shape[1] != dimension:
                raise InputError(
                    f"{name}: shape {index} is {cloud.shape[1]}D, but shape 0 of {first} is {dimension}D. "
                    "Give all in the same dimension."
                )
    return list(checked.values())


def matched(clouds: Clouds | np.ndarray, like: Clouds | np.ndarray) -> Clouds:
    """A seeded draw of no more shapes and points than `like` has, since scores depend on both."""
    random, points = np.random.default_rng(0), max(map(len, like))
    drawn = [clouds[index] for index in np.sort(random.permutation(len(clouds))[: len(like)])]
    return [random.permutation(cloud)[:points] if len(cloud) > points else cloud for cloud in drawn]


def _as_array(cloud: Any) -> np.ndarray:
    if hasattr(cloud, "detach"):  # A torch tensor; NumPy has no bfloat16.
        cloud = cloud.detach().cpu()
        cloud = cloud.float() if cloud.is_floating_point() and cloud.element_size() < 4 else cloud
    array = np.asarray(cloud)
    if array.dtype.kind not in "fiu":
        raise TypeError(f"it holds {array.dtype}, not real numbers")
    return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)

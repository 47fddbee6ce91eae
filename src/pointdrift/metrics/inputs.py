"""Whatever users pass as clouds, checked and as NumPy arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pointdrift.data.validation import as_clouds
from pointdrift.errors import InputError

Clouds = Sequence[np.ndarray]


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

"""Whatever users pass as clouds, checked and as NumPy arrays."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from pointdrift.data.validation import as_clouds
from pointdrift.errors import InputError

Clouds = Sequence[np.ndarray]


class Mapped(Sequence[np.ndarray]):
    """`function` of each cloud, made when it is asked for, so that a large set is never copied whole."""

    def __init__(self, function: Callable[[Any], np.ndarray], items: Sequence[Any]) -> None:
        self._function, self._items = function, items

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: Any) -> Any:
        items = self._items[index]
        return Mapped(self._function, items) if isinstance(index, slice) else self._function(items)


def chosen(clouds: Clouds, rows: Iterable[int]) -> Clouds:
    return Mapped(clouds.__getitem__, list(rows))


def joined(first: Clouds, second: Clouds) -> Clouds:
    return Mapped(lambda row: first[row] if row < 0 else second[row], range(-len(first), len(second)))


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
    return [
        cloud[random.permutation(len(cloud))[:points]] if len(cloud) > points else cloud for cloud in drawn
    ]

"""Which points of each shape are used."""

from pathlib import Path

import numpy as np

from pointdrift.data.readers.clouds import CloudSet
from pointdrift.errors import InputError

#: PointFlow trains on the first 10,000 points of a shape of ShapeNetCore.v2.PC15k, and scores on the rest.
PC15K_POINTS, PC15K_TRAINING_POINTS = 15_000, 10_000
#: Who published scores against a PC15k shape's points from which one on.
_CONVENTIONS = {"pointflow": ("PointFlow", PC15K_TRAINING_POINTS), "lion": ("LION", 0)}


def is_pc15k(where: str, points: int) -> bool:
    return points == PC15K_POINTS and "pc15k" in where.lower()


def drawn(shapes: CloudSet, points: int, seed: int) -> list[np.ndarray]:
    """So many points of each shape, at random, since a file may list its points in any order."""
    if points < 1:
        raise InputError(f"points is {points}. Give a number from 1 up.")
    random, kept = np.random.default_rng(seed), []
    for name, cloud in zip(shapes.names, shapes.clouds, strict=True):
        if len(cloud) < points:
            raise InputError(
                f"{shapes.where}: shape {name} has {len(cloud):,} points, not {points:,}. Lower --points."
            )
        kept.append(cloud if len(cloud) == points else cloud[random.choice(len(cloud), points, False)])
    return kept


def reference_points(
    shapes: CloudSet, points: int, convention: str | None, usual: str
) -> tuple[list[np.ndarray], str]:
    """So many points of each reference, and a sentence on which. PC15k's follow the `usual` convention."""
    whole = all(len(cloud) == PC15K_POINTS for cloud in shapes.clouds)
    if convention is None and whole:
        if not is_pc15k(str(Path(shapes.where).absolute()), PC15K_POINTS):
            raise InputError(
                f"{shapes.where}: every shape has 15,000 points, as in PC15k. Add --convention pointflow or "
                "--convention lion if it is PC15k, and otherwise --convention random."
            )
        convention = usual
    if convention in (None, "random"):
        return drawn(shapes, points, seed=0), f"Each shape has {points:,} points, drawn at random."
    if convention not in _CONVENTIONS:
        raise InputError(f"There is no convention {convention!r}. Choose from pointflow, lion, random.")
    author, first = _CONVENTIONS[convention]
    if not whole or not 0 < points <= PC15K_POINTS - first:
        raise InputError(
            f"{shapes.where}: {author}'s convention takes 1 to {PC15K_POINTS - first:,} points from shapes "
            "of 15,000, as in PC15k. Change --points, or leave out --convention."
        )
    said = f"The references are points {first:,} to {first + points - 1:,} of each shape, as in {author}."
    return [cloud[first : first + points] for cloud in shapes.clouds], said

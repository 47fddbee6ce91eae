"""Checks of the arguments that several functions take."""

from numbers import Integral
from typing import Any

from pointdrift.errors import InputError

#: In all the shapes of one call: 2.4 GB of float32.
MOST_POINTS = 200_000_000


def require_count(name: str, value: Any, least: int = 1, most: int = 10**9) -> None:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} is {value!r}. Give a whole number from {least:,} to {most:,}.")


def require_choice(name: str, value: Any, choices: Any) -> None:
    if value not in choices:
        raise InputError(f"{name} is {value!r}. Choose from {', '.join(choices)}.")


def require_draw(shapes: int, points: int, seed: int) -> None:
    require_count("shapes", shapes)
    require_count("points", points, most=1_000_000)
    require_count("seed", seed, 0, 2**63)
    if shapes * points > MOST_POINTS:
        raise InputError(
            f"{shapes * points:,} points are over the limit of {MOST_POINTS:,}. Draw fewer at once."
        )

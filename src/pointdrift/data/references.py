"""The held-out shapes that a category's samples and reconstructions are measured against."""

from typing import Any, Literal

import numpy as np

from pointdrift.data.limits import LEAST_HELD_OUT_SHAPES
from pointdrift.data.prepared import Category
from pointdrift.errors import InputError
from pointdrift.files import StrPath
from pointdrift.parquet import read_parquet

Count = int | Literal["auto", "all"]
#: With as many samples, this makes the most shapes that a score takes.
MOST_REFERENCES = 10_000


def choose_references(
    category: Category, size: str, reference: str, points: Count, shapes: Count, share: int = 1
) -> tuple[np.ndarray, dict[str, Any]]:
    """A seeded draw of one split, in the split's order, and notes that say what it is.

    A limit on the number of shapes is divided among `share` categories.
    """
    split = category.reference(reference)
    stack = category.splits[split]
    if not isinstance(points, int):
        points = min(1024 if size == "small" else 2048, stack.shape[1])
    if points > stack.shape[1]:
        raise InputError(
            f"{category.source}: {category.name}'s {split} shapes have {stack.shape[1]:,} points, "
            f"not {points:,}. Lower diffpcg.scoring.points."
        )
    if shapes == "auto":
        shapes = 100 if size == "small" else MOST_REFERENCES
    shapes = -(-shapes // share) if isinstance(shapes, int) else len(stack)
    rows = np.sort(np.random.default_rng(0).permutation(len(stack))[:shapes]).tolist()
    if share == 1 and not LEAST_HELD_OUT_SHAPES <= len(rows) <= MOST_REFERENCES:
        remedy = "Lower diffpcg.scoring.shapes" if len(rows) > 1 else "Change diffpcg.scoring.reference"
        raise InputError(
            f"{category.source}: {category.name}'s {split} split gives {len(rows):,} reference(s), "
            f"and a score takes {LEAST_HELD_OUT_SHAPES} to {MOST_REFERENCES:,}. {remedy}."
        )
    metadata = {"category": category.name, "source": category.source, "up": category.up, "split": split}
    return stack[rows, :points], {**metadata, "rows": rows, "findings": category.findings}


def read_stack(path: StrPath) -> tuple[np.ndarray, dict[str, Any]]:
    """Clouds of one size that the workflow wrote to Parquet, (S, N, 3), and their notes."""
    frame, metadata = read_parquet(path)
    return frame[["x", "y", "z"]].to_numpy().reshape(frame["shape"].nunique(), -1, 3), metadata

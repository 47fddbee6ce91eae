"""One row of Tables 1 and 2: a set of shapes against a category's references."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pointdrift.errors import InputError
from pointdrift.files import StrPath
from pointdrift.metrics.copying import copy_test
from pointdrift.metrics.evaluation import evaluate
from pointdrift.metrics.protocols import protocol_named
from pointdrift.metrics.scores import SCALES


def require_comparable(path: StrPath, clouds: Sequence[np.ndarray], references: np.ndarray) -> None:
    points = references.shape[1]
    if any(len(cloud) < points or cloud.shape[1] != 3 for cloud in clouds):
        raise InputError(
            f"{path}: to be scored alike, every shape needs at least {points:,} points, in 3D. "
            "Give denser samples, or lower diffpcg.scoring.points."
        )


def score_row(
    samples: Sequence[np.ndarray], references: np.ndarray, train: np.ndarray, protocol: str, **options: Any
) -> dict[str, Any]:
    """Flat, unscaled scores. `options` go to `evaluate`."""
    normalise = protocol_named(protocol).normalise
    copies = copy_test(
        normalise(samples), normalise(list(train)), normalise(list(references)), options.get("threads")
    )
    scores = evaluate(samples, references, SCALES, protocol=protocol, **options)
    row = scores.as_row() | {"points": references.shape[1], "jsd": scores.jsd}
    row |= {name: value for name, value in copies.items() if name != "copying"}
    # NaN keeps a column's type the same in every file.
    return {name: np.nan if value is None else value for name, value in row.items()}

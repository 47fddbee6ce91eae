"""How far samples are copies of training shapes."""

from typing import Any

import numpy as np

from pointdrift.errors import InputError
from pointdrift.metrics.checkpoint import Checkpoint
from pointdrift.metrics.inputs import as_sets
from pointdrift.metrics.neighbours import nearest

#: The neighbour that stands for "similar, but another shape".
RANK = 10
#: A copy measure below this is reported as copying.
COPYING_BELOW = 0.8


def copy_measure(
    samples: Any, train: Any, unseen: Any, threads: int | None = None, *, checkpoint: Checkpoint | None = None
) -> float:
    """About 1 for new shapes, and near 0 for copies of the training set.

    A shape's ratio is its CD to the nearest training shape over that to the tenth nearest (the farthest,
    if there are fewer). The measure is the samples' median ratio over that of `unseen` real shapes.
    The plain distance would not do: smooth, average samples are near to every training shape.
    """
    samples, train, unseen = as_sets(samples=samples, train=train, unseen=unseen)
    if len(train) < 2:
        raise InputError("train: the copy measure needs at least two training shapes. Give more.")
    rank = min(RANK, len(train))
    _, distances = nearest([*samples, *unseen], train, "cd", rank, threads, checkpoint=checkpoint)
    first, last = distances[:, 0], distances[:, -1]
    ratios = np.divide(first, last, out=np.zeros(len(first)), where=last > 0)
    of_samples, of_unseen = np.split(ratios, [len(samples)])
    if not of_unseen.any():
        raise InputError(
            "Every reference shape is also a training shape, so copying cannot be judged. "
            "Give references that were held out of training."
        )
    # A shape that is in the training set is not unseen.
    return float(np.median(of_samples) / np.median(of_unseen[of_unseen > 0]))

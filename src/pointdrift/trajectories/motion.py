"""How far and which way points move (InJecteD eqs. 7, 8 and 13), in any dimension.

`positions` is (steps + 1, points, dimensions). `means` has the same shape, and holds each state before its
step added noise. Results that have a row a step describe the move that leaves that step.
"""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]


def lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...d,...d->...", vectors, vectors))


def split_moves(positions: Array, means: Array) -> tuple[Array, Array]:
    """Each move as the model's drift, μ - x, and the noise that the sampler injects."""
    return means[1:] - positions[:-1], positions[1:] - means[1:]


def alignment(vectors: Array, positions: Array) -> Array:
    """Eq. 13: the mean cosine between `vectors` (steps, points, dimensions) and the way to the final point.

    A vector of length zero counts as a cosine of zero.
    """
    remaining = positions[-1] - positions[:-1]
    products, norms = np.einsum("...d,...d->...", vectors, remaining), lengths(vectors) * lengths(remaining)
    return np.divide(products, norms, out=np.zeros_like(norms), where=norms > 0).mean(axis=1)


def straightness(positions: Array) -> Array:
    """Each point's distance from start to end over the length of its path: 1 on a line, or at rest."""
    path = lengths(np.diff(positions, axis=0)).sum(axis=0)
    return np.divide(lengths(positions[-1] - positions[0]), path, out=np.ones_like(path), where=path > 0)

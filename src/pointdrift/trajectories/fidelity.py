"""How close generated points are to the data, and whether they copy it, in any dimension."""

import numpy as np
import ot
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance

from pointdrift.metrics.pairs import chamfer
from pointdrift.trajectories.motion import Array
from pointdrift.trajectories.phases import nearest_distances

#: Work that grows with the product of two sets' sizes sees at most this many points of each.
MOST_POINTS = 2000
#: Baselines are means of this many draws, so that they add little spread to a comparison.
DRAWS = 10


def thinned(points: Array) -> Array:
    """At most `MOST_POINTS` of them, the same ones every time."""
    if len(points) <= MOST_POINTS:
        return points
    return points[np.random.default_rng(0).choice(len(points), MOST_POINTS, replace=False)]


def w1_marginal(a: Array, b: Array) -> float:
    """InJecteD eq. 9: the 1D Wasserstein distance on each axis, averaged. It cannot see how axes pair up."""
    return float(np.mean([wasserstein_distance(u, v) for u, v in zip(a.T, b.T, strict=True)]))


def w2(a: Array, b: Array) -> float:
    """The exact 2-Wasserstein distance between two sets of any sizes."""
    return float(np.sqrt(ot.emd2([], [], cdist(a, b, "sqeuclidean"), numItermax=10**8)))


def fidelity(samples: Array, train: Array, held_out: Array | None = None) -> dict[str, float]:
    """Distances from `samples` to the training points, and scores on points that training never saw.

    A gap is the mean distance from a data point to the nearest sample. `memorisation` is
    1 - train_gap / held_out_gap: about 0 for samples of the true distribution, and 1 for copies.
    """
    samples, train = (thinned(points).astype(np.float64) for points in (samples, train))
    scores = {"w1_marginal": w1_marginal(samples, train), "w2": w2(samples, train)}
    if samples.shape[1] in (2, 3):
        scores["chamfer"] = chamfer(samples, train)
    train_gap = float(nearest_distances(train, samples).mean())
    if held_out is None:
        return scores | {"train_gap": train_gap}
    held_out = thinned(held_out).astype(np.float64)
    held_out_gap = float(nearest_distances(held_out, samples).mean())
    return scores | {
        "w2_held_out": w2(samples, held_out),
        "train_gap": train_gap,
        "held_out_gap": held_out_gap,
        "memorisation": 1 - train_gap / held_out_gap if held_out_gap else np.nan,
    }


def baselines(train: Array, held_out: Array | None, samples: int) -> dict[str, float]:
    """What a perfect sampler of the training points gets, and marginal W1 once the shape is destroyed."""
    random = np.random.default_rng(1)
    draws = [random.choice(train, min(samples, MOST_POINTS)) for _ in range(DRAWS)]
    perfect = pd.DataFrame([fidelity(draw, train, held_out) for draw in draws]).mean()
    shuffled = np.mean([w1_marginal(random.permuted(draw, axis=0), thinned(train)) for draw in draws])
    return {**perfect.add_suffix("_resampled"), "w1_marginal_shuffled": float(shuffled)}

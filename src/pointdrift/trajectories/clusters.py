"""K-means on whole trajectories (InJecteD §3.2). `positions` is (steps + 1, points, dimensions)."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from pointdrift.trajectories.motion import Array

CLUSTERS = 5
CHOICES = range(2, 7)
_MOST_STEPS, _MOST_POINTS = 64, 1024


def cluster(positions: Array) -> NDArray[np.int32]:
    """Each trajectory's cluster. There are fewer than five only if there are fewer distinct trajectories."""
    rows = _rows(positions)
    fitted = _some(rows)
    return _kmeans(fitted, min(CLUSTERS, _distinct(fitted))).predict(rows)


def choice_of_k(positions: Array) -> pd.DataFrame:
    """For each `k`, the share of the trajectories' variance left `unexplained`, and the `silhouette`."""
    rows = _some(_rows(positions))
    total, distinct = len(rows) * rows.var(axis=0).sum(), _distinct(rows)
    fits = {k: _kmeans(rows, k) for k in CHOICES if k < distinct}
    table = [(k, fit.inertia_ / total, silhouette_score(rows, fit.labels_)) for k, fit in fits.items()]
    return pd.DataFrame(table, columns=["k", "unexplained", "silhouette"])


def _rows(positions: Array) -> Array:
    """A row a trajectory. Steps are thinned from the end, so that the final state always counts."""
    kept = positions[:: -len(positions) // _MOST_STEPS]
    return kept.transpose(1, 0, 2).reshape(positions.shape[1], -1)


def _some(rows: Array) -> Array:
    return rows[np.random.default_rng(0).permutation(len(rows))[:_MOST_POINTS]]


def _distinct(rows: Array) -> int:
    return len({row.tobytes() for row in rows})


def _kmeans(rows: Array, k: int) -> KMeans:
    return KMeans(k, n_init=3, random_state=0).fit(rows)

"""Distances between clouds that belong together: a batch in training, or shapes and their reconstructions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pointdrift.data.validation import as_cloud
from pointdrift.errors import InputError
from pointdrift.metrics.distances import Chamfer, distance_named
from pointdrift.metrics.inputs import Clouds, as_sets
from pointdrift.metrics.matching import Matching, chamfer_matching, emd_matching
from pointdrift.metrics.neighbours import TOLERANCE, require_tolerance
from pointdrift.metrics.workers import Workers
from pointdrift.runtime.progress import progress

#: The distance within which a point counts for the F-score, in the data's units, as in PoinTr.
F_SCORE_DISTANCE = 0.01
#: A pair with fewer points is matched in the caller's thread. A worker keeps longer work open to Ctrl-C.
_BRIEF = 20_000


def as_pairs(**sets: Any) -> list[tuple[np.ndarray, np.ndarray]]:
    """Two named sets, cloud by cloud."""
    first, second = as_sets(**sets)
    if len(first) != len(second):
        counts = " and ".join(
            f"{name} has {len(clouds):,}" for name, clouds in zip(sets, (first, second), strict=True)
        )
        raise InputError(f"Clouds are paired by their order, but {counts}. Give as many of each.")
    return list(zip(first, second, strict=True))


def chamfer(a: Any, b: Any, *, tolerance: float = TOLERANCE) -> float:
    """`pointdrift.chamfer` for two clouds in memory."""
    return pair_distance(a, b, "cd", tolerance)


def emd(a: Any, b: Any, *, tolerance: float = TOLERANCE) -> float:
    """`pointdrift.emd` for two clouds in memory."""
    return pair_distance(a, b, "emd", tolerance)


def pair_distance(a: Any, b: Any, distance: str, tolerance: float) -> float:
    a, b = as_cloud(a, "The first cloud"), as_cloud(b, "The second cloud")
    if a.shape[1] != b.shape[1]:
        raise InputError("One cloud is 2D and the other 3D. Give both in the same dimension.")
    if len(a) + len(b) < _BRIEF:
        return _match((a, b), distance, tolerance).distance
    return pair_distances([(a, b)], distance, tolerance, threads=1).item()


def pair_distances(
    pairs: Sequence[Clouds], distance: str, tolerance: float, threads: int | None = None
) -> np.ndarray:
    with Workers(threads) as workers:
        values = workers.map(lambda pair: _match(pair, distance, tolerance).distance, pairs)
        return np.array(list(progress(values, what=distance.upper(), total=len(pairs))))


def _match(pair: Clouds, distance: str, tolerance: float) -> Matching:
    require_tolerance(tolerance)
    match = chamfer_matching if distance_named(distance, pair) is Chamfer else emd_matching
    return match(pair[0], pair[1], tolerance)


def differentiable(first: Any, second: Any, distance: str, tolerance: float) -> Any:
    """The same as a tensor. The matching is found on the CPU, and held fixed for the gradient."""
    import torch

    pairs = as_pairs(a=first, b=second)
    if any(np.shape(cloud)[-1] not in (2, 3) for clouds in (first, second) for cloud in clouds):
        raise InputError("For a gradient, give each cloud as (points, 3) or (points, 2), with nothing else.")
    with Workers(torch.get_num_threads()) as workers:
        matchings = list(workers.map(lambda pair: _match(pair, distance, tolerance), pairs))
    like = next(
        cloud for clouds in (first, second) for cloud in clouds if getattr(cloud, "requires_grad", False)
    )
    # Half precision would lose small distances, and their sum.
    options = {"device": like.device, "dtype": torch.promote_types(like.dtype, torch.float32)}
    values = []
    for a, b, (rows, columns, mass, _) in zip(first, second, matchings, strict=True):
        moves = torch.as_tensor(a, **options)[rows] - torch.as_tensor(b, **options)[columns]
        lengths = moves.square().sum(-1) if distance == "cd" else torch.linalg.vector_norm(moves, dim=-1)
        values.append((torch.as_tensor(mass, **options) * lengths).sum())
    return torch.stack(values)


def surface_errors(a: np.ndarray, b: np.ndarray, threshold: float) -> dict[str, float]:
    """The measures that need only each point's distance to the other cloud."""
    there, back = np.split(np.sqrt(chamfer_matching(a, b).costs), [len(a)])
    precision, recall = np.mean(there < threshold), np.mean(back < threshold)
    return {
        "cd_l1": (there.mean() + back.mean()) / 2,
        "f_score": 2 * precision * recall / (precision + recall or 1),
        "hausdorff": max(there.max(), back.max()),
    }

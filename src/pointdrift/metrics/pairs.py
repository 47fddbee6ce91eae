"""Distances between clouds that belong together: a batch in training, or shapes and their reconstructions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pointdrift.errors import InputError
from pointdrift.metrics.distances import distance_named
from pointdrift.metrics.inputs import Clouds, as_sets
from pointdrift.metrics.matching import Matching, chamfer_matching, nearest_points, transport_plan
from pointdrift.metrics.neighbours import nearest, require_tolerance
from pointdrift.metrics.workers import Workers
from pointdrift.runtime.progress import progress

#: The distance within which a point counts for the F-score, in the data's units, as in PoinTr.
F_SCORE_DISTANCE = 0.01


def as_pairs(**sets: Any) -> list[tuple[np.ndarray, np.ndarray]]:
    """Two named sets, cloud by cloud."""
    first, second = as_sets(**sets)
    if len(first) != len(second):
        counts = " and ".join(
            f"{name} has {len(clouds):,}" for name, clouds in zip(sets, (first, second), strict=True)
        )
        raise InputError(f"Clouds are paired by their order, but {counts}. Give as many of each.")
    return list(zip(first, second, strict=True))


def pair_distances(
    pairs: Sequence[Clouds], distance: str, tolerance: float, threads: int | None = None
) -> np.ndarray:
    def measure(pair: Clouds) -> float:
        return nearest(pair[:1], pair[1:], distance, threads=1, tolerance=tolerance)[1].item()

    with Workers(threads) as workers:
        return np.array(list(progress(workers.map(measure, pairs), what=distance.upper(), total=len(pairs))))


def differentiable(first: Any, second: Any, distance: str, tolerance: float) -> Any:
    """The same as a tensor. The matching is found on the CPU, and held fixed for the gradient."""
    import torch

    require_tolerance(tolerance)
    pairs = as_pairs(a=first, b=second)
    if any(np.shape(cloud)[-1] not in (2, 3) for clouds in (first, second) for cloud in clouds):
        raise InputError("For a gradient, give each cloud as (points, 3) or (points, 2), with nothing else.")

    def match(pair: Clouds) -> Matching:
        distance_named(distance, pair)
        return chamfer_matching(*pair) if distance == "cd" else transport_plan(pair[0], pair[1], tolerance)

    with Workers(torch.get_num_threads()) as workers:
        matchings = list(workers.map(match, pairs))
    like = next(
        cloud for clouds in (first, second) for cloud in clouds if getattr(cloud, "requires_grad", False)
    )
    # Half precision would lose small distances, and their sum.
    options = {"device": like.device, "dtype": torch.promote_types(like.dtype, torch.float32)}
    values = []
    for a, b, (rows, columns, mass) in zip(first, second, matchings, strict=True):
        moves = torch.as_tensor(a, **options)[rows] - torch.as_tensor(b, **options)[columns]
        lengths = moves.square().sum(-1) if distance == "cd" else torch.linalg.vector_norm(moves, dim=-1)
        values.append((torch.as_tensor(mass, **options) * lengths).sum())
    return torch.stack(values)


def surface_errors(a: np.ndarray, b: np.ndarray, threshold: float) -> dict[str, float]:
    """The measures that need only each point's distance to the other cloud."""
    there, back = nearest_points(a, b)[0], nearest_points(b, a)[0]
    precision, recall = np.mean(there < threshold), np.mean(back < threshold)
    return {
        "cd_l1": (there.mean() + back.mean()) / 2,
        "f_score": 2 * precision * recall / (precision + recall or 1),
        "hausdorff": max(there.max(), back.max()),
    }

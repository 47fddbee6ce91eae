"""The functions that score clouds. docs/scoring.md has the definitions."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from pointdrift.data.readers.clouds import CloudSet
from pointdrift.data.readers.cloudsets import as_cloud_set, is_path, read_samples
from pointdrift.data.subsets import drawn, reference_points
from pointdrift.data.validation import as_clouds
from pointdrift.errors import InputError
from pointdrift.files import StrPath
from pointdrift.metrics import evaluation
from pointdrift.metrics.neighbours import TOLERANCE
from pointdrift.metrics.pairs import (
    F_SCORE_DISTANCE,
    as_pairs,
    differentiable,
    pair_distance,
    pair_distances,
    surface_errors,
)
from pointdrift.metrics.protocols import protocol_named
from pointdrift.metrics.scores import Scores

if TYPE_CHECKING:
    import pandas as pd


def chamfer(a: Any, b: Any, *, tolerance: float = TOLERANCE) -> Any:
    """The mean squared distance from each point to the other cloud's nearest, summed over both directions.

    Args:
        a, b: (n, d) and (m, d) arrays or tensors, with d 2 or 3, or paths. Two batches, (B, n, d) and
            (B, m, d), or two lists of clouds, are measured pair by pair.
        tolerance: the relative error allowed.

    Returns:
        A float, or a (B,) array for batches. If a tensor requires a gradient, the result is a tensor on its
        device, with the gradient through the matching of points that was found.

    Example:
        >>> round(pointdrift.chamfer([[0, 0], [1, 0]], [[0, 1], [1, 1]]), 3)
        2.0
    """
    return _between(a, b, "cd", tolerance)


def emd(a: Any, b: Any, *, tolerance: float = TOLERANCE) -> Any:
    """The earth mover's distance: the least mean distance that moves one cloud onto the other.

    Args:
        a, b: as for `chamfer`, and so is the result. Each cloud has a total mass of 1.
        tolerance: the relative error that is certified.

    Example:
        >>> import torch
        >>> x = torch.tensor([[[0.0, 0], [1, 0]]], requires_grad=True)
        >>> pointdrift.emd(x, torch.tensor([[[1.0, 3], [0, 3]]])).sum().backward()
        >>> x.grad[0, :, 1]
        tensor([-0.5000, -0.5000])
    """
    return _between(a, b, "emd", tolerance)


def _between(a: Any, b: Any, distance: str, tolerance: float) -> Any:
    (a, batched), (b, also_batched) = _as_batch(a), _as_batch(b)
    is_recording = "torch" in sys.modules and sys.modules["torch"].is_grad_enabled()
    if is_recording and any(getattr(cloud, "requires_grad", False) for clouds in (a, b) for cloud in clouds):
        values = differentiable(a, b, distance, tolerance)
        return values if batched or also_batched else values[0]
    if batched or also_batched:
        return pair_distances(as_pairs(a=a, b=b), distance, tolerance)
    return pair_distance(a[0], b[0], distance, tolerance)


def _as_batch(given: Any) -> tuple[list[Any], bool]:
    """Its clouds, and whether it is a batch of them."""
    if is_path(given):
        return (clouds := as_cloud_set(given, "").clouds), len(clouds) > 1
    is_list = isinstance(given, list | tuple) and given
    batched = np.ndim(given[0]) == 2 if is_list else getattr(given, "ndim", 0) == 3
    return (list(given) if batched else [given]), bool(batched)


def evaluate_pairs(
    samples: Any,
    reference: Any,
    distances: str | Iterable[str] = ("cd", "emd"),
    *,
    threshold: float = F_SCORE_DISTANCE,
    threads: int | None = None,
    tolerance: float = TOLERANCE,
) -> "pd.DataFrame":
    """Score reconstructions or completions, each against the true shape in the same place of `reference`.

    Args:
        samples, reference: two sets of as many clouds, as for `evaluate`.
        distances: of "cd" and "emd".
        threshold: the distance within which a point counts for the F-score, in the data's units.
        threads, tolerance: as for `evaluate`.

    Returns:
        A row for each pair: the `distances`, `cd_l1`, `f_score` and `hausdorff`.

    Example:
        >>> pointdrift.evaluate_pairs("chairs/", "chairs/", "cd").f_score.mean().item()
        1.0
    """
    import pandas as pd

    if not threshold > 0:
        raise InputError(f"threshold is {threshold}. Give a distance above 0.")
    real = as_cloud_set(reference, "reference")
    made = read_samples(samples, real)
    if shifted := [
        name
        for name, other in zip(made.names, real.names, strict=False)
        if name != other and name in real.names
    ]:
        raise InputError(
            f"{made.where}: {shifted[0]} is in another place than in {real.where}, and clouds are paired by "
            "their order. Give both the same names."
        )
    pairs = as_pairs(samples=made.clouds, reference=real.clouds)
    names = [distances] if isinstance(distances, str) else distances
    measured = pd.DataFrame({name.lower(): pair_distances(pairs, name, tolerance, threads) for name in names})
    errors = pd.DataFrame(surface_errors(*pair, threshold) for pair in pairs)
    return errors.join(measured)[[*measured, *errors]].set_axis(real.names)


def evaluate(
    samples: Any, reference: Any, distances: str | Iterable[str] = ("cd", "emd"), **options: Any
) -> Scores:
    """Score generated clouds against real ones: MMD, COV and 1-NNA under each distance, and JSD.

    Args:
        samples, reference: (shapes, points, 2|3) arrays or tensors, lists of clouds of any sizes, or paths.
        distances: of "cd" and "emd".
        options: those of `evaluate_many`, such as `protocol`, `train` and `points`.

    Example:
        >>> chairs = pointdrift.read("chairs/")
        >>> scores = pointdrift.evaluate(chairs[:6], chairs[6:], "cd")
        >>> 0 <= scores.nna_cd <= 1
        True
    """
    return evaluate_many({"samples": samples}, reference, distances, **options)["samples"]


def evaluate_many(
    samples: Mapping[str, Any],
    reference: Any,
    distances: str | Iterable[str] = ("cd", "emd"),
    *,
    protocol: str = "exact",
    train: Any = None,
    points: int | None = None,
    convention: str | None = None,
    threads: int | None = None,
    tolerance: float = TOLERANCE,
    device: Any = None,
    checkpoint: StrPath | None = None,
    normalised: bool | None = None,
) -> dict[str, Scores]:
    """Score several models against the same references, whose own share of the work is done once.

    Args:
        samples: each model's clouds by its name.
        reference, distances: as for `evaluate`.
        protocol: "exact", or "pointflow", "pvd", "dpm" or "lion-boxed" to compare with published tables.
        train: the training shapes, for the scores that they get and for the copy test.
        points: score so many points of each shape: the published ones of PC15k, or else a seeded draw.
        convention: with `points`, which of PC15k's: "pointflow" (from 10,000), "lion" (from 0) or "random".
        threads: all the cores that this process may use, by default. Scores do not depend on it.
        tolerance: the relative error allowed in MMD. COV and 1-NNA are exact whatever it is.
        device: a torch device for soft matching, which otherwise runs on the CPU without torch.
        checkpoint: a file to save work in every minute, and to resume from. It is removed at the end.
        normalised: with references in LION's format, whether the samples are normalised as LION's own are.

    Example:
        >>> chairs = pointdrift.read("chairs/")
        >>> list(pointdrift.evaluate_many({"A": chairs[:3], "B": chairs[3:6]}, chairs[6:], "cd"))
        ['A', 'B']
    """
    usual = protocol_named(protocol).convention
    if not isinstance(samples, Mapping):
        raise InputError('samples must give each set a name, as in {"A": "a.npy", "B": "b.npy"}.')
    if convention and points is None:
        raise InputError("--convention says which points --points takes. Add --points, such as 2048.")
    given = [*samples.items(), ("reference", reference), ("train", train)]
    real = _as_set(reference, "reference", points)
    made = {
        name: read_samples(_as_set(clouds, name, points, scans=False), real, normalised)
        for name, clouds in samples.items()
    }
    known = None if train is None else _as_set(train, "train", points)
    sets, references, choice = {name: shapes.clouds for name, shapes in made.items()}, real.clouds, None
    train = known and known.clouds
    if points is not None:
        references, choice = reference_points(real, points, convention and convention.lower(), usual)
        sets = {name: drawn(shapes, points, seed=1) for name, shapes in made.items()}
        train = known and drawn(known, points, seed=2)
    options: dict[str, Any] = {
        "threads": threads,
        "tolerance": tolerance,
        "device": device,
        "checkpoint": checkpoint,
    }
    try:
        scores = evaluation.evaluate_many(
            sets, references, distances, protocol=protocol, train=train, **options
        )
    except InputError as error:
        if files := "; ".join(f"{name}: {path}" for name, path in given if is_path(path)):
            raise InputError(f"{error} ({files})") from error
        raise
    return {name: replace(one, point_choice=choice) for name, one in scores.items()}


def _as_set(given: Any, what: str, points: int | None, scans: bool = True) -> CloudSet:
    """One array of points is refused, as it may be a flattened stack. Meshes give at least `points`."""
    clouds = as_clouds(given, what) if getattr(given, "ndim", 0) == 2 else given
    return as_cloud_set(clouds, what, max(points or 0, 2048), scans=scans)

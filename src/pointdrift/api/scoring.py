"""`pointdrift.evaluate`, `chamfer` and `emd`. docs/scoring.md has the definitions."""

from collections.abc import Iterable
from typing import Any

from pointdrift.data.readers.cloudsets import as_cloud_set, is_path, read_samples
from pointdrift.errors import InputError
from pointdrift.files import StrPath
from pointdrift.metrics import evaluation
from pointdrift.metrics.neighbours import TOLERANCE
from pointdrift.metrics.scores import Scores


def chamfer(a: Any, b: Any, *, tolerance: float = TOLERANCE) -> float:
    """The mean squared distance from each point to the other cloud's nearest, summed over both directions.

    Args:
        a, b: (n, d) and (m, d) arrays or tensors, with d 2 or 3, or files of one cloud each.
        tolerance: the relative error allowed.

    Example:
        >>> round(pointdrift.chamfer([[0, 0], [1, 0]], [[0, 1], [1, 1]]), 3)
        2.0
    """
    return evaluation.chamfer(_one(a), _one(b), tolerance=tolerance)


def emd(a: Any, b: Any, *, tolerance: float = TOLERANCE) -> float:
    """The earth mover's distance: the least mean distance that moves one cloud onto the other.

    Args:
        a, b: as for `chamfer`. Each has a total mass of 1.
        tolerance: the relative error that is certified.

    Example:
        >>> round(pointdrift.emd([[0, 0], [1, 0]], [[1, 3], [0, 3]]), 3)
        3.0
    """
    return evaluation.emd(_one(a), _one(b), tolerance=tolerance)


def _one(cloud: Any) -> Any:
    if not is_path(cloud):
        return cloud
    if len(clouds := as_cloud_set(cloud, "").clouds) > 1:
        raise InputError(f"{cloud}: holds {len(clouds):,} shapes. Give a file with one.")
    return clouds[0]


def evaluate(
    samples: Any,
    reference: Any,
    distances: str | Iterable[str] = ("cd", "emd"),
    *,
    protocol: str = "exact",
    train: Any = None,
    threads: int | None = None,
    tolerance: float = TOLERANCE,
    device: Any = None,
    checkpoint: StrPath | None = None,
    normalised: bool | None = None,
) -> Scores:
    """Score generated clouds against real ones: MMD, COV and 1-NNA under each distance, and JSD.

    Args:
        samples, reference: (shapes, points, 2|3) arrays or tensors, lists of clouds of any sizes, or paths.
        distances: of "cd" and "emd".
        protocol: "exact", or "pointflow", "pvd" or "dpm" to compare with published tables.
        train: the training shapes, for the scores that they get and for the copy test.
        threads: all the cores that this process may use, by default. Scores do not depend on it.
        tolerance: the relative error allowed in MMD. COV and 1-NNA are exact whatever it is.
        device: a torch device for soft matching, which otherwise runs on NumPy.
        checkpoint: a file to save work in every minute, and to resume from. It is removed at the end.
        normalised: with references in LION's format, whether the samples are normalised as LION's own are.

    Example:
        >>> chairs = pointdrift.read("chairs/")
        >>> scores = pointdrift.evaluate(chairs[:6], chairs[6:], "cd")
        >>> 0 <= scores.nna_cd <= 1
        True
    """
    given = {"samples": samples, "reference": reference, "train": train}
    if is_path(samples) or is_path(reference):
        real = as_cloud_set(reference, "reference")
        samples, reference = read_samples(samples, real, normalised).clouds, real.clouds
    elif normalised:
        raise InputError(
            "normalised is for references in LION's file, which holds their mean and std. Give its path."
        )
    train = as_cloud_set(train, "train").clouds if is_path(train) else train
    options: dict[str, Any] = {
        "threads": threads,
        "tolerance": tolerance,
        "device": device,
        "checkpoint": checkpoint,
    }
    try:
        return evaluation.evaluate(samples, reference, distances, protocol=protocol, train=train, **options)
    except InputError as error:
        if files := "; ".join(f"{name}: {path}" for name, path in given.items() if is_path(path)):
            raise InputError(f"{error} ({files})") from error
        raise

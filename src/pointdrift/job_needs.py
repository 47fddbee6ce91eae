"""What a 3D job asks of a scheduler. These are requests with room to spare, and not measurements."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

#: The rules that the profiles give a GPU. `score_shapes` gets one for soft matching alone.
GPU_RULES = (
    "train_shapes",
    "train_joint_autoencoder",
    "sample_shapes",
    "sample_gallery",
    "score_snapshots",
    "score_reconstructions",
    "score_joint_reconstructions",
    "classify",
)


class Size(NamedTuple):
    """A job's needs at one model size, before its data counts."""

    megabytes: int
    #: The time to train for about `steps` steps, which is the size's own count.
    training_minutes: int
    steps: int
    other_minutes: int
    #: Exact scores are the same for any number of threads, so this is no setting.
    scoring_threads: int


SIZES = {
    "small": Size(4000, 15, 2000, 15, 1),
    "medium": Size(6000, 90, 16_000, 60, 4),
    "full": Size(12_000, 90, 30_000, 120, 16),
}


def megabytes(size: str, inputs: Iterable[str], attempt: int) -> int:
    """Room for the process and two copies of its inputs, and half as much again on each retry."""
    return round((SIZES[size].megabytes + 2 * _stored_megabytes(inputs)) * (1 + attempt) / 2)


def training_minutes(size: str, steps: int | None, attempt: int) -> int:
    """Training takes a fixed number of steps, whatever the data."""
    usual = SIZES[size]
    return round(usual.training_minutes * max(1, (steps or 0) / usual.steps) * attempt)


def other_minutes(size: str, inputs: Iterable[str], attempt: int) -> int:
    """Sampling and measuring get the size's time, and as much again for each gigabyte of input."""
    return round(SIZES[size].other_minutes * (1 + _stored_megabytes(inputs) / 1000) * attempt)


def _stored_megabytes(paths: Iterable[str]) -> float:
    """An input that is not made yet raises FileNotFoundError, on which Snakemake asks again later."""
    # A prepared category's file stands for its folder.
    inputs = (
        path.parent if path.name == "category.json" and path.exists() else path for path in map(Path, paths)
    )
    files = {file for path in inputs for file in (path.iterdir() if path.is_dir() else [path])}
    return sum(file.stat().st_size for file in files) / 1e6

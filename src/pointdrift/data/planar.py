"""2D points as InJecteD prepares them: normalised, split and replicated (§2.1)."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pointdrift.errors import InputError
from pointdrift.files import StrPath
from pointdrift.parquet import read_parquet, write_parquet

Points = NDArray[np.float64]

COPIES = 6
TRAIN_SHARE = 0.9
FEWEST_POINTS = 5


@dataclass(frozen=True, eq=False)
class Planar:
    """`train` and `held_out` are (n, 2), in normalised units; training sees each row `copies` times a pass.

    `metadata` has `center` and `scale`, with input = center + scale × normalised, and the data's own notes.
    """

    train: Points
    held_out: Points
    copies: int = COPIES
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def extent(self) -> float:
        """Half the side of a square about the origin that holds the noise and all but stray points."""
        return float(max(3.0, 1.1 * np.quantile(np.abs(self.train), 0.999)))


def prepare(points: Points, metadata: dict[str, Any], *, as_published: bool = False) -> Planar:
    """Normalise (eq. 1) and split 90/10, the same way in every run.

    The authors pool both axes, and replicate before they split, so that they train on every test point.
    """
    points = np.asarray(points, np.float64)
    distinct, identity = np.unique(points[:, 0] + 1j * points[:, 1], return_inverse=True)
    if len(distinct) < FEWEST_POINTS:
        raise InputError(
            f"{metadata.get('source', 'the data')}: only {len(distinct)} distinct point(s), too few to train "
            f"on and to test. Give at least {FEWEST_POINTS}."
        )
    center, scale = _pooled(points) if as_published else _per_axis(points)
    normalised = (points - center) / scale
    if as_published:
        normalised = np.tile(normalised, (COPIES, 1))
        identity = np.arange(len(normalised))
    # Rows that repeat a point stay on one side.
    count = int(identity.max()) + 1
    trained = np.random.default_rng(0).permutation(count)[identity] < int(TRAIN_SHARE * count)
    metadata = {**metadata, "center": center.tolist(), "scale": scale.tolist(), "as_published": as_published}
    return Planar(normalised[trained], normalised[~trained], 1 if as_published else COPIES, metadata)


def _per_axis(points: Points) -> tuple[Points, Points]:
    # A level or upright line has no spread on one axis, which then borrows the other's.
    spread = points.std(axis=0)
    return points.mean(axis=0), np.where(np.ptp(points, axis=0) > 0, spread, spread.max())


def _pooled(points: Points) -> tuple[Points, Points]:
    return np.full(2, points.mean()), np.full(2, points.std(ddof=1))


def save_planar(path: StrPath, data: Planar) -> None:
    frame = pd.DataFrame(np.concatenate([data.train, data.held_out]), columns=["x", "y"])
    frame["held_out"] = frame.index >= len(data.train)
    write_parquet(path, frame, {**data.metadata, "copies": data.copies})


def load_planar(path: StrPath) -> Planar:
    frame, metadata = read_parquet(path)
    points, held_out = frame[["x", "y"]].to_numpy(), frame["held_out"].to_numpy()
    return Planar(points[~held_out], points[held_out], metadata.pop("copies"), metadata)

"""The diagnostics of one model's trajectories, as they are stored. docs/diagnostics.md has the columns."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from pointdrift.files import StrPath
from pointdrift.parquet import read_parquet, write_parquet
from pointdrift.trajectories.motion import Array
from pointdrift.trajectories.store import Trajectories

TABLES = ("steps", "paths", "clusters", "summary")


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """Each table's first column is the group, `seed` or `shape`.

    In a group, `steps` has a row a move, `paths` a row a point, `clusters` a row a K, and `summary` one row.
    """

    steps: pd.DataFrame
    paths: pd.DataFrame
    clusters: pd.DataFrame
    summary: pd.DataFrame
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def group(self) -> str:
        return str(self.summary.columns[0])


@dataclass(frozen=True, eq=False)
class Inspected:
    """`fields` is the drift over the plane, and `data` the points that the samples were scored against."""

    run: Trajectories
    found: Diagnostics
    left_out: list[str] = field(default_factory=list)
    fields: pd.DataFrame | None = None
    data: Array | None = None


def save_diagnostics(folder: StrPath, found: Diagnostics) -> None:
    for name in TABLES:
        write_parquet(Path(folder, f"{name}.parquet"), getattr(found, name), found.metadata)


def load_diagnostics(folder: StrPath) -> Diagnostics:
    tables, metadata = zip(*(read_parquet(Path(folder, f"{name}.parquet")) for name in TABLES), strict=True)
    return Diagnostics(**dict(zip(TABLES, tables, strict=True)), metadata=metadata[0])

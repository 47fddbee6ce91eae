"""The numbers behind Diff-PCG's tables: this run's, and the paper's printed ones."""

from collections.abc import Iterable

import pandas as pd

from pointdrift.files import PROJECT, StrPath
from pointdrift.parquet import read_parquet


def measured(paths: Iterable[StrPath]) -> pd.DataFrame:
    frames = [read_parquet(path)[0] for path in paths]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def printed(table: int) -> pd.DataFrame:
    """As text, digit for digit. `uncertain` names a cell that is in doubt."""
    path = PROJECT / "resources" / "printed" / f"diffpcg_table{table}.csv"
    return pd.read_csv(path, dtype=str, keep_default_na=False)

"""Parquet files that carry a format version and notes on what made them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pointdrift.errors import InputError
from pointdrift.files import StrPath, atomic, read_versioned, versioned

FORMAT_VERSION = 1
_KEY = b"pointdrift"


def write_parquet(path: StrPath, frame: pd.DataFrame, metadata: Mapping[str, Any] | None = None) -> None:
    """Write `frame` atomically. `metadata` is JSON, kept in the schema's metadata."""
    table = pa.Table.from_pandas(frame, preserve_index=False)
    header = versioned(FORMAT_VERSION, {"notes": dict(metadata or {})})
    # Coordinates hardly repeat, so a dictionary only costs time.
    repeating = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
    with atomic(path) as scratch:
        pq.write_table(table.replace_schema_metadata({_KEY: header}), scratch, use_dictionary=repeating)


def read_parquet(path: StrPath, data: bytes | None = None) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The table and its notes, which are empty for another program's file. `data` is its bytes, if read."""
    try:
        table = pq.ParquetFile(path if data is None else pa.BufferReader(data)).read()
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path}: cannot be read as Parquet ({error}). Write the file again.") from error
    header = (table.schema.metadata or {}).get(_KEY)
    return table.to_pandas(), read_versioned(path, header, FORMAT_VERSION)[1]["notes"] if header else {}

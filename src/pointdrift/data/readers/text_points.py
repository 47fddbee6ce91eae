"""Which columns and rows of a table are the points: a 2D data set, or clouds."""

import re
import unicodedata
from itertools import dropwhile
from typing import Any

import numpy as np
import pandas as pd

from pointdrift.data.dropped import note_dropped, noting_dropped
from pointdrift.data.limits import LEAST_PLANAR_POINTS, MOST_CHANNELS, MOST_PLANAR_POINTS
from pointdrift.data.names import listed
from pointdrift.data.readers.containers import Refusal, read_file, reading
from pointdrift.data.readers.text_table import Table, read_table, role
from pointdrift.files import StrPath
from pointdrift.parquet import read_parquet

_TOTAL = re.compile(r"(?i)\s*((grand |sub)?totals?|sum|mean|average):?\s*")


def read_planar(path: StrPath, name: str = "") -> np.ndarray:
    """The (n, 2) points of a table. Where it holds several sets, as Datasaurus's do, `name` picks one."""
    with reading(path), noting_dropped(path):
        data = read_file(path)
        huge = data.count(b"\n", 2**25) > 2 * MOST_PLANAR_POINTS  # Only a large file is worth counting.
        if huge or len(points := _planar(_without_totals(read_table(path, data)), name)) > MOST_PLANAR_POINTS:
            raise Refusal(f"has more than {MOST_PLANAR_POINTS:,} points, the limit. Subsample it.")
        if len(points) < LEAST_PLANAR_POINTS:
            raise Refusal(f"has {len(points)} points, and at least {LEAST_PLANAR_POINTS} are needed.")
        for axis, values in zip("xy", points.T, strict=True):
            if values.min() == values.max():
                raise Refusal(f"the {axis} column is constant, so it cannot be normalised. Both must vary.")
        return points.astype(float, copy=False)


def table_clouds(where: str, data: bytes, suffix: str) -> dict[str, np.ndarray]:
    """The clouds of a table, by their name in its `shape` column. Without that column it is one cloud."""
    parquet = suffix == ".parquet"
    table = _without_totals(_parquet_table(where, data) if parquet else read_table(where, data))
    stated = suffix in (".xyzn", ".xyzrgb") and not table.names and len(table.numeric) == 6
    columns = table.numeric[:3] if stated else _point_columns(table, 3)
    rows, count = table.rows, "".join((table.above or [[]])[-1])
    if count.isdigit() and (table.names or suffix == ".pts") and len(rows) < int(count):
        raise Refusal(f"is cut off: it has {len(rows):,} of {int(count):,} points. Copy it again.")
    roles = list(map(role, table.names)) or ["index"] * table.numeric[0]
    shape = [i for i, found in enumerate(roles) if found == "shape"]
    shape = sorted(shape, key=lambda i: "data" in table.names[i].lower())[:1]  # A data set holds shapes.
    shapes = _shapes(rows[shape[0]], parquet) if shape else {"": slice(None)}
    for index in {i for i, found in enumerate(roles) if found in ("index", "shape")} - {*columns, *shape}:
        labels = pd.factorize(rows[index])[0]
        if any(1 < len(pd.unique(labels[members])) < len(labels[members]) for members in shapes.values()):
            raise Refusal(f"its column {index + 1} may tell shapes apart. Name it shape, or remove it.")
    others = [i for i in table.numeric if i not in columns + shape and roles[i : i + 1] != ["index"]]
    note_dropped(f"column {table.names[i] if table.names else i + 1}" for i in others)
    points = rows[columns].to_numpy() if parquet else _unsummed(table.numbers(columns, nan=True))
    return {name: points[members] for name, members in shapes.items()}


def _shapes(labels: pd.Series, sort: bool) -> dict[str, Any]:
    """The positions of each shape's rows."""
    if labels.hasnans:
        raise Refusal(f"line {labels.isna().idxmax()} names no shape. Fill in each row of that column.")
    labels = labels.astype("category").map(lambda name: unicodedata.normalize("NFKC", str(name)).strip())
    (codes, names), spellings = pd.factorize(labels, sort=sort), dict[str, str]()
    for name in names:
        if (other := spellings.setdefault(name.casefold().rstrip("."), name)) != name:
            raise Refusal(f"{other!r} and {name!r} may be one shape or two. Correct or rename one.")
    return dict(zip(names, np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()), strict=False))


def _parquet_table(where: str, data: bytes) -> Table:
    frame = read_parquet(where, data)[0]
    frame = frame if frame.index.names == [None] and frame.index.is_unique else frame.reset_index()
    numeric = [index for index, dtype in enumerate(frame.dtypes) if dtype.kind in "fiu"]
    return Table(frame.set_axis(range(frame.shape[1]), axis=1), list(map(str, frame)), numeric, [])


def _without_totals(table: Table) -> Table:
    rows = table.rows
    for column in [column for column in rows if rows[column].dtype.kind == "O"]:
        words = [cell for cell in rows[column].astype(str).unique() if _TOTAL.fullmatch(str(cell))]
        if words and (total := rows[column].isin(words)).sum() < len(rows) / 3:
            note_dropped(["row(s) of totals"], total.sum())
            rows = rows[~total]
    return table._replace(rows=rows)


def _unsummed(points: np.ndarray) -> np.ndarray:
    summed = (column[-1] and np.isclose(column[:-1].sum(), column[-1], 1e-3, 0) for column in points.T)
    if len(points) > LEAST_PLANAR_POINTS and all(summed):
        raise Refusal("its last row is the sum of the others. Remove it, or label it Total.")
    return points


def _point_columns(table: Table, most: int) -> list[int]:
    """The columns that are named as axes, or else the only ones that fit. `most` is 2 or 3."""
    roles, columns = list(map(role, table.names)), table.numeric
    if {"x", "y"} <= set(roles):
        roles = ["z" if found == "height" and "z" not in roles else found for found in roles]
        named = [index for axis in "xyz"[:most] for index, found in enumerate(roles) if found == axis]
        complete = len(named) == most or all(roles[i] for i in columns)  # An unknown column may be z.
        if complete and len({roles[i] for i in named}) == len(named):
            return named
    elif roles:
        columns = [i for i in columns if len(columns) == 2 or roles[i] not in ("index", "shape", "label")]
        moved = any(roles[i] in {*"xyz"} - {axis} for i, axis in zip(columns, "xyz", strict=False))
        if len(columns) == 2 or (len(columns) == most and not moved):
            return columns
    elif found := _unnamed_columns(table, most):
        return found
    held = listed((table.names[i] for i in table.numeric), 12) if table.names else "no header"
    raise Refusal(
        f"has {len(table.numeric)} columns of numbers ({held}), and does not say which are the points. "
        f"Give one row per point, under a header that names one each of {', '.join('xyz'[:most])}."
    )


def _unnamed_columns(table: Table, most: int) -> list[int]:
    """A cloud starts with x, y and z, unless whole numbers come first and x, y and z may follow them."""
    columns, stride = table.numeric, len(table.rows) // 1000 + 1
    if len(columns) == 2 or most == 2 or len(columns) > max(MOST_CHANNELS, len(table.rows)):
        return columns if len(columns) == 2 else []
    sample = table.rows[columns].iloc[::stride].apply(pd.to_numeric, errors="coerce")
    whole, steps = list((sample % 1 == 0).all()), sample[columns[0]].diff()
    if whole[0] and len(sample) > 4 and steps.min() > 0 and steps.median() == stride:  # It counts the rows.
        return columns[1:4] if len(columns) > 3 else []
    if len(columns) > 5 and np.allclose(np.linalg.norm(sample[columns[-3:]], axis=1), 1, atol=0.01):
        whole = whole[:-3]  # Those are normals.
    later = list(dropwhile(bool, whole))
    return [] if whole[0] and len(later) > 2 and not later[1] else columns[:3]


def _planar(table: Table, name: str) -> np.ndarray:
    """Datasaurus's wide form names each x, y pair in a row above. Its long form has a column of names."""
    rows, roles = table.rows, list(map(role, table.names))
    starts = [index for index in range(len(roles)) if roles[index : index + 2] == ["x", "y"]]
    if len(starts) > 1 and len(table.above) > 1:
        titles = [*[""] * (len(roles) - len(table.above[-1])), *table.above[-2], *[""] * len(roles)]
        start = starts[_chosen([_plain(titles[index]) for index in starts], name)]
        filled = rows[[start, start + 1]].replace("NA", None).notna().any(axis=1)
        return table._replace(rows=rows[filled]).numbers([start, start + 1])
    columns = _point_columns(table, 2)
    if "shape" in roles or (not roles and columns == [1, 2] and rows[0].nunique() < len(rows) / 1.5):
        sets = rows[roles.index("shape") if roles else 0].fillna("").astype("category").map(_plain)
        sizes = sets.value_counts(sort=False)
        chosen = sizes.index[_chosen(list(sizes.index), name)]
        for label in sizes.index[sizes < LEAST_PLANAR_POINTS]:
            if label != chosen and (chosen in label or not label):
                raise Refusal(f"some rows are in the set {label!r}, which may mean {chosen!r}. Correct them.")
        table = table._replace(rows=rows[sets == chosen])
    return _unsummed(table.numbers(columns))


def _chosen(sets: list[str], name: str) -> int:
    if len(sets) > 1 and sets.count(_plain(name)) != 1:
        held = f"holds {len(sets)} data sets ({listed(sets, 15)}), and no single one is called {name!r}."
        raise Refusal(f"{held} Choose one, as {{name: {sets[0]}, file: ...}}.")
    return sets.index(_plain(name)) if len(sets) > 1 else 0


def _plain(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().strip()

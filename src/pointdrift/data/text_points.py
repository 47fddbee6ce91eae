"""Which columns and rows of a text table are the points: a 2D data set, or one cloud."""

import re
import unicodedata
from collections import Counter
from itertools import islice, pairwise

import numpy as np

from pointdrift.data.arrays import pickle_refusal
from pointdrift.data.containers import read_file
from pointdrift.data.layout import PICKLE_SUFFIXES, suffix_of
from pointdrift.data.limits import LEAST_PLANAR_POINTS, MOST_PLANAR_POINTS
from pointdrift.data.names import listed
from pointdrift.data.text_table import Table, is_number, read_table
from pointdrift.errors import InputError
from pointdrift.files import StrPath

#: `x`, `X [mm]`, `x_coord`, `pos.x`.
_AXIS = re.compile(
    r"(?:(?:pos|position|coord|point)[ ._]?)?([xyz])(?:[ ._]?(?:coord\w*|pos\w*)|\s*[(\[].*[)\]])?"
)
_SET_COLUMNS = ("dataset", "data set", "data_set")


def read_planar(path: StrPath, name: str = "") -> np.ndarray:
    """The (n, 2) points of a table. Where it holds several sets, as Datasaurus's do, `name` picks one."""
    where, data = str(path), read_file(path)
    if suffix_of(where) in PICKLE_SUFFIXES:
        raise pickle_refusal(where)
    # The slack is for titles and empty rows; the exact count is checked below.
    if max(data.count(b"\n"), data.count(b"\r")) > 2 * MOST_PLANAR_POINTS:
        raise _too_many(where)
    points = _planar_points(read_table(where, data), name)
    if len(points) > MOST_PLANAR_POINTS:
        raise _too_many(where)
    if len(points) < LEAST_PLANAR_POINTS:
        raise InputError(
            f"{where}: has {len(points)} points, and at least {LEAST_PLANAR_POINTS} are needed. Add more."
        )
    for axis, values in zip("xy", points.T, strict=True):
        if values.min() == values.max():
            raise InputError(
                f"{where}: the {axis} column is constant ({values[0]:g}), so it cannot be normalised. "
                "Give points that vary in both x and y."
            )
    return points


def parse_text_cloud(where: str, data: bytes) -> np.ndarray:
    """The (n, 2 or 3) points of a table: the columns named x, y and z, or else the first with numbers."""
    table = read_table(where, data)
    axes = _axes(table)
    columns = [axes.index(axis) for axis in "xyz" if axis in axes] or _unnamed_columns(table)[:3]
    if axes.count("x") > 1:
        raise InputError(f"{where}: has several columns named x. Keep one each of x, y and z.")
    cloud = table.numbers(columns)
    # A PTS file may start with its number of points.
    stated = table.above[-1] if table.above and suffix_of(where) == ".pts" else []
    if len(stated) == 1 and stated[0].isdigit() and len(cloud) < int(stated[0]):
        raise InputError(
            f"{where}: is cut off: it has {len(cloud):,} of {int(stated[0]):,} points. Copy it again."
        )
    return cloud


def _too_many(where: str) -> InputError:
    return InputError(f"{where}: has more than {MOST_PLANAR_POINTS:,} points, the limit. Subsample it.")


def _planar_points(table: Table, name: str) -> np.ndarray:
    axes = _axes(table)
    if axes.count("x") > 1:
        return _wide_points(table, axes, name)
    columns = [axes.index("x"), axes.index("y")] if axes else _unnamed_columns(table)
    if len(columns) != 2:
        raise InputError(
            f"{table.where}: has {len(columns)} columns of numbers, and none is named x and y. "
            "Put a header above them that names two of them x and y."
        )
    points = table.numbers(columns)
    titles = [cell.lower() for cell in _header(table)]
    named = [column for column, title in enumerate(titles) if title in _SET_COLUMNS]
    if not titles and columns == [1, 2] and table.width == 3:  # The long form without its header.
        named = [0] if len({row[0] for row in table.sample}) < len(table.sample) / 1.5 else []
    return points[_rows_of_set(table, table.texts(named[0]), name)] if named else points


def _rows_of_set(table: Table, labels: np.ndarray, name: str) -> np.ndarray:
    """Datasaurus's long form: a column says which set each row is in."""
    sizes = Counter(labels)
    chosen = _plain(_choose_set(table, list(sizes), name))
    for label, size in sizes.items():
        plain = _plain(label)
        if plain != chosen and (chosen in plain or not plain) and size < LEAST_PLANAR_POINTS:
            raise InputError(
                f"{table.where}: {size} row(s) are in the set {label!r}, which may mean {chosen!r}. "
                "Correct their set's name, or remove them."
            )
    return np.isin(labels, [label for label in sizes if _plain(label) == chosen])


def _wide_points(table: Table, axes: list[str], name: str) -> np.ndarray:
    """Datasaurus's wide form: a row of the sets' names, above a row of x, y, x, y, ..."""
    starts = [
        column for column, axis in enumerate(axes) if axis == "x" and axes[column + 1 : column + 2] == ["y"]
    ]
    names = _aligned(table, table.above[-2]) if len(table.above) > 1 else []
    sets = {names[column]: column for column in starts if column < len(names) and names[column]}
    if len(sets) != axes.count("x"):
        raise InputError(
            f"{table.where}: has several columns named x. Keep one, or name each x, y pair in a row above."
        )
    start = sets[_choose_set(table, list(sets), name)]
    return table.numbers([start, start + 1], padded=True)


def _choose_set(table: Table, sets: list[str], name: str) -> str:
    matches = [found for found in sets if _plain(found) == _plain(name)]
    if matches or len(set(map(_plain, sets))) == 1:
        return name if name in sets else (matches or sets)[0]
    raise InputError(
        f"{table.where}: holds {len(sets)} data sets ({listed(sets, 15)}), and none is called {name!r}. "
        f"Choose one, as {{name: {sets[0]}, file: {table.where}}}."
    )


def _plain(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold()


def _aligned(table: Table, cells: list[str]) -> list[str]:
    """A header row, cell for column. R writes none above the row names."""
    return ["", *cells] if len(cells) == table.width - 1 else cells


def _header(table: Table) -> list[str]:
    """The row that names x and y or else the last one above the numbers, if it is as wide as they are."""
    for cells in reversed(table.above):
        if table.separator is None:  # Units are words of their own: x [mm] y [mm].
            cells = [cell for cell in cells if not re.fullmatch(r"[(\[].*[)\]]", cell)]
        if not {"x", "y"} <= set(map(_axis, cells)):
            continue
        if len(cells) == table.width - 1 and _has_row_names(table):
            return ["", *cells]
        filled = table.width - all(row[-1] == "" for row in table.sample)  # A separator may end each row.
        if filled <= len(cells) and all(_axis(cell) == "" for cell in cells[table.width :]):
            return cells[: table.width]
        if table.separator or all(map(_axis, cells)):
            raise InputError(
                f"{table.where}: its header has {len(cells)} cells, and its rows have {table.width}. "
                "Name each column; where the comma is decimal, separate the columns with semicolons."
            )
    last = _aligned(table, table.above[-1]) if table.above else []
    return last if len(last) == table.width and all(last[1:]) else []


def _axis(title: str) -> str:
    found = _AXIS.fullmatch(title.lower())
    return found[1] if found else ""


def _axes(table: Table) -> list[str]:
    """For each column x, y, z or nothing; empty unless the header names both x and y."""
    axes = [_axis(cell) for cell in _header(table)]
    return axes if {"x", "y"} <= set(axes) else []


def _has_row_names(table: Table) -> bool:
    """Whether the first column could label the rows: it holds text, or whole numbers that rise."""
    cells = [row[0] for row in table.sample]
    if 0 not in table.numeric:
        return True
    return all(map(str.isdigit, cells)) and all(one < other for one, other in pairwise(map(int, cells)))


def _unnamed_columns(table: Table) -> list[int]:
    """The columns of numbers, without row numbers."""
    header, columns = [cell.lower() for cell in _header(table)], table.numeric
    if len(columns) > 2 and columns[0] == 0:
        first = [cells[0] for _, cells in islice(table.rows(), 50)]
        counting = first in ([str(row + start) for row in range(len(first))] for start in (0, 1))
        if (header and header[0] in ("", "id", "index")) or (counting and len(columns) > 3):
            columns = columns[1:]
    _, first_row = next(table.rows())
    fractions = all(is_number(row[0]) and not row[0].lstrip("-").isdigit() for row in table.sample[-3:])
    if not table.above and first_row in (["0", "1"], ["0", "1", "2"]) and fractions:
        raise InputError(
            f"{table.where}: the first line may be a point, or the column numbers that pandas writes. "
            "Start the file with a header that names x and y."
        )
    return columns

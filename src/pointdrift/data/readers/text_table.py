"""Finding the table in a text file, as people and spreadsheets save it. pandas then reads it."""

import csv
import io
import re
import warnings
from collections.abc import Iterable
from functools import partial
from itertools import islice
from statistics import mode
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pointdrift.data.readers.containers import Refusal, decode

#: What a column's name says of it. `X [mm]`, `x_coord`, `pos.x` and `Easting` all name x.
_AXIS = r"((pos|position|coord\w*|points?|p)[ ._]?)?{}([ ._/]?(coord\w*|pos\w*|(in )?[cm]?m))?|points:{}"
_ROLES = {
    "x": _AXIS.format("x", "0|east(ing)?"),
    "y": _AXIS.format("y", "1|north(ing)?"),
    "z": _AXIS.format("z", "2"),
    "height": "elev(ation)?|height|alt(itude)?|depth",
    "shape": "(shape|cloud|data[ _]?set)([ _]?(id|index|name))?",
    "index": r"(point|sample|object|model|batch|frame|step|level_\d)?[ _]?(id|index)?",
    "label": "label|class|cluster|intensity",
}
#: `#N/A`, `#12` and `#ff0000` are cells, where `# note` and `#1.5,2.5` are remarks.
_REMARK = re.compile(r"(?<![^\r\n])[ \t]*(#(?!([A-Z/0!?]+|[0-9a-fA-F]+)[,;|\t])|//|```|\x1a)[^\r\n]*")
#: What is meant as a number, even if it is mistyped or missing. A date or a time is not.
_VALUE = re.compile(r"(?i)[(\[]*[-+−]?([.,]?\d(?!\d*[-:/]\d).*|nan?|#?n/a|null|none|inf(inity)?)|#.*!")
#: A number by its decimal mark. The other mark may only group thousands.
_FORM = r"(?i)[-+−]?(((\d+|[1-9]\d?\d?([{1}'’ \xa0\u202f]\d\d\d)+)({0}\d+|\.)?|{0}\d+)(e[-+]?\d+)?|nan)"
_NUMBER = {".": re.compile(_FORM.format(r"\.", ",")), ",": re.compile(_FORM.format(",", "."))}
_read_csv = partial(pd.read_csv, skip_blank_lines=False, keep_default_na=False, na_values=[""])


def role(name: str) -> str:
    bare = re.sub(r"\s*[(\[].*[)\]]$", "", name.strip().lower())
    return next((found for found, pattern in _ROLES.items() if re.fullmatch(pattern, bare)), "")


class Table(NamedTuple):
    rows: pd.DataFrame  # Indexed by line, with numbered columns.
    names: list[str]  # Empty if there is no header.
    numeric: list[int]
    above: list[list[str]]  # The cells of the titles and the header.
    mark: str = "."

    def numbers(self, columns: list[int], nan: bool = False) -> np.ndarray:
        """Those columns as finite numbers. With `nan`, a cell may also say NaN."""
        rows = self.rows[columns]
        values = np.stack([rows[column].to_numpy() for column in columns], axis=1)
        if all(dtype.kind in "fiu" for dtype in rows.dtypes) and np.isfinite(values).all():
            return values
        return np.array([[self._number(line, cell, nan) for cell in row] for line, *row in rows.itertuples()])

    def _number(self, line: int, cell: Any, nan: bool) -> float:
        text = "" if pd.isna(cell) else cell if isinstance(cell, str) else str(cell).replace(".", self.mark)
        if _NUMBER[self.mark].fullmatch(text := text.strip().replace("−", "-")):
            value = float(re.sub(rf"[^\w+{self.mark}-]", "", text).replace(",", "."))
            if np.isfinite(value) or nan:
                return value
        found = repr(text[:40]) if text else "an empty cell"
        raise Refusal(f"line {line} has {found}, not a finite number like 1{self.mark}5. Mend that line.")


def read_table(where: object, data: bytes) -> Table:
    # pandas takes UTF-8, which ASCII already is. Each copy of a long file adds a seventh to its time.
    data = data if data.isascii() and b"\0" not in data else decode(where, data).encode()
    lines = list(islice(io.StringIO(data[: 2**18].decode(errors="ignore"), newline=""), 300))
    probe = [line for line in lines if line.strip() and not _REMARK.match(line)][-24:]
    separator = max("\t;|, ", key=lambda separator: _fit(probe, separator))
    if not (sample := [cells for line in probe if _count(cells := _cells(line, separator)) > 1]):
        raise Refusal("has no rows of two or more numbers. Save one point per line, such as 1.5,2.5.")
    width = mode(map(len, sample))
    columns = [[cell for row in sample for cell in row[index : index + 1] if cell] for index in range(width)]
    numeric = [i for i in range(width) if 2 * len([*filter(_VALUE.fullmatch, columns[i])]) > len(columns[i])]
    start, above = _above(lines, separator, numeric)
    names = _header(above, columns, separator == " ", remark=bool(_REMARK.match(lines[start - 1])))
    numbered = not names and _cells(lines[start], separator) == list(map(str, range(width)))
    if numbered and not all(cell.lstrip("-").isdigit() for cell in columns[0]):
        raise Refusal("the first row may be a point, or the column numbers that pandas writes. Name them.")
    mark = _decimal_mark([cell for index in numeric for cell in columns[index]], separator)
    width = max(width, len(names))

    body = len("".join(lines[:start]).encode())
    if any(data.find(sign, body) >= 0 for sign in b"#/`\x1a"):
        data = data[:body] + _REMARK.sub("", data[body:].decode()).encode()
    # Empty lines in place of the titles keep pandas's line numbers true, and cost less than `skiprows`.
    file = io.BytesIO(data)
    file.seek(body - start)
    file.write(b"\n" * (start - 1))  # The last line's end is there already.
    file.seek(body - start)
    longest = max(width, *map(len, [*sample, _cells(lines[start], separator)]))
    labels = {index: str for index, name in enumerate(names) if role(name) == "shape"}
    options = {"sep": separator.replace(" ", r"\s+"), "skipinitialspace": data.find(b" ", body) >= 0}
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        rows = _read_csv(file, names=range(longest), dtype=labels, decimal=mark, **options).iloc[start:]
    rows.index += 1
    rows = rows.dropna(how="all") if rows[0].hasnans else rows
    if names and rows[numeric[-1]].dtype.kind == "O":  # Files that were joined repeat their header.
        rows = rows[rows[numeric[-1]] != names[numeric[-1]]]
    if separator == " " or longest > width:  # Between spaces, a missing cell would shift the others.
        odd = rows.loc[:, width:].notna().any(axis=1) | (separator == " " and rows[numeric[-1]].isna())
        if odd.any():
            raise Refusal(f"line {odd.idxmax()} does not have {width} cells, as the others do. Mend it.")
    return Table(rows, names, numeric, above, mark)


def _cells(line: str, separator: str) -> list[str]:
    line = line.replace("\t", " ").strip(" \r\n") if separator == " " else line
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def _count(cells: Iterable[str], marks: str = ".,") -> int:
    """How many cells are numbers with one of these decimal marks."""
    return sum(any(_NUMBER[mark].fullmatch(cell) for mark in marks) for cell in cells)


def _fit(lines: list[str], separator: str) -> tuple[int, float]:
    """Commas and spaces also occur within cells: `1,5 2,5` has purer cells when parted at the space."""
    rows = [_cells(line, separator) for line in lines if separator in line or separator == " "]
    shares = [count / len(cells) for cells in rows if (count := _count(cells)) > 1]
    return len(shares), sum(shares) if separator in ", " else np.inf


def _above(lines: list[str], separator: str, numeric: list[int]) -> tuple[int, list[list[str]]]:
    """The first line of numbers, and the rows above it. A row with a fault is not taken for a title."""
    above: list[list[str]] = []
    for start, line in enumerate(lines):
        cells = [] if _REMARK.match(line) else _cells(line, separator)
        values = [bool(_VALUE.fullmatch(cells[i])) for i in numeric if i < len(cells) and cells[i]]
        signs = [len(cells) > numeric[-1], all(values), _count(c for c in cells if not c.isdigit()) > 0]
        headed = len(cells) > 1 and any({"x", "y"} <= set(map(role, row)) for row in above[-1:])
        if any(values) and (headed or sum(signs) > 1) and cells[:3] != ["", "0", "1"]:  # pandas's header.
            return start, above
        if any(cells := _cells(re.sub(r"^[#/ ]*(\w+: )?", "", line), separator)):
            above.append([c for c in cells if separator != " " or not re.fullmatch(r"[(\[].*[)\]]", c)])
    raise Refusal("has no whole row of numbers near its top. Save one point per line, such as 1.5,2.5.")


def _header(above: list[list[str]], columns: list[list[str]], spaced: bool, remark: bool) -> list[str]:
    """The row that names x and y, or else a last row that names each column and is no remark."""
    width, first = max(index for index, cells in enumerate(columns) if cells) + 1, columns[0]
    # R writes no name above its row names, which are text or rising numbers.
    named = not _count(first) or (all(map(str.isdigit, first)) and first == sorted(set(first), key=int))
    rows = [["", *cells] if named and len(cells) == width - 1 else cells for cells in above]
    for cells in reversed(rows):
        if {"x", "y"} <= set(axes := [name for name in map(role, cells) if name in ("x", "y", "z")]):
            if len(cells) == width or (len(cells) > width and not spaced):
                return cells
            if not spaced or len(axes) == len(cells) or axes != sorted(axes):  # Otherwise it is a sentence.
                remedy = "Name each column. With a decimal comma, separate the columns with semicolons."
                raise Refusal(f"its header has {len(cells)} cells, and its rows have {width}. {remedy}")
    return rows[-1] if rows and not remark and len([*filter(None, rows[-1][1:])]) == width - 1 else []


def _decimal_mark(cells: list[str], separator: str) -> str:
    with_comma = [cell for cell in cells if "," in cell and _count([cell])]
    if not with_comma or (point := _count(cells, ".")) > (comma := _count(cells, ",")):
        return "."
    if comma > point or separator == ";":  # Spreadsheets separate with semicolons where the comma is decimal.
        return ","
    raise Refusal(f"the comma in {with_comma[0]!r} may mark decimals or thousands. Save it with a point.")

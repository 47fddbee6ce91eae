"""Tables of numbers in text, as people and spreadsheets save them."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from charset_normalizer import from_bytes

from pointdrift.errors import InputError

_SAMPLE_ROWS = 24
_MOST_TITLE_ROWS = 200
_REMARK = ("#", "//", "```")
_GROUP = "'’ \u00a0\u202f"
#: A number by its decimal mark. The other mark may only group thousands.
_NUMBER = {
    mark: re.compile(
        rf"[-+−]?(([0-9]+|[1-9][0-9]{{0,2}}([{other}{_GROUP}][0-9]{{3}})+)([{mark}][0-9]*)?|[{mark}][0-9]+)"
        r"([eE][-+]?[0-9]+)?"
    )
    for mark, other in (".,", ",.")
}
_PLAIN = {
    mark: str.maketrans({mark: ".", "−": "-", **dict.fromkeys(other + _GROUP)})
    for mark, other in (".,", ",.")
}
_MISSING = {"", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "inf", "-inf", "+inf", "infinity"}


@dataclass(frozen=True)
class Table:
    where: str
    above: list[list[str]]
    """The cells of the rows above the numbers: titles and headers."""
    lines: list[str]
    """The rest of the file."""
    skipped: int
    """How many lines come before `lines`."""
    separator: str | None
    """None stands for runs of white space."""
    width: int
    numeric: list[int]
    """The columns that hold numbers."""
    sample: list[list[str]]
    """Some rows, from all over the table."""

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row's line number and cells, without empty rows, remarks and repeats of the header."""
        for number, line in enumerate(self.lines, self.skipped + 1):
            cells = _cells(line, self.separator)
            if any(cells) and not _is_remark(cells) and cells not in self.above:
                if any(cells[self.width :]):
                    raise InputError(
                        f"{self.where}: line {number} has {len(cells)} cells, not {self.width}. "
                        "Mend that line."
                    )
                yield number, cells + [""] * (self.width - len(cells))

    def texts(self, column: int) -> np.ndarray:
        """A column's cells, row for row with `numbers`."""
        return np.array([cells[column] for _, cells in self.rows()], object)

    def numbers(self, columns: Sequence[int], padded: bool = False) -> np.ndarray:
        """(rows, columns) finite numbers. With `padded`, rows that are empty in all `columns` are dropped."""
        mark = self._decimal_mark(columns)
        if (values := self._plain_numbers(columns, mark)) is not None:
            return values
        rows = [
            [self._number(cells[column], mark, number) for column in columns]
            for number, cells in self.rows()
            if not padded or any(cells[column].lower() not in ("", "na") for column in columns)
        ]
        return np.array(rows, float).reshape(-1, len(columns))

    def _plain_numbers(self, columns: Sequence[int], mark: str) -> np.ndarray | None:
        """NumPy's reader, which is 20 times as quick, but takes only a tidy table and explains no fault."""
        lines = self.lines
        if mark == ",":
            if self.separator == ",":
                return None
            lines = "\n".join(lines).replace(".", "_").replace(",", ".").split("\n")
        dtype = [(f"c{column}", "f8" if column in columns else "U2") for column in range(self.width)]
        try:
            rows = np.loadtxt(lines, dtype, delimiter=self.separator, comments=None, quotechar='"', ndmin=1)
        except ValueError:
            return None
        values = np.stack([rows[f"c{column}"] for column in columns], axis=1)
        remarks = 0 not in columns and any(line.lstrip().startswith(_REMARK) for line in lines)
        whole = len(values) == len(lines) - lines.count("")  # An open quote swallows lines.
        return values if whole and not remarks and np.isfinite(values).all() else None

    def _number(self, cell: str, mark: str, line: int) -> float:
        if _NUMBER[mark].fullmatch(cell) and math.isfinite(value := float(cell.translate(_PLAIN[mark]))):
            return value
        if cell.lower() in _MISSING:
            found = f"a missing value, NaN or infinity ({cell})" if cell else "an empty cell"
        else:
            found = f"{cell[:40]!r}, which is not a number with the decimal mark {mark!r},"
        raise InputError(f"{self.where}: line {line} has {found} as a coordinate. Mend or remove that line.")

    def _decimal_mark(self, columns: Sequence[int]) -> str:
        cells = [row[column] for row in self.sample for column in columns if column < len(row)]
        with_comma = [cell for cell in cells if "," in cell and is_number(cell)]
        if not with_comma:
            return "."
        point, comma = (sum(bool(_NUMBER[mark].fullmatch(cell)) for cell in cells) for mark in ".,")
        if point != comma:
            return "." if point > comma else ","
        # Semicolons are what a spreadsheet separates with where the comma is decimal.
        if self.separator == ";" and not any("." in cell for cell in cells):
            return ","
        raise InputError(
            f"{self.where}: the comma in {with_comma[0]!r} may mark decimals or thousands. "
            "Save the numbers with a decimal point and no mark for thousands."
        )


def is_number(cell: str) -> bool:
    return bool(_NUMBER["."].fullmatch(cell) or _NUMBER[","].fullmatch(cell))


def read_table(where: str, data: bytes) -> Table:
    """Find the separator, the columns of numbers and the first row of them, in the file `where`."""
    text = from_bytes(
        data, steps=1, chunk_size=64, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    if "\0" in (content := str(text or "\0")):
        raise InputError(f"{where}: is not text. Save it as CSV, in UTF-8.")
    lines = content.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a").split("\n")
    separator, sample = _separated(_spread(lines))
    if not sample:
        raise InputError(
            f"{where}: has no rows of two or more numbers. Save one point a line, such as 1.5,2.5."
        )
    width = Counter(map(len, sample)).most_common(1)[0][0]
    numeric = [column for column in range(width) if _holds_numbers(sample, column)]
    above: list[list[str]] = []
    for skipped, line in enumerate(lines[:_MOST_TITLE_ROWS]):
        cells = _cells(line, separator)
        if _is_data(cells, numeric, above):
            return Table(where, above, lines[skipped:], skipped, separator, width, numeric, sample)
        if any(cells):
            above.append(_cells(line.lstrip("#/ "), separator))
    raise InputError(
        f"{where}: has no numbers in its first {_MOST_TITLE_ROWS} lines. Remove what is above them."
    )


def _cells(line: str, separator: str | None) -> list[str]:
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    line = line if separator else " ".join(line.split())
    cells = next(
        csv.reader([line[: csv.field_size_limit()]], delimiter=separator or " ", skipinitialspace=True)
    )
    return [cell.strip() for cell in cells]


def _spread(lines: list[str]) -> list[str]:
    if len(lines) < 100 * _SAMPLE_ROWS:
        lines = list(filter(None, lines))
    # An odd step does not fall into step with an empty line after each row.
    return lines[:: len(lines) // _SAMPLE_ROWS | 1]


def _separated(lines: list[str]) -> tuple[str | None, list[list[str]]]:
    """The separator, and the cells of those lines that it parts into two or more numbers."""
    best: tuple[tuple[int, float], str | None, list[list[str]]] = ((0, 0.0), None, [])
    for separator in ("\t", ";", "|", ",", None):
        if separator and not any(separator in line for line in lines):
            continue
        counted = [
            (cells, sum(map(is_number, cells))) for cells in (_cells(line, separator) for line in lines)
        ]
        counted = [(cells, count) for cells, count in counted if count > 1 and not _is_remark(cells)]
        rows = [cells for cells, _ in counted]
        # Commas and spaces also occur within cells: `1,5 2,5` has purer cells when parted at the space.
        purity = sum(count / len(cells) for cells, count in counted) if separator in (",", None) else math.inf
        if rows and (score := (len(rows), purity)) > best[0]:
            best = (score, separator, rows)
    return best[1:]


def _holds_numbers(sample: list[list[str]], column: int) -> bool:
    cells = [row[column] for row in sample if column < len(row) and row[column].lower() not in _MISSING]
    return 2 * sum(map(is_number, cells)) > len(cells)


def _is_remark(cells: list[str]) -> bool:
    """`#N/A`, `#12` and `#ff0000` are cells, where `# note` and `#1.5,2.5` are not."""
    return cells[0].startswith(_REMARK) and not re.fullmatch(r"#[A-Z/0!?]+|#[0-9a-fA-F]+", cells[0])


def _is_data(cells: list[str], numeric: list[int], above: list[list[str]]) -> bool:
    """Whether a row starts the numbers. One with a fault counts too, so that it is not taken for a header."""
    values = [cells[column] for column in numeric if column < len(cells)]
    if not any(cells) or _is_remark(cells) or cells[:3] == ["", "0", "1"]:  # pandas numbers its columns.
        return False
    numbers = [cell for cell in values if is_number(cell)]
    if len(numbers) == len(numeric):
        return True
    under_header = bool(above) and {"x", "y"} <= {cell.lower() for cell in above[-1]}
    gaps = len(values) == len(numeric) and all(is_number(cell) or cell.lower() in _MISSING for cell in values)
    measured = any(not cell.isdigit() for cell in numbers) and len(values) == len(numeric)
    spelt_out = gaps and any(cell and not is_number(cell) for cell in values)
    return spelt_out or (bool(numbers) and (under_header or measured))

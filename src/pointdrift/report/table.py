"""One table as CSV for programs, and as Markdown and LaTeX for readers."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd
from tabulate import tabulate

from pointdrift.files import StrPath, write_text

_NEEDS = r"% Needs \usepackage[T1]{fontenc} and \usepackage{booktabs,graphicx}."


@dataclass(frozen=True)
class Block:
    """Rows that belong together, with every cell as the text to show."""

    title: str
    cells: pd.DataFrame
    #: In LaTeX, a heading that is named here is set as a shared heading and one of its own beneath it.
    groups: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    #: The row and the heading of each bold cell.
    bold: Collection[tuple[int, str]] = ()
    #: The title of each later part of the table, by its first row.
    parts: Mapping[int, str] = field(default_factory=dict)


def save_table(
    paths: Iterable[StrPath], data: pd.DataFrame, blocks: Sequence[Block], notes: Sequence[str] = ()
) -> None:
    """Write `data` to the .csv path, and `blocks` with `notes` to the .md and .tex paths."""
    writers = {
        ".csv": lambda: csv_text(data),
        ".md": lambda: markdown(blocks, notes),
        ".tex": lambda: latex(blocks, notes),
    }
    for path in paths:
        write_text(path, writers[Path(path).suffix]())


def csv_text(data: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front, which marks it as text."""
    guarded = {name: data[name].map(_csv_cell) for name in data.select_dtypes(exclude=["number", "bool"])}
    return data.assign(**guarded).rename(columns=_csv_cell).to_csv(index=False)


def _csv_cell(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and re.match(r"(?!-[\d.]+$)\s*[=+@-]", cell)
    return f"'{cell}" if is_formula else cell


def markdown(blocks: Sequence[Block], notes: Sequence[str]) -> str:
    parts = []
    for block in blocks:
        header, *rows = _rows(block, _markdown_text, "**{}**")
        for row, title in sorted(block.parts.items(), reverse=True):
            rows.insert(row, [f"*{_markdown_text(title)}*"])
        parts += [
            f"**{_markdown_text(block.title)}**",
            tabulate(rows, header, "github", disable_numparse=True),
        ]
    return "\n\n".join([*parts, *map(_markdown_text, notes)]) + "\n"


def latex(blocks: Sequence[Block], notes: Sequence[str]) -> str:
    """A fragment to \\input."""
    lines = [_NEEDS]
    for block in blocks:
        title = _latex_text(block.title)
        lines += [
            rf"\par\medskip\noindent\textbf{{{title}}}\par\nobreak\smallskip\noindent",
            *_tabular(block),
        ]
    lines += [rf"\par\smallskip\noindent{{\footnotesize {_latex_text(note)}\par}}" for note in notes]
    return "\n".join(lines) + "\n"


def latex_float(block: Block, notes: Sequence[str]) -> str:
    """A numbered table to paste into a paper, with the title and the notes as its caption."""
    caption = "\n  ".join(map(_latex_text, [block.title, *notes]))
    opening = [_NEEDS, r"\begin{table}", r"\centering", rf"\caption{{{caption}}}", r"\smallskip"]
    return "\n".join([*opening, *_tabular(block), r"\end{table}"]) + "\n"


def _tabular(block: Block) -> list[str]:
    """It is shrunk to the line's width where it is wider."""
    longest = [max(map(len, column)) for column in zip(*_rows(block, str, "{}"), strict=True)]
    layout = "".join(
        "c" if name in block.groups else "p{6cm}" if length > 45 else "l"
        for name, length in zip(block.cells, longest, strict=True)
    )
    body = [_line(row) for row in _rows(block, _latex_text, r"\textbf{{{}}}")[1:]]
    for row, title in sorted(block.parts.items(), reverse=True):
        body.insert(row, rf"\midrule \multicolumn{{{len(longest)}}}{{l}}{{\emph{{{_latex_text(title)}}}}} \\")
    return [
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{layout}}}",
        *[r"\toprule", *_header(block), r"\midrule", *body, r"\bottomrule", r"\end{tabular}}"],
    ]


def _header(block: Block) -> list[str]:
    shared, own = zip(*(block.groups.get(name, ("", str(name))) for name in block.cells), strict=True)
    spans, rules, start = [], "", 1
    for heading, columns in groupby(shared):
        width = len(list(columns))
        spans.append(rf"\multicolumn{{{width}}}{{c}}{{{_latex_text(heading)}}}")
        rules += rf"\cmidrule(lr){{{start}-{start + width - 1}}}" if heading else ""
        start += width
    return [*([" & ".join(spans) + r" \\", rules] if rules else []), _line(map(_latex_text, own))]


def _line(cells: Iterable[str]) -> str:
    return "{}" + " & ".join(cells) + r" \\"  # The braces keep a leading [ or * from being an option.


def _rows(block: Block, escaped: Callable[[str], str], bold: str) -> list[list[str]]:
    """The headings, and then each row."""
    rows = [
        [escaped(" ".join(str(cell).split())) for cell in row] for row in [block.cells, *block.cells.values]
    ]
    for row, heading in block.bold:
        column = list(block.cells).index(heading)
        rows[row + 1][column] = bold.format(rows[row + 1][column])
    return rows


def _markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", text)


#: LaTeX has no command for a Greek letter that looks like a Latin one.
_GREEK_NAMES = (
    r"\alpha \beta \gamma \delta \varepsilon \zeta \eta \theta \iota \kappa \lambda \mu \nu \xi o \pi \rho "
    r"\varsigma \sigma \tau \upsilon \varphi \chi \psi \omega "
    r"A B \Gamma \Delta E Z H \Theta I K \Lambda M N \Xi O \Pi P \Sigma T \Upsilon \Phi X \Psi \Omega"
)
_GREEK = dict(zip("αβγδεζηθικλμνξοπρςστυφχψωΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ", _GREEK_NAMES.split(), strict=True))
_MATH = {
    **_GREEK, "ᾱ": r"\bar\alpha", "≈": r"\approx", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "√": r"\surd",
    "∞": r"\infty", "−": "-", "↑": r"\uparrow", "↓": r"\downarrow", "→": r"\to", "←": r"\leftarrow",
    **{symbol: f"{{}}_{digit}" for digit, symbol in enumerate("₀₁₂₃₄₅₆₇₈₉")},
}  # fmt: skip
#: What pdflatex cannot set in T1: all but ASCII, most accented Latin letters and some punctuation.
_UNSET = re.compile(r"[^ -~¡-žȘ-ț–—‘’“”…€]|[ĦħĸĿŀŉŦŧ]")
_LATEX = {
    **{symbol: f"${command}$" for symbol, command in _MATH.items()},
    **{symbol: "\\" + symbol for symbol in "&%$#_{}"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}",
}  # fmt: skip


def _latex_text(text: str) -> str:
    """A character that LaTeX cannot set is shown by its number, so that the table still compiles."""
    text = unicodedata.normalize("NFC", " ".join(text.split())).translate(str.maketrans(_LATEX))
    return _UNSET.sub(lambda found: f"[U+{ord(found[0]):04X}]", text)

"""One table as CSV for programs, and as Markdown and LaTeX for readers."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from tabulate import tabulate

from pointdrift.files import StrPath, write_text


@dataclass(frozen=True)
class Block:
    """Rows that belong together, with every cell as the text to show."""

    title: str
    cells: pd.DataFrame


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
        header, *rows = ([_markdown_text(cell) for cell in row] for row in _rows(block))
        parts += [
            f"**{_markdown_text(block.title)}**",
            tabulate(rows, header, "github", disable_numparse=True),
        ]
    return "\n\n".join([*parts, *map(_markdown_text, notes)]) + "\n"


def latex(blocks: Sequence[Block], notes: Sequence[str]) -> str:
    """A fragment to \\input, shrunk to the line's width where it is wider."""
    lines = [r"% Needs \usepackage[T1]{fontenc} and \usepackage{booktabs,graphicx}."]
    for block in blocks:
        rows = _rows(block)
        longest = [max(map(len, column)) for column in zip(*rows, strict=True)]
        layout = "".join("p{6cm}" if length > 45 else "l" for length in longest)
        header, *body = ("{}" + " & ".join(map(_latex_text, row)) + r" \\" for row in rows)
        lines += [
            rf"\par\medskip\noindent\textbf{{{_latex_text(block.title)}}}\par\nobreak\smallskip\noindent",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{layout}}}",
            *[r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}}"],
        ]
    lines += [rf"\par\smallskip\noindent{{\footnotesize {_latex_text(note)}\par}}" for note in notes]
    return "\n".join(lines) + "\n"


def _rows(block: Block) -> list[list[str]]:
    return [
        [" ".join(str(cell).split()) for cell in row] for row in [block.cells.columns, *block.cells.values]
    ]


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

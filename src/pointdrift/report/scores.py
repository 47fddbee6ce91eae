"""Tables of MMD, COV, 1-NNA and JSD, laid out as the field prints them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from pointdrift.errors import InputError
from pointdrift.metrics.protocols import PROTOCOLS
from pointdrift.metrics.scores import SCORES, Scores
from pointdrift.report.diffpcg.labels import distinct
from pointdrift.report.published import Published, published_rows
from pointdrift.report.table import Block, csv_text, latex_float, markdown

#: Column: heading, scale and format.
Columns = Mapping[str, tuple[str, float, str]]
_ARROWS = {"lower": " ↓", "higher": " ↑", "": ""}
_BETTER = {name: score.better for name, score in SCORES.items()} | {"jsd": "lower"}
SCORE_COLUMNS: Columns = {
    **{
        name: (label + _ARROWS[better], scale, "#.4g" if better == "lower" else ".1f")
        for name, (label, scale, better) in SCORES.items()
    },
    "jsd": ("JSD ↓", 1e2, ".2f"),
}
#: "MMD-CD ↓" stands under "MMD ↓" as "CD".
_GROUPS = {
    label + _ARROWS[better]: (label.rpartition("-")[0] + _ARROWS[better], label.rpartition("-")[2])
    for label, _, better in SCORES.values()
}
SCALES_NOTE = "MMD-CD is × 10³, MMD-EMD and JSD × 10², COV and 1-NNA in %."
BOLD_NOTE = "Where models compete, the best is in bold; one that copies training shapes is passed over."


class Row(NamedTuple):
    labels: dict[str, object]
    #: One row of flat scores for each seed.
    draws: pd.DataFrame
    #: Rows with the same `contest` compete for the bold figures. None does not compete.
    contest: str | None


def mean_cells(draws: pd.DataFrame, columns: Columns) -> dict[str, str]:
    """The mean of each column, with the standard deviation where there are several rows."""
    cells = {}
    draws = draws.reindex(columns=list(columns))  # Scores that an earlier release stored lack some.
    for name, (heading, scale, layout) in columns.items():
        values = draws[name].dropna() * scale
        shown = [values.mean(), values.std()][: len(values)]
        cells[heading] = " ± ".join(f"{value:{layout}}".removesuffix(".") for value in shown)
    return cells


def score_block(title: str, rows: Sequence[Row], columns: Columns, intervals: bool = False) -> Block:
    cells = []
    for labels, draws, _ in rows:
        cells.append(labels | mean_cells(draws, columns))
        for name, (heading, scale, layout) in columns.items():
            if intervals and f"{name}_low" in draws:
                low, high = (scale * draws[f"{name}_{end}"].item() for end in ("low", "high"))
                cells[-1][heading] = f"{cells[-1][heading]} [{low:{layout}}, {high:{layout}}]"
        if "copy_verdict" in draws:
            cells[-1]["Copying"] = distinct(draws.copy_verdict)
    bold = {(row, columns[name][0]) for name in columns if name in _BETTER for row in _best(rows, name)}
    return Block(title, pd.DataFrame(cells).fillna(""), _GROUPS, bold)


def _best(rows: Sequence[Row], name: str) -> list[int]:
    """The winners of each contest. The best 1-NNA is the nearest to chance."""
    contests: dict[str, dict[int, float]] = {}
    for index, (_, draws, contest) in enumerate(rows):
        draws = draws.reindex(columns=[name, "nna_chance", "copy_verdict"])
        value = draws[name].mean()
        if contest is not None and pd.notna(value) and "copies" not in set(draws.copy_verdict):
            loss = {"lower": value, "higher": -value, "": abs(value - draws.nna_chance.mean())}
            contests.setdefault(contest, {})[index] = loss[_BETTER[name]]
    return [
        index
        for losses in contests.values()
        for index, loss in losses.items()
        if len(losses) > 1 and loss <= (least := min(losses.values())) + 1e-9 * abs(least)
    ]


def score_table(
    scores: Mapping[str, Scores],
    format: str = "markdown",
    *,
    intervals: bool = False,
    published: str | None = None,
) -> str:
    """One table of several models' scores, with CD and EMD side by side and the best in bold.

    Args:
        scores: each model's scores by its name, as `evaluate_many` returns them.
        format: "markdown", "latex" (a float that needs booktabs and graphicx), or "csv" (unscaled).
        intervals: whether to show the 95% intervals of COV and 1-NNA. A CSV always has them.
        published: "airplane", "chair" or "car" adds the 1-NNA that papers print under the same protocol.

    Example:
        >>> chairs = pointdrift.read("chairs/")
        >>> scores = pointdrift.evaluate_many({"A": chairs[:3], "B": chairs[3:6]}, chairs[6:], "cd")
        >>> r"\\toprule" in pointdrift.score_table(scores, "latex")
        True
    """
    if len({(one.protocol, one.references, one.point_choice) for one in scores.values()}) != 1:
        raise InputError("A table takes one or more models' scores, all of one protocol and references.")
    first = next(iter(scores.values()))
    printed = require_layout(format, published, first.protocol)
    rows = [Row({"Model": name}, pd.DataFrame([one.as_row()]), "") for name, one in scores.items()]
    for train in dict.fromkeys(one.train for one in scores.values() if one.train):
        rows.append(
            Row({"Model": f"{train.samples:,} training shapes"}, pd.DataFrame([train.as_row()]), None)
        )
    data = pd.concat([row.draws.assign(model=row.labels["Model"]) for row in rows], ignore_index=True)
    if format == "csv":
        return csv_text(data[["model", *data.columns.drop("model")]]).rstrip("\n")
    columns = {name: column for name, column in SCORE_COLUMNS.items() if name in data}
    title = (
        f"Protocol {first.protocol} ({PROTOCOLS[first.protocol].summary}), {first.references:,} references."
    )
    block, notes = score_block(title, rows, columns, intervals), _notes(scores, intervals)
    if printed:
        block = _with_printed(block, printed)
        if {first.references, *data.samples} != {printed.references}:
            notes.append(
                f"Warning: the printed rows are for {printed.references} samples and as many references. "
                "1-NNA depends on these numbers, so the measured rows do not compare with them."
            )
    return (markdown([block], notes) if format == "markdown" else latex_float(block, notes)).rstrip("\n")


def require_layout(format: str, published: str | None, protocol: str) -> Published | None:
    """Refuse a table that cannot be made, before the work. Return its published rows."""
    if format not in ("markdown", "latex", "csv"):
        raise InputError(f"There is no table format {format!r}. Choose from markdown, latex, csv.")
    if published and format == "csv":
        raise InputError("A CSV holds only measured scores. Choose another format for published rows.")
    return published_rows(published, protocol) if published else None


def _notes(scores: Mapping[str, Scores], intervals: bool) -> list[str]:
    first = next(iter(scores.values()))
    ideals = dict.fromkeys(
        f"{100 * one.nna_chance:.1f} for {one.samples:,} samples" for one in scores.values()
    )
    warned: dict[str, list[str]] = {}
    for name, one in scores.items():
        for warning in one.warnings:
            warned.setdefault(warning, []).append(name)
    notes = [
        f"{SCALES_NOTE} The ideal 1-NNA is {' and '.join(ideals)}.",
        first.point_choice,
        len(scores) > 1 and BOLD_NOTE,
        intervals and f"In brackets: {first.interval_method}.",
        *(f"Warning for {', '.join(names)}: {warning}" for warning, names in warned.items()),
    ]
    return [note for note in notes if note]


def _with_printed(block: Block, printed: Published) -> Block:
    headings = ["Model", SCORE_COLUMNS["nna_cd"][0], SCORE_COLUMNS["nna_emd"][0]]
    rows = pd.DataFrame([(name, *figures) for name, figures in printed.rows.items()], columns=headings)
    cells = pd.concat([block.cells, rows.reindex(columns=block.cells.columns)], ignore_index=True).fillna("")
    return replace(block, cells=cells, parts={len(block.cells): f"As printed in {printed.source}"})

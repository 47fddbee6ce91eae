"""What `pointdrift inspect` writes and prints."""

from pathlib import Path

import pandas as pd
from tabulate import tabulate

from pointdrift.report.figure import save_figure
from pointdrift.report.table import Block, save_table
from pointdrift.report.trajectories.figures import comparison, formation, telling_steps
from pointdrift.trajectories.store import Trajectories
from pointdrift.trajectories.tables import Diagnostics

_FIGURES = {
    stem: [f"{stem}.{suffix}" for suffix in ("png", "svg", "pdf")] for stem in ("overview", "formation")
}
_TABLES = ["steps.csv", "paths.csv", "clusters.csv"]
_SUMMARY = ["summary.csv", "summary.md", "summary.tex"]
FILES = [*_FIGURES["overview"], *_FIGURES["formation"], *_TABLES, *_SUMMARY]

_NO_DRIFT = (
    "Left out: drift alignment (eq. 13) and the split into drift and injected noise. They need the model's "
    "drift; give --means. move_alignment is eq. 13 for the whole move."
)
_NO_MODEL = (
    "Left out: drift fields, noise error, excess error and the prior gap, which need the model and its "
    "schedule, and distances to the data, which need the data."
)


def save_inspection(folder: Path, name: str, run: Trajectories, found: Diagnostics) -> str:
    """Write `FILES`, which are two figures and four tables, and return the summary as text."""
    groups, states, points, dimensions = run.positions.shape
    source = f" ({run.metadata['source']})" if "source" in run.metadata else ""
    size = f"{groups} {run.group}(s) of {points:,} points in {dimensions}D, {states - 1:,} steps"
    about = f"{name}{source}: {size}."
    figures = {
        "overview": comparison(name, {name: found}, name, run),
        "formation": formation(name, {name: run}, {name: telling_steps(found)}),
    }
    for stem, figure in figures.items():
        save_figure(figure, [folder / file for file in _FIGURES[stem]], about)
    for file in _TABLES:
        save_table([folder / file], getattr(found, Path(file).stem), [])

    cells = _summary_cells(found)
    left_out = [_NO_MODEL] if "alignment" in found.steps else [_NO_DRIFT, _NO_MODEL]
    save_table([folder / file for file in _SUMMARY], found.summary, [Block(about, cells)], left_out)
    return "\n\n".join([about, tabulate(cells, "keys", showindex=False, disable_numparse=True), *left_out])


def _summary_cells(found: Diagnostics) -> pd.DataFrame:
    values = found.summary.drop(columns=found.group)
    cells = values.agg(["mean", "min", "max"] if len(values) > 1 else ["mean"]).T
    return cells.map(lambda value: "none" if pd.isna(value) else f"{value:.4g}").reset_index(names="measure")

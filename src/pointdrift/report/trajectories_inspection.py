"""What `pointdrift inspect` writes and prints."""

from pathlib import Path

import pandas as pd
from tabulate import tabulate

from pointdrift.files import write_text
from pointdrift.report.figure import save_figure
from pointdrift.report.table import Block, save_table
from pointdrift.report.trajectories import comparison, formation, telling_steps
from pointdrift.trajectories.store import Trajectories
from pointdrift.trajectories.tables import Diagnostics

_NO_DRIFT = (
    "Left out: drift alignment (eq. 13) and the split into drift and injected noise. They need the model's "
    "drift; give --means. move_alignment is eq. 13 for the whole move."
)
_NO_MODEL = (
    "Left out: drift fields, noise error, excess error and the prior gap, which need the model and its "
    "schedule, and distances to the data, which need the data."
)


def save_inspection(folder: Path, name: str, run: Trajectories, found: Diagnostics) -> str:
    """Write two figures and four tables, and return the summary as text."""
    groups, states, points, dimensions = run.positions.shape
    source = f" ({run.notes['source']})" if "source" in run.notes else ""
    size = f"{groups} {run.group}(s) of {points:,} points in {dimensions}D, {states - 1:,} steps"
    about = f"{name}{source}: {size}."
    figures = {
        "overview": comparison(name, {name: found}, name, run),
        "formation": formation(name, {name: run}, {name: telling_steps(found)}),
    }
    for stem, figure in figures.items():
        save_figure(figure, [folder / f"{stem}.{suffix}" for suffix in ("png", "svg", "pdf")], about)
    for stem in ("steps", "paths", "clusters"):
        write_text(folder / f"{stem}.csv", getattr(found, stem).to_csv(index=False))

    cells = _summary_cells(found)
    left_out = [_NO_MODEL] if "alignment" in found.steps else [_NO_DRIFT, _NO_MODEL]
    paths = [folder / f"summary.{suffix}" for suffix in ("csv", "md", "tex")]
    save_table(paths, found.summary, [Block(about, cells)], left_out)
    return "\n\n".join([about, tabulate(cells, "keys", showindex=False, disable_numparse=True), *left_out])


def _summary_cells(found: Diagnostics) -> pd.DataFrame:
    values = found.summary.drop(columns=found.group)
    cells = values.agg(["mean", "min", "max"] if len(values) > 1 else ["mean"]).T
    return cells.map(lambda value: "none" if pd.isna(value) else f"{value:.4g}").reset_index(names="measure")

"""What `inspect` writes and prints."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from tabulate import tabulate

from pointdrift.report.figure import save_figure
from pointdrift.report.table import Block, save_table
from pointdrift.report.trajectories.drift import draw_fields
from pointdrift.report.trajectories.figures import comparison, formation, telling_steps
from pointdrift.trajectories.tables import Inspected

#: Runs by name. The first leads.
Runs = Mapping[str, Inspected]
_FORMATS = ("png", "svg", "pdf")
_TABLES = ["steps.csv", "paths.csv", "clusters.csv"]
_SUMMARY = ["summary.csv", "summary.md", "summary.tex"]
FILES = [
    *(f"{stem}.{suffix}" for stem in ("overview", "formation") for suffix in _FORMATS),
    *_TABLES,
    *_SUMMARY,
]


def joined(runs: Runs, table: str) -> pd.DataFrame:
    """That table of every run. With several, a first column `run` names them."""
    tables = {name: getattr(inspected.found, table) for name, inspected in runs.items()}
    if len(tables) == 1:
        return next(iter(tables.values()))
    return pd.concat(tables, names=["run"]).reset_index(level=0).reset_index(drop=True)


def save_inspection(folder: Path, runs: Runs) -> None:
    """Write `FILES`, and the first run's drift fields if it has them."""

    def formats(stem: str) -> list[Path]:
        return [folder / f"{stem}.{suffix}" for suffix in _FORMATS]

    drawn = {name: _drawable(inspected) for name, inspected in runs.items()}
    (lead, first), title = next(iter(drawn.items())), ", ".join(runs)
    models, note = {name: run.found for name, run in runs.items()}, " ".join(map(_size, runs, runs.values()))
    if any(inspected.run.positions.shape[-1] > 3 for inspected in runs.values()):
        note += " Points are drawn on the two principal axes of the final state."
    if len(runs) > 1:
        note += f" Panels of one run show {lead}."
    save_figure(comparison(title, models, lead, first.run, first.data), formats("overview"), note)
    steps = {name: telling_steps(found) for name, found in models.items()}
    save_figure(
        formation(title, {name: run.run for name, run in drawn.items()}, steps), formats("formation"), note
    )
    if first.fields is not None:
        draw_fields(formats("drift"), first.fields, f"Drift of {lead}", _size(lead, first))
    for file in _TABLES:
        save_table([folder / file], joined(runs, Path(file).stem), [])
    save_table([folder / file for file in _SUMMARY], joined(runs, "summary"), _blocks(runs), left_out(runs))


def describe(runs: Runs) -> str:
    """The summary as text."""
    tables = (
        f"{block.title}\n\n{tabulate(block.cells, 'keys', showindex=False, disable_numparse=True)}"
        for block in _blocks(runs)
    )
    return "\n\n".join([*tables, *left_out(runs)])


def left_out(runs: Runs) -> list[str]:
    return list(dict.fromkeys(sentence for inspected in runs.values() for sentence in inspected.left_out))


def _drawable(inspected: Inspected) -> Inspected:
    """The first group in 2D or 3D. More dimensions are projected, and a line gets a second axis of zeros."""
    positions, data = inspected.run.positions[:1], inspected.data
    if (dimensions := positions.shape[-1]) in (2, 3):
        return inspected
    final = positions[0, -1]
    axes = (
        np.eye(1, 2)
        if dimensions == 1
        else np.linalg.svd(final - final.mean(0), full_matrices=False)[2][:2].T
    )
    run = replace(inspected.run, positions=positions @ axes)
    return replace(inspected, run=run, data=None if data is None else data @ axes)


def _size(name: str, inspected: Inspected) -> str:
    run = inspected.run
    groups, states, points, dimensions = run.positions.shape
    source = f" ({run.metadata['source']})" if "source" in run.metadata else ""
    size = f"{groups} {run.group}(s) of {points:,} points in {dimensions}D, {states - 1:,} steps"
    return f"{name}{source}: {size}."


def _blocks(runs: Runs) -> list[Block]:
    blocks = []
    for name, inspected in runs.items():
        values = inspected.found.summary.drop(columns=inspected.found.group)
        cells = values.agg(["mean", "min", "max"] if len(values) > 1 else ["mean"]).T
        cells = cells.map(lambda value: "none" if pd.isna(value) else f"{value:.4g}")
        blocks.append(Block(_size(name, inspected), cells.reset_index(names="measure")))
    return blocks

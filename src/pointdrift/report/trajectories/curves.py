"""Panels that draw diagnostics. A line is the mean over seeds or shapes, and its band is their range."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pointdrift.trajectories.tables import Diagnostics

#: Models by name. Each keeps the colour of its place in every panel.
Compared = Mapping[str, Diagnostics]

_ACROSS = {
    "step": "sampler step (0 is noise)",
    "t": "diffusion time t (0 is data)",
    "progress": "share of the sampler's steps (0 is noise)",
    "k": "clusters K",
    "epoch": "epoch",
}


def model_style(index: int, count: int) -> dict[str, Any]:
    """Earlier lines are wider, so that models that agree do not hide each other."""
    return {"color": f"C{index}", "linewidth": 1.1 + 1.1 * max(0, min(count, 3) - 1 - index)}


def curve(axes: Axes, table: pd.DataFrame, column: str, across: str = "step", **style: Any) -> None:
    spread = table.groupby(across)[column].agg(["mean", "min", "max"]).dropna()
    marker = "o" if len(spread) == 1 else None
    line = axes.plot(spread.index, spread["mean"], **{"marker": marker, **style})[0]
    axes.fill_between(spread.index, spread["min"], spread["max"], color=line.get_color(), alpha=0.18, lw=0)
    axes.set_xlabel(_ACROSS[across])


def on_one_axis(models: Compared, across: str = "step") -> tuple[dict[str, pd.DataFrame], str]:
    """Each model's `steps`, and the column to draw them over.

    Samplers with different counts of steps are set side by side by the share of their steps that they have
    taken. Their velocities are then per whole run, so that the area under one is the path's length.
    """
    tables = {name: found.steps for name, found in models.items()}
    if len({tuple(table[across].unique()) for table in tables.values() if across in table}) == 1:
        return tables, across
    for name, table in tables.items():
        count = table["step"].max() + 1
        tables[name] = table.assign(progress=table["step"] / count, **count * table.filter(like="velocity"))
    return tables, "progress"


def compare(axes: Axes, models: Compared, column: str, across: str = "step", **labels: Any) -> None:
    """One column of `steps`, with a line for each model that has it."""
    tables, across = on_one_axis(
        {name: found for name, found in models.items() if column in found.steps}, across
    )
    for index, name in enumerate(models):
        if name in tables:
            curve(axes, tables[name], column, across, label=name, **model_style(index, len(models)))
    if column.endswith("velocity"):
        labels["ylabel"] = "mean distance per step" + " × steps" * (across == "progress")
    axes.set(**labels)


def alignment_panel(axes: Axes, models: Compared, title: str) -> None:
    """Eq. 13, or the same cosine for the whole move where the drift is unknown."""
    tables, across = on_one_axis(models)
    for index, (name, table) in enumerate(tables.items()):
        # Without noise, the last move points at the destination by definition.
        steps = table[table["step"] < max(1, table["step"].max())]
        column, own = ("alignment", "learned drift") if "alignment" in steps else ("move_alignment", "move")
        label = own if len(models) == 1 else name if column == "alignment" else f"{name} (whole move)"
        curve(axes, steps, column, across, color=f"C{index}", label=label)
        if "alignment_as_published" in steps:
            curve(
                axes,
                steps,
                "alignment_as_published",
                across,
                color="0.3",
                ls="--",
                label="the authors' method",
            )
    axes.set(title=title, ylabel="cosine with the way to the end")
    axes.set_ylim(min(0, axes.get_ylim()[0]), 1.03)
    axes.legend(loc="best")


def velocity_panel(axes: Axes, found: Diagnostics, title: str) -> None:
    curve(axes, found.steps, "velocity", color="k", label="whole move")
    if "drift_velocity" in found.steps:
        curve(axes, found.steps, "noise_velocity", color="C4", ls="--", label="injected noise")
        curve(axes, found.steps, "drift_velocity", color="C0", label="model's drift")
        axes.legend(loc="best")
    axes.set(title=title, ylabel="mean distance per step", ylim=(0, 1.08 * axes.get_ylim()[1]))


def displacement_panel(axes: Axes, models: Compared, title: str, column: str = "displacement") -> None:
    """Histograms on shared bins, over the trajectories of every seed or shape."""
    values = {name: found.paths[column].to_numpy() for name, found in models.items() if column in found.paths}
    edges = np.linspace(0, 1.1 * max(np.quantile(each, 0.999) for each in values.values()) or 1.0, 81)
    for name, each in values.items():
        shares = np.histogram(each, edges)[0] / len(each)
        axes.plot(
            (edges[1:] + edges[:-1]) / 2,
            shares,
            ds="steps-mid",
            label=name,
            **model_style(list(models).index(name), len(models)),
        )
    axes.set(title=title, xlabel="path length", ylabel="share of trajectories")


def phases_panel(axes: Axes, found: Diagnostics, title: str) -> None:
    """The gap to the final cloud, with the median bounds of formation."""
    start, end = found.summary[["formation_step", "refinement_step"]].median()
    curve(axes, found.steps, "shape_gap", color="k")
    axes.axvspan(start, end, color="C2", alpha=0.14, lw=0, label=f"formation: {start:g} to {end:g}")
    settled = found.summary["settled_step"].median()
    axes.axvline(settled, ymax=0.82, color="C1", ls=":", label=f"half are settled: {settled:g}")
    axes.set(title=title, ylabel="distance to the final cloud", ylim=(0, 1.25 * axes.get_ylim()[1]))
    axes.legend(loc="upper left")


def choice_of_k_panel(axes: Axes, found: Diagnostics, title: str) -> None:
    if found.clusters.empty:
        left_out(axes, title, "too few distinct trajectories")
        return
    curve(axes, found.clusters, "unexplained", "k", color="k", marker="o", label="variance unexplained")
    curve(axes, found.clusters, "silhouette", "k", color="0.55", marker="s", label="silhouette")
    axes.set(title=title, xticks=found.clusters["k"].unique(), ylim=(0, 1))
    axes.legend(loc="upper right")


def left_out(axes: Axes, title: str, why: str) -> None:
    axes.set_title(title)
    axes.text(0.5, 0.5, f"Left out:\n{why}", ha="center", va="center", color="0.4", transform=axes.transAxes)
    axes.set_axis_off()

"""Figure 8: sample quality over training, for both priors."""

from collections.abc import Iterable

import pandas as pd
from matplotlib.figure import Figure

from pointdrift.files import StrPath
from pointdrift.report.diffpcg.labels import PRIORS, distinct, provenance
from pointdrift.report.diffpcg.stored import measured
from pointdrift.report.figure import new_figure, save_figure


def training_figure(curves: pd.DataFrame) -> Figure:
    """Nothing is smoothed: a moving average would carry the first, very poor snapshot into all the others."""
    categories = curves.groupby("category", sort=False)
    columns = min(3, len(categories))
    rows = -(-len(categories) // columns)
    figure = new_figure(max(5.5, 3.4 * columns), 2.7 * rows + 0.4)
    for index, (category, frame) in enumerate(categories, start=1):
        axes = figure.add_subplot(rows, columns, index)
        for colour, (variant, name) in zip(("C1", "C0"), PRIORS.items(), strict=True):
            seeds = frame[frame.variant == variant].pivot(index="step", columns="seed", values="mmd_cd") * 1e3
            axes.plot(seeds, color=colour, alpha=0.3, linewidth=0.9)
            axes.plot(seeds.mean(axis=1), color=colour, marker="o", markersize=2.5, label=name)
        axes.set(title=category, xlabel="Training step", ylabel="MMD-CD × 10³")
        # The first snapshots are so poor that they would flatten the rest.
        axes.set_ylim(0.95e3 * frame.mmd_cd.min(), 1.5e3 * frame.mmd_cd.quantile(0.8))
    figure.axes[0].legend()
    return figure


def draw_curves(paths: Iterable[StrPath], progress: Iterable[StrPath]) -> None:
    curves = measured(progress)
    seeds = curves.seed.nunique()
    lines = f"Bold: the mean of {seeds} seeds. Faint: each seed." if seeds > 1 else "One seed."
    note = (
        f"{provenance(distinct(curves.source), distinct(curves['size']))} {lines} Not smoothed. "
        f"{distinct(curves.shapes)} samples and references of {distinct(curves.points)} points. "
        "The first snapshots may lie above the axis."
    )
    save_figure(training_figure(curves), paths, note)

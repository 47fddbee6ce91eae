"""Figures of any model's trajectories: the layout of InJecteD's Figures 1 to 3, and of its Figure 4."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pointdrift.report.figure import new_figure
from pointdrift.report.trajectories.clouds import (
    Array,
    clusters_panel,
    corners,
    frame,
    paths_panel,
    scatter,
    viewed,
)
from pointdrift.report.trajectories.curves import (
    Compared,
    alignment_panel,
    choice_of_k_panel,
    compare,
    displacement_panel,
    left_out,
    phases_panel,
    velocity_panel,
)
from pointdrift.trajectories.store import Trajectories
from pointdrift.trajectories.tables import Diagnostics

#: The inches that a panel takes, across and down.
PANEL = (3.2, 2.9)


def overview(title: str, models: Compared, lead: str, run: Trajectories, data: Array) -> Figure:
    """The paper's six panels and the phases. `run` is the lead model's, and so is every panel but (c)."""
    figure, grid = panels(title, 2)
    _six_panels(grid, models, lead, run, {lead: models[lead]})
    scatter(grid[0, 0], data, "k", 7 if len(data) < 500 else 4)
    for axes, name in zip(grid[0], ("(a) Data", grid[0, 1].get_title()), strict=False):
        frame(axes, name, corners(data), corners(run.positions[0, -1]))
    return figure


def comparison(
    title: str, models: Compared, lead: str, run: Trajectories, data: Array | None = None
) -> Figure:
    """`overview` with the start where there is no `data`, and a row that compares the models."""
    figure, grid = panels(title, 3)
    _six_panels(grid, models, lead, run, models)
    shown = _first_cloud(run)[0] if data is None else viewed(data, run.metadata.get("up", "y"))
    scatter(grid[0, 0], shown)
    frame(grid[0, 0], "(a) Start" if data is None else "(a) Data", corners(shown))
    drift, settled, excess, choice = grid[2]
    if any("drift_velocity" in found.steps for found in models.values()):
        compare(drift, models, "drift_velocity", title="(h) Model's drift")
    else:
        left_out(drift, "(h) Model's drift", "trajectories alone cannot tell\ndrift from injected noise")
    compare(settled, models, "settled", title="(i) Settled", ylabel="share of points", ylim=(0, 1.03))
    if any("excess_error" in found.steps for found in models.values()):
        compare(excess, models, "excess_error", "t", title="(j) Excess error", ylabel="mean square, in ε")
    else:
        left_out(excess, "(j) Excess error", "it needs the model")
    choice_of_k_panel(choice, models[lead], "(k) Choice of K")
    return figure


def formation(title: str, runs: Mapping[str, Trajectories], steps: Mapping[str, Sequence[int]]) -> Figure:
    """A row for each run: its first seed or shape at the given steps, all on one scale."""
    columns = max(map(len, steps.values()))
    figure = new_figure(2.1 * columns, 2.4 * len(runs) + 0.55)
    figure.suptitle(title)
    for row, (name, run) in enumerate(runs.items()):
        clouds = _first_cloud(run)[list(steps[name])]
        boxes = corners(clouds[0], 0.98), corners(clouds[-1])
        for column, (step, cloud) in enumerate(zip(steps[name], clouds, strict=True)):
            axes = figure.add_subplot(len(runs), columns, row * columns + column + 1)
            scatter(axes, cloud, size=3 if cloud.shape[1] == 2 else 6)
            t = run.times[step]
            when = f"step {step}, t = {t:.4g}" if isinstance(t, np.floating) else f"step {step}, t = {t}"
            frame(axes, f"{name}: {when}" if len(runs) > 1 else when, *boxes)
    return figure


def telling_steps(found: Diagnostics) -> list[int]:
    """Up to six steps that show a shape forming, however unevenly the sampler spreads that work."""
    gap = np.append(found.steps.groupby("step")["shape_gap"].mean(), 0)
    reached = [
        len(gap) - int(np.argmax(gap[::-1] >= share * gap.max())) - 1 for share in (0.85, 0.7, 0.5, 0.3)
    ]
    return sorted({0, *reached, len(gap) - 1})


def panels(title: str, rows: int) -> tuple[Figure, np.ndarray]:
    figure = new_figure(4 * PANEL[0], rows * PANEL[1] + 0.6)
    figure.suptitle(title)
    return figure, figure.subplots(rows, 4)


def name_models(axes: Axes) -> None:
    """A legend above the curves, for the panel that names the models' colours."""
    names = len(axes.get_legend_handles_labels()[1])
    axes.set_ylim(top=axes.get_ylim()[1] * (1 + 0.14 * names))
    axes.legend(loc="upper right", labelspacing=0.25)


def _six_panels(grid: np.ndarray, models: Compared, lead: str, run: Trajectories, aligned: Compared) -> None:
    positions, found = _first_cloud(run), models[lead]
    scatter(grid[0, 1], positions[-1], size=4 if positions.shape[2] == 2 else 8)
    frame(grid[0, 1], f"{positions.shape[1]:,} generated points", corners(positions[-1]))
    alignment_panel(grid[0, 2], aligned, "(b) Alignment")
    displacement_panel(grid[0, 3], models, "(c) Displacement")
    if len(models) > 1:
        name_models(grid[0, 3])
    paths_panel(grid[1, 0], positions, "(d) Trajectories, from ring to dot")
    labels = found.paths["cluster"].to_numpy()[: positions.shape[1]]
    clusters_panel(grid[1, 1], positions[-1], labels, "(e) Final points by trajectory cluster")
    velocity_panel(grid[1, 2], found, "(f) Velocity")
    phases_panel(grid[1, 3], found, "(g) Phases")


def _first_cloud(run: Trajectories) -> Array:
    return viewed(run.positions[0], run.metadata.get("up", "y"))

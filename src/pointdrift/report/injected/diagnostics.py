"""The configurations side by side: their samples, their training, and the drift apart from the noise."""

from collections.abc import Iterable
from typing import Any

from matplotlib.figure import SubFigure

from pointdrift.files import StrPath
from pointdrift.report.figure import new_figure, save_figure
from pointdrift.report.injected.stored import Stored
from pointdrift.report.trajectories.clouds import corners, frame, scatter
from pointdrift.report.trajectories.curves import choice_of_k_panel, compare, curve, displacement_panel
from pointdrift.report.trajectories.figures import PANEL

_MOST_RINGED = 40


def draw_diagnostics(paths: Iterable[StrPath], **where: Any) -> None:
    stored = Stored(**where)
    models, moving, lead = stored.models, stored.moving, stored.models[stored.lead]
    figure = new_figure(4 * PANEL[0], 3 * PANEL[1] + 0.6)
    figure.suptitle(f"{stored.name}: the configurations side by side")
    layout = figure.add_gridspec(2, 1, height_ratios=[1, 2])
    top, bottom = (figure.add_subfigure(layout[row]) for row in (0, 1))
    _samples(top, stored)
    (loss, error, excess, choice), (drift, path, gap, settled) = bottom.subplots(2, 4)

    for index, config in enumerate(models):
        curve(loss, stored.table(config, "loss"), "loss", "epoch", color=f"C{index}", lw=0.9)
    loss.set(title="(a) Training loss", ylabel="mean square, in ε (tuned: in v)")
    for index, found in enumerate(models.values()):
        unseen = found.steps.groupby("t")["held_out_error"].mean()
        error.plot(unseen, color=f"C{index}", ls=":", lw=1, label=None if index else "held-out points")
    error.legend(handles=error.lines[:1], loc="upper right")
    compare(error, models, "noise_error", "t", title="(b) Noise error", ylabel="mean square, in ε")
    error.set_ylim(0, min(2.5, error.get_ylim()[1]))
    compare(excess, models, "excess_error", "t", title="(c) Excess over the optimal denoiser")
    excess.legend(loc="upper right")
    choice_of_k_panel(choice, lead, f"(d) Choice of K, {stored.lead}")

    compare(drift, moving, "drift_velocity", title="(e) Drift's velocity")
    displacement_panel(path, moving, "(f) Drift's displacement", "drift_displacement")
    compare(gap, moving, "shape_gap", title="(g) Shape forming", ylabel="distance to the final cloud")
    compare(settled, moving, "settled", title="(h) Settled", ylabel="share of points", ylim=(0, 1.03))
    if len(moving) > len(models):
        settled.legend(loc="upper left")
    save_figure(figure, paths, stored.note(bands=True))


def _samples(figure: SubFigure, stored: Stored) -> None:
    """Where a model has memorised, its samples avoid the rings."""
    figure.suptitle(
        "The first seed's samples, with rings on held-out points", fontsize="medium", color="0.35"
    )
    data, row = stored.data, figure.subplots(1, len(stored.methods), squeeze=False)[0]
    for index, (axes, (config, found)) in enumerate(zip(row, stored.methods.items(), strict=True)):
        scatter(axes, stored.run(config).positions[0, -1], f"C{index}")
        axes.plot(*data.held_out[:_MOST_RINGED].T, "o", color="k", fillstyle="none", ms=5, mew=0.6)
        w2, memorisation = found.summary[["w2", "memorisation"]].mean()
        title = f"{config}\nW2 {w2:.3f}, memorisation {memorisation:z.2f}"
        frame(axes, title, 1.05 * corners(data.train))

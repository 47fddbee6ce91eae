"""The schedules, and the forward process on the data."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from pointdrift.files import StrPath
from pointdrift.report.figure import new_figure, save_figure
from pointdrift.report.injected.stored import Stored
from pointdrift.report.trajectories.clouds import corners, frame, scatter
from pointdrift.report.trajectories.curves import model_style


def draw_process(paths: Iterable[StrPath], **where: Any) -> None:
    stored = Stored(**where)
    figure = new_figure(12.6, 5.8)
    figure.suptitle(f"{stored.name}: the forward process")
    layout = figure.add_gridspec(2, 1, height_ratios=[1.2, 1])
    top, bottom = (figure.add_subfigure(layout[row]) for row in (0, 1))
    beta, signal, gap = top.subplots(1, 3)
    for index, (config, found) in enumerate(stored.models.items()):
        alpha_bar = np.array(found.metadata["alpha_bar"][::-1])
        style = {"label": config, **model_style(index, len(stored.models))}
        beta.plot(range(1, len(alpha_bar)), 1 - alpha_bar[1:] / alpha_bar[:-1], **style)
        signal.plot(alpha_bar, **style)
        bar = gap.barh(config, found.summary["prior_gap"].iloc[0], color=f"C{index}")
        gap.bar_label(bar, fmt="%.3f", padding=3, fontsize=8)
    across = "diffusion time t (0 is data)"
    beta.set(title="(a) Noise added by a step", xlabel=across, ylabel="β")
    beta.legend()
    signal.set(title="(b) Signal left", xlabel=across, ylabel="ᾱ", ylim=(0, 1.03))
    gap.set(title="(c) Last noised distribution against N(0, I)", xlabel="KL divergence, nats", xmargin=0.2)
    gap.invert_yaxis()

    forward = stored.table(stored.lead, "forward")
    bottom.suptitle(f"(d) The training points under the schedule of {stored.lead}", fontsize="medium")
    for axes, (t, rows) in zip(bottom.subplots(1, forward["t"].nunique()), forward.groupby("t"), strict=True):
        scatter(axes, rows[["x", "y"]].to_numpy(), "k", 3)
        frame(axes, f"t = {t}", corners(forward[["x", "y"]].to_numpy()))
    save_figure(figure, paths, stored.note())

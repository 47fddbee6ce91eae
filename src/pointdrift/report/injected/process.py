"""The schedules, and the forward process on the data."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from pointdrift.files import StrPath
from pointdrift.report.figure import new_figure, save_figure
from pointdrift.report.injected.stored import Stored
from pointdrift.report.trajectories_clouds import frame, scatter


def draw_process(stored: Stored, paths: Iterable[StrPath]) -> None:
    figure = new_figure(12.6, 5.8)
    figure.suptitle(f"{stored.name}: the forward process")
    layout = figure.add_gridspec(2, 6, height_ratios=[1.15, 1])
    beta, signal, gap = (figure.add_subplot(layout[0, start : start + 2]) for start in (0, 2, 4))
    for index, (config, found) in enumerate(stored.models.items()):
        alpha_bar = np.array(found.notes["alpha_bar"][::-1])
        # Configurations share schedules, so each line is dashed in turn with the others.
        style: dict[str, Any] = {"color": f"C{index}", "ls": (3 * index, (6, 3)), "label": config}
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
    for column, (t, rows) in enumerate(forward.groupby("t")):
        axes = figure.add_subplot(layout[1, column])
        scatter(axes, rows[["x", "y"]].to_numpy(), "k", 3)
        frame(axes, forward[["x", "y"]].to_numpy(), f"t = {t}" if column else f"(d) {stored.lead}, t = 0")
    save_figure(figure, paths, stored.note())

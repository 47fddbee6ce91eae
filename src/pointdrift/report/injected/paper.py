"""InJecteD's own figures, for any data set."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from pointdrift.files import StrPath
from pointdrift.report.figure import save_figure
from pointdrift.report.injected.stored import Stored, made_from
from pointdrift.report.trajectories.drift import draw_fields
from pointdrift.report.trajectories.figures import formation, overview


def draw_overview(paths: Iterable[StrPath], **where: Any) -> None:
    """Figures 1 to 3."""
    stored = Stored(**where)
    points = np.concatenate([stored.data.train, stored.data.held_out])
    title = f"{stored.name}: trajectories of {stored.lead}"
    figure = overview(title, stored.moving, stored.lead, stored.run(stored.lead), points)
    save_figure(figure, paths, stored.note(bands=True))


def draw_formation(paths: Iterable[StrPath], **where: Any) -> None:
    """Figure 4, with the starting noise before it."""
    stored = Stored(**where)
    lead, run = stored.lead, stored.run(stored.lead)
    title = f"{run.metadata['name']}: from noise to shape, by {lead}"
    figure = formation(title, {lead: run}, {lead: range(0, len(run.times), 10)})
    save_figure(figure, paths, made_from(run.metadata))


def draw_drift(paths: Iterable[StrPath], **where: Any) -> None:
    stored = Stored(**where)
    title = f"{stored.name}: drift of {stored.lead}"
    draw_fields(paths, stored.table(stored.lead, "fields"), title, stored.note())

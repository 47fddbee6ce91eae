"""The plot style, and how a figure is saved."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from pointdrift.files import PROJECT, StrPath, atomic

# Without dates, the same figure is the same file.
_UNDATED: dict[str, dict[str, Any]] = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


def new_figure(width: float, height: float) -> Figure:
    """An empty figure in the project's style; sizes are in inches."""
    matplotlib.style.use(PROJECT / "resources" / "style.mplstyle")
    return Figure(figsize=(width, height))


def save_figure(figure: Figure, paths: Iterable[StrPath], note: str = "") -> None:
    """Write one file a path, by its suffix. `note` says which data and settings made the figure."""
    if note:
        figure.supxlabel(note, fontsize=7.5, color="0.35", wrap=True)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # Lay out once, not once a format.
    for path in paths:
        with atomic(path) as scratch:
            figure.savefig(scratch, metadata=_UNDATED.get(Path(path).suffix))

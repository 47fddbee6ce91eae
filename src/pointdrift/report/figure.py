"""The plot style, and how a figure is saved."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from pointdrift.files import PROJECT, StrPath, atomic

# Without dates, the same figure is the same file.
_UNDATED: dict[str, dict[str, Any]] = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


def new_figure(width: float, height: float) -> Figure:
    """An empty figure in the project's style; sizes are in inches."""
    matplotlib.style.use(PROJECT / "resources" / "style.mplstyle")
    return Figure(figsize=(width, height))


def _wrapped(text: str, font: FontProperties, inches: float) -> str:
    """matplotlib would wrap anew for each format, into more lines than the layout left room for."""
    room, lines = 0.93 * 72 * inches, [""]  # Hinting widens a PNG's letters.
    for word in text.split():
        longer = f"{lines[-1]} {word}".lstrip()
        if lines[-1] and text_to_path.get_text_width_height_descent(longer, font, ismath=False)[0] > room:
            lines.append(word)
        else:
            lines[-1] = longer
    return "\n".join(lines)


def save_figure(figure: Figure, paths: Iterable[StrPath], note: str = "") -> None:
    """Write one file a path, by its suffix. `note` says which data and settings made the figure."""
    if note:
        font = FontProperties(size=7.5)
        figure.supxlabel(_wrapped(note, font, figure.get_figwidth()), fontproperties=font, color="0.35")
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # Lay out once, not once a format.
    for path in paths:
        with atomic(path) as scratch:
            figure.savefig(scratch, metadata=_UNDATED.get(Path(path).suffix))

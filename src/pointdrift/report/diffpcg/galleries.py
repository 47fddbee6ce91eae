"""Figures 1, 6, 7 and 9: rendered shapes, in a grid."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from pointdrift.files import StrPath, read_versioned
from pointdrift.report.diffpcg.labels import provenance
from pointdrift.report.figure import new_figure, save_figure

FORMAT_VERSION = 1
#: Categories in one figure. The renders of any others are files of their own.
MOST_CATEGORIES = 6


@dataclass(frozen=True)
class Row:
    """One method's renders of one category."""

    tiles: list[np.ndarray]
    category: str
    method: str
    points: int
    source: str


def read_row(path: StrPath) -> Row:
    with Image.open(path) as image:
        metadata = read_versioned(path, image.info["pointdrift"], FORMAT_VERSION)[1]
        tiles = np.split(np.asarray(image), image.width // image.height, axis=1)
    return Row(tiles, *(metadata[key] for key in ("category", "method", "points", "source")))


def _grid(cells: Sequence[Sequence[np.ndarray]], rows: Sequence[str], columns: Sequence[str]) -> Figure:
    widths = [cell.shape[1] / cell.shape[0] for cell in cells[0]]
    tile = min(2.0, 11 / sum(widths))
    figure = new_figure(max(5, tile * sum(widths) + 0.5), tile * len(rows) + 0.6)
    grid = figure.subplots(len(rows), len(columns), squeeze=False, width_ratios=widths)
    for (i, j), axes in np.ndenumerate(grid):
        axes.imshow(cells[i][j], interpolation="none")
        axes.set(xticks=[], yticks=[], frame_on=False)
        axes.set(title="" if i else columns[j], ylabel="" if j else rows[i])
    return figure


def samples_figure(rows: Sequence[Row]) -> Figure:
    """A row for each category."""
    shown = rows[:MOST_CATEGORIES]
    return _grid([[np.hstack(row.tiles)] for row in shown], [row.category for row in shown], [""])


def comparison_figure(rows: Sequence[Row], names: Mapping[str, str]) -> Figure:
    """A row for each method, with the categories side by side."""
    categories = list(dict.fromkeys(row.category for row in rows))[:MOST_CATEGORIES]
    methods = {row.method: row.points for row in rows}
    each = min(max(1, 6 // len(categories)), *(len(row.tiles) for row in rows))
    tiles = {(row.method, row.category): np.hstack(row.tiles[:each]) for row in rows}
    labels = [f"{names.get(method, method)}\n{points:,} points" for method, points in methods.items()]
    return _grid(
        [[tiles[method, category] for category in categories] for method in methods], labels, categories
    )


def draw_gallery(
    paths: Iterable[StrPath], renders: Iterable[StrPath], size: str, names: Mapping[str, str] | None = None
) -> None:
    """With `names` for the methods, a row for each of them. Otherwise a row for each category."""
    rows = [read_row(path) for path in renders]
    note = f"{provenance(rows[0].source, size)} The first shapes of each set, not a selection."
    save_figure(comparison_figure(rows, names) if names else samples_figure(rows), paths, note)

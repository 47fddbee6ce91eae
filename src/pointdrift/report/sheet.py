"""A sheet of rendered shapes, with a labelled block of rows for each set."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from pointdrift.report.figure import new_figure

_MOST_COLUMNS = 8
_DOTS_PER_INCH = 170


def sheet(sets: Sequence[tuple[str, Sequence[np.ndarray]]]) -> Figure:
    """Each set is a label and its pictures. Sets of one picture each stand side by side."""
    single = all(len(tiles) == 1 for _, tiles in sets)
    blocks = (
        [[(label, tile) for label, (tile,) in sets]]
        if single
        else [[(label, tile) for tile in tiles] for label, tiles in sets]
    )
    columns = min(_MOST_COLUMNS, max(map(len, blocks)))
    rows = [block[start : start + columns] for block in blocks for start in range(0, len(block), columns)]
    side = len(rows[0][0][1]) / _DOTS_PER_INCH
    figure = new_figure(side * columns + 0.4, side * len(rows) + 0.4)
    for (i, j), axes in np.ndenumerate(figure.subplots(len(rows), columns, squeeze=False)):
        axes.set(xticks=[], yticks=[], frame_on=False)
        if j < len(rows[i]):
            label, tile = rows[i][j]
            axes.imshow(tile, interpolation="none")
            axes.set(title=label if single else "", ylabel="" if single or j else label)
    return figure

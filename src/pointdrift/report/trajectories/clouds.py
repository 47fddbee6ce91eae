"""Panels that draw points and their paths, in 2D or, seen from one side, in 3D."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from numpy.typing import NDArray

from pointdrift.data.frames import turn_up
from pointdrift.report.camera import camera_axes

Array = NDArray[np.floating]

_MOST_DRAWN = 5000


def viewed(points: Array, up: str = "y") -> Array:
    """3D points as (right, up, towards the viewer) from a fixed camera. 2D points stay as they are."""
    if points.shape[-1] == 2:
        return points
    return turn_up(points, up, "y") @ camera_axes().T


def corners(points: Array, share: float = 0.996) -> Array:
    """Two corners of the box that holds `share` of the points on each axis, so that strays do not count."""
    return np.quantile(points[..., :2].reshape(-1, 2), [(1 - share) / 2, (1 + share) / 2], axis=0)


def frame(axes: Axes, title: str, *boxes: Array) -> None:
    """A bare square panel around the given `corners`."""
    low, high = corners(np.concatenate(boxes), 1)
    middle, half = (low + high) / 2, 0.55 * (high - low).max() or 1.0
    axes.set(xlim=(middle[0] - half, middle[0] + half), ylim=(middle[1] - half, middle[1] + half))
    axes.set(aspect="equal", title=title)
    axes.set_axis_off()


def scatter(axes: Axes, points: Array, colour: str = "C0", size: float = 4) -> None:
    """`points` come from `viewed`. In 3D their colour shows depth."""
    points = points[_drawn(points)]
    paint = colour if points.shape[1] == 2 else points[:, 2]
    axes.scatter(points[:, 0], points[:, 1], size, paint, linewidths=0, rasterized=True)


def clusters_panel(axes: Axes, final: Array, labels: NDArray[np.integer], title: str) -> None:
    order = _drawn(final)
    palette = to_rgba_array([f"C{label}" for label in range(labels.max() + 1)])
    axes.scatter(final[order, 0], final[order, 1], 6, palette[labels[order]], linewidths=0, rasterized=True)
    frame(axes, title, corners(final))


def paths_panel(axes: Axes, positions: Array, title: str) -> None:
    """Ten trajectories over the final cloud, each from a ring to a dot."""
    paths = positions[:, :: max(1, positions.shape[1] // 10)][:, :10, :2]
    scatter(axes, positions[-1, :, :2], "0.82")
    for path in paths.transpose(1, 0, 2):
        colour = axes.plot(*path.T, linewidth=0.7)[0].get_color()
        axes.plot(*path[0], "o", color=colour, markerfacecolor="white", markersize=4.5)
        axes.plot(*path[-1], "o", color=colour, markersize=4.5)
    frame(axes, title, corners(paths, 1), corners(positions[-1]))


def _drawn(points: Array) -> NDArray[np.int64]:
    """Which points to draw, the farthest first."""
    rows = np.arange(0, len(points), -(-len(points) // _MOST_DRAWN))
    return rows if points.shape[1] == 2 else rows[np.argsort(points[rows, 2])]

"""The forward and backward drift over the plane, and where the model falls short of the optimal denoiser."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.image import AxesImage

from pointdrift.files import StrPath
from pointdrift.report.figure import new_figure, save_figure

_ROWS = {"forward": "forward drift (eq. 10)", "backward": "learned drift (eq. 12)"}
_KEY = " Arrows show direction only. The cyan line encloses 99% of the noised data."


def draw_fields(paths: Iterable[StrPath], fields: pd.DataFrame, title: str, note: str) -> None:
    fields = fields.copy()
    for name in _ROWS:
        fields[name] = np.hypot(fields[f"{name}_dx"], fields[f"{name}_dy"])
    strongest = np.quantile(fields[list(_ROWS)], 0.995)
    strength, excess = LogNorm(strongest / 300, strongest, clip=True), LogNorm(1e-3, 1e2, clip=True)

    figure = new_figure(12.4, 7.4)
    figure.suptitle(title)
    grid = figure.subplots(3, fields["t"].nunique(), squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    for column, (t, field) in zip(grid.T, fields.groupby("t", sort=False), strict=True):
        column[0].set_title(f"diffusion time t = {t}")
        for axes, name in zip(column, _ROWS, strict=False):
            drift_image = _heat_map(axes, field, name, strength, "viridis")
            _arrows(axes, field, name)
        excess_image = _heat_map(column[2], field, "excess_error", excess, "magma")
        _outline(column[2], field)
    for axes, label in zip(grid[:, 0], [*_ROWS.values(), "excess error"], strict=True):
        axes.set_ylabel(label)
    figure.colorbar(drift_image, ax=grid[:2], label="length of the drift", aspect=40, pad=0.01, format="%g")
    figure.colorbar(excess_image, ax=grid[2], label="mean square, in ε", aspect=20, pad=0.01, format="%g")
    save_figure(figure, paths, f"{note} Panels span ±{fields['x'].max():.3g}.{_KEY}")


def _square(field: pd.DataFrame, column: str) -> np.ndarray:
    """A column as an image, with x across."""
    return field[column].to_numpy().reshape(field["x"].nunique(), -1).T


def _heat_map(axes: Axes, field: pd.DataFrame, column: str, norm: LogNorm, colours: str) -> AxesImage:
    edge, image = field["x"].max(), _square(field, column)
    extent = (-edge, edge, -edge, edge)
    return axes.imshow(image, colours, norm, origin="lower", extent=extent, interpolation="none")


def _arrows(axes: Axes, field: pd.DataFrame, name: str) -> None:
    columns = ("x", "y", f"{name}_dx", f"{name}_dy", name)
    x, y, dx, dy, length = (_square(field, column)[2::4, 2::4] for column in columns)
    length = length.clip(min=1e-12)
    axes.quiver(x, y, dx / length, dy / length, color="white", scale=21, width=0.006, pivot="middle")


def _outline(axes: Axes, field: pd.DataFrame) -> None:
    density = np.exp(_square(field, "log_density") - field["log_density"].max())
    rising = np.sort(density, axis=None)
    level = rising[np.searchsorted(rising.cumsum(), 0.01 * rising.sum())]
    axes.contour(_square(field, "x"), _square(field, "y"), density, [level], colors="cyan", linewidths=0.7)

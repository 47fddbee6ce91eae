"""`pointdrift.render`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pointdrift.api.arguments import require_choice, require_count
from pointdrift.data.readers.cloudsets import as_cloud_set
from pointdrift.errors import InputError
from pointdrift.files import StrPath
from pointdrift.report.camera import VIEW, View
from pointdrift.report.figure import save_figure
from pointdrift.report.render import render_cloud
from pointdrift.report.sheet import sheet
from pointdrift.runtime.progress import progress

_SUFFIXES = (".png", ".jpg", ".jpeg", ".pdf", ".svg")
_MOST_SHAPES = 256


def render(
    clouds: Any,
    path: StrPath,
    *,
    labels: Sequence[str] | None = None,
    view: View | None = None,
    up: str = "y",
    shapes: int = 32,
    points: int = 8192,
    pixels: int = 320,
    rays: int = 16,
) -> None:
    """Draw clouds as small spheres, on one sheet. Each fills its own tile, whatever its size.

    Args:
        clouds: a cloud, a stack, a list of clouds or a path. A dict of those draws each under its label.
        path: a .png, .jpg, .pdf or .svg file.
        labels: one for each cloud, or for each entry of a dict in place of its key.
        view: the camera's azimuth and elevation, in degrees. By default it looks at 3D shapes that face -Z
            from the front, a little aside and above, and straight at 2D clouds.
        up: the vertical axis of 3D clouds.
        shapes: the most to draw of each set. The sheet says if a set has more.
        points: the most to draw of each cloud.
        pixels, rays: the side of a tile, and the samples per pixel.

    Example:
        >>> chairs = pointdrift.read("chairs/")
        >>> pointdrift.render({"first": chairs[:2], "last": chairs[-2:]}, "chairs.png", view=(90, 10))
    """
    require_choice(f"{Path(path).name}: the suffix", Path(path).suffix.lower(), _SUFFIXES)
    require_choice("up", up, ("x", "y", "z"))
    for name, value, least, most in ("shapes", shapes, 1, _MOST_SHAPES), ("points", points, 1, 65_536):
        require_count(name, value, least, most)
    for name, value, least, most in ("pixels", pixels, 32, 2048), ("rays", rays, 1, 1024):
        require_count(name, value, least, most)
    if view is not None and not (len(view) == 2 and np.isfinite(view).all() and abs(view[1]) <= 90):
        raise InputError(f"view is {view}. Give an azimuth, and an elevation from -90 to 90, in degrees.")
    sets = _labelled(clouds, labels)
    if (count := sum(min(shapes, len(members)) for _, members in sets)) > _MOST_SHAPES or not sets:
        raise InputError(
            f"{Path(path).name}: would show {count:,} shapes, and a sheet takes 1 to {_MOST_SHAPES}."
        )

    def tile(cloud: np.ndarray) -> np.ndarray:
        cloud = np.random.default_rng(0).permutation(cloud)[:points]
        if cloud.shape[1] == 2:
            return render_cloud(np.pad(cloud, ((0, 0), (0, 1))), "y", pixels, rays, view or (0, 0))
        return render_cloud(cloud, up, pixels, rays, view or VIEW)

    tiles = [(label, [*map(tile, progress(members[:shapes], what="rendering"))]) for label, members in sets]
    cut = [f"{label or 'The set'} has {len(members):,}." for label, members in sets if len(members) > shapes]
    save_figure(sheet(tiles), [path], " ".join([f"Shown: the first {shapes} shapes.", *cut]) if cut else "")


def _labelled(clouds: Any, labels: Sequence[str] | None) -> list[tuple[str, list[np.ndarray]]]:
    given = clouds if isinstance(clouds, Mapping) else {"": clouds}
    sets = [(str(key), as_cloud_set(value, str(key) or "clouds").clouds) for key, value in given.items()]
    if labels is None:
        return sets
    labels, members = [labels] if isinstance(labels, str) else labels, [members for _, members in sets]
    if len(sets) == 1 and len(labels) > 1:
        members = [[cloud] for cloud in members[0]]
    if len(labels) != len(members):
        raise InputError(
            f"There are {len(labels)} label(s) for {len(members)} shapes or sets. Give one for each."
        )
    return list(zip(map(str, labels), members, strict=True))

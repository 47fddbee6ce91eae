"""Clouds as small spheres, path-traced by Mitsuba."""

from collections.abc import Mapping, Sequence
from typing import Any

import mitsuba as mi
import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from pointdrift.data.frames import turn_up
from pointdrift.files import StrPath, atomic, versioned
from pointdrift.report.camera import VIEW, View, camera_axes
from pointdrift.report.diffpcg.galleries import FORMAT_VERSION

_DISTANCE = 4.2
#: From lower down, the floor would cut across the picture or hide the shape.
_LEAST_FLOOR_ELEVATION = 10


def _framed(cloud: np.ndarray) -> np.ndarray:
    """Centred, with a box diagonal of 1. A stray point does not shrink the shape."""
    low, high = np.quantile(cloud, [0.003, 0.997], axis=0)
    return (cloud - (low + high) / 2) / (np.linalg.norm(high - low) or 1)


def _scene(points: np.ndarray, pixels: int, view: View) -> dict[str, Any]:
    transform, (_, upward, backward) = mi.ScalarTransform4f, camera_axes(view)
    # Spheres just cover a surface, so thin shapes get smaller ones.
    some = points[:: max(1, len(points) // 256)]
    gaps = np.linalg.norm(some[:, None] - some, axis=-1) + 9 * np.eye(len(some))
    radius = float(np.clip(0.95 * np.median(gaps.min(1)) * (len(some) / len(points)) ** 0.5, 0.004, 0.03))
    low, high = np.quantile(points, [0.003, 0.997], axis=0)
    colours = 0.04 + 0.72 * np.clip((points - low) / np.maximum(high - low, 1e-6), 0, 1)[:, [2, 1, 0]] ** 1.3
    spheres = {
        f"point{index}": {
            "type": "sphere",
            "center": point,
            "radius": radius,
            "bsdf": {"type": "diffuse", "reflectance": {"type": "rgb", "value": colour}},
        }
        for index, (point, colour) in enumerate(zip(points.tolist(), colours.tolist(), strict=True))
    }
    # Together these light an open floor to just over white, so that only its shadow shows.
    floor = {
        "sky": {"type": "constant", "radiance": 0.85},
        "sun": {"type": "directional", "direction": [0.15, -1, 0.3], "irradiance": 0.9},
        "floor": {
            "type": "rectangle",
            "to_world": transform().translate([0, low[1] - 0.03, 0]).rotate([1, 0, 0], -90).scale(9),
            "bsdf": {"type": "diffuse", "reflectance": 1.0},
        },
    }
    return {
        "type": "scene",
        "integrator": {"type": "path", "max_depth": 3},
        "sensor": {
            "type": "perspective",
            "fov": 14,
            "to_world": transform().look_at(_DISTANCE * backward, [0, -0.01, 0], upward),
            "sampler": {"type": "multijitter"},
            "film": {"type": "hdrfilm", "width": pixels, "height": pixels, "rfilter": {"type": "box"}},
        },
        **(floor if view[1] >= _LEAST_FLOOR_ELEVATION else {"sky": {"type": "constant", "radiance": 1.0}}),
        **spheres,
    }


def render_cloud(cloud: np.ndarray, up: str, pixels: int, rays: int, view: View = VIEW) -> np.ndarray:
    """A square RGB picture that the cloud fills, whatever its units."""
    mi.set_variant("scalar_rgb")
    scene = mi.load_dict(_scene(_framed(turn_up(cloud, up, "y")), pixels, view), parallel=False)
    return (255 * np.array(mi.render(scene, spp=rays)).clip(0, 1) ** (1 / 2.2)).astype(np.uint8)


def render_row(
    path: StrPath, clouds: Sequence[np.ndarray], up: str, pixels: int, rays: int, metadata: Mapping[str, Any]
) -> None:
    """Write the clouds side by side as a PNG that carries `metadata`."""
    row, text = np.hstack([render_cloud(cloud, up, pixels, rays) for cloud in clouds]), PngInfo()
    text.add_text("pointdrift", versioned(FORMAT_VERSION, {**metadata, "points": len(clouds[0])}))
    with atomic(path) as scratch:
        Image.fromarray(row).save(scratch, pnginfo=text)

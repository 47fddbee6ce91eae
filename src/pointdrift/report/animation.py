"""Noise becoming a sample, as a GIF that is small enough for a README."""

import math
from pathlib import Path

import numpy as np
from matplotlib.font_manager import findfont
from PIL import Image, ImageColor, ImageDraw, ImageFont

from pointdrift.data.planar import load_planar
from pointdrift.files import StrPath, atomic
from pointdrift.report.camera import VIEW, camera_axes
from pointdrift.report.page.scenes import BACKGROUND, PALETTE, Scene, planar_scene, shape_scene

SIDE = 360
_FOOT = 44
#: Frames are drawn this many times larger and then reduced, which smooths the discs.
_FINER = 2
_FORMING, _TURNING = 51, 30
_MILLISECONDS, _PAUSE = 70, 1600


def animate_planar(folder: StrPath, path: StrPath) -> None:
    """From `injected/<dataset>/<config>`."""
    scene = planar_scene(folder, load_planar(Path(folder).with_name("data.parquet")).extent, points=1000)
    title = f"{scene.metadata['name']}, {scene.metadata['config']}"
    frames = []
    for moment in np.linspace(0, len(scene.steps) - 1, _FORMING):
        points, step = _at(scene, moment)
        frames.append(_frame(points, np.zeros(len(points)), 2.6, title, step, scene.metadata["source"]))
    _save(path, frames)


def animate_shape(folder: StrPath, path: StrPath) -> None:
    """From `diffpcg/<category>/<variant>`. The shape makes one turn, and ends it after it has formed."""
    scene = shape_scene(folder, shapes=1, frames=_FORMING, points=2048)
    title = f"{scene.metadata['category']}, {scene.metadata['variant']}"
    moments = np.pad(np.linspace(0, len(scene.steps) - 1, _FORMING), (0, _TURNING), "edge")
    radius = min(4.0, 100 / math.sqrt(scene.positions.shape[2]))
    frames = []
    for moment, turn in zip(moments, np.linspace(-360, 0, len(moments)), strict=True):
        points, step = _at(scene, moment)
        seen = points @ camera_axes((VIEW[0] + turn, VIEW[1])).T
        frames.append(_frame(seen[:, :2], seen[:, 2], radius, title, step, scene.metadata["source"]))
    _save(path, frames)


def _at(scene: Scene, moment: float) -> tuple[np.ndarray, str]:
    """The first group's points between two frames, and the words for the step last reached."""
    frame, share = int(moment), moment % 1
    here, then = scene.positions[0, [frame, math.ceil(moment)]]
    return here + share * (then - here), f"step {scene.steps[frame]} of {scene.steps[-1]}"


def _frame(
    points: np.ndarray, nearness: np.ndarray, radius: float, title: str, step: str, source: str
) -> Image.Image:
    """Discs from the back to the front, dimmer with distance, above two lines of text."""
    side, radius = SIDE * _FINER, radius * _FINER
    large = Image.new("RGB", (side, side), BACKGROUND)
    draw = ImageDraw.Draw(large)
    light = (0.9 + 0.5 * nearness).clip(0.35, 1)[:, None]
    hues = PALETTE[np.arange(len(points)) * len(PALETTE) // len(points)]
    colours = (light * hues + (1 - light) * ImageColor.getrgb(BACKGROUND)).astype(int).tolist()
    pixels = ((1 + points.clip(-2, 2) * [1, -1]) * side / 2).tolist()
    for index in nearness.argsort(kind="stable"):
        x, y = pixels[index]
        draw.ellipse((x - radius, y - radius, x + radius, y + radius), tuple(colours[index]), BACKGROUND)

    image = Image.new("RGB", (SIDE, SIDE + _FOOT), BACKGROUND)
    image.paste(large.reduce(_FINER))
    _write(image, title, (12, SIDE + 14), "ls", SIDE - 135, "#e8edf5")
    _write(image, step, (SIDE - 12, SIDE + 14), "rs", 110, "#e8edf5")
    _write(image, source, (12, SIDE + 33), "ls", SIDE - 24, "#9aa8bd")
    return image


def _write(
    image: Image.Image, text: str, place: tuple[int, int], anchor: str, room: int, colour: str
) -> None:
    font, text = ImageFont.truetype(findfont("DejaVu Sans"), 12), " ".join(text.split())
    while font.getlength(text) > room:
        text = text[:-2] + "…"
    ImageDraw.Draw(image).text(place, text, colour, font, anchor)


def _save(path: StrPath, frames: list[Image.Image]) -> None:
    """One palette for all frames, so that nothing flickers."""
    palette = frames[-1].quantize(64, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    with atomic(path) as scratch:
        durations = [_MILLISECONDS] * len(rest) + [_PAUSE]
        first.save(scratch, "gif", save_all=True, append_images=rest, duration=durations, loop=0)

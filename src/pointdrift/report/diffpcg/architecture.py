"""Figures 2 and 3: the model's outline and its flow, drawn with what a trained model computed."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import ConnectionPatch

from pointdrift.report.figure import new_figure
from pointdrift.report.trajectories.clouds import corners, frame, scatter, viewed

Anatomy = Mapping[str, np.ndarray]
_WIDTH, _HEIGHT = 11.0, 7.6
_LEFT, _RIGHT, _TOP, _BOTTOM = (0, 0.5), (1, 0.5), (0.5, 1), (0.5, 0)


def _place(figure: Figure, x: float, y: float, width: float, height: float) -> Axes:
    """A bare panel centred at (x, y), in inches."""
    axes = figure.add_axes(
        ((x - width / 2) / _WIDTH, (y - height / 2) / _HEIGHT, width / _WIDTH, height / _HEIGHT)
    )
    axes.set_axis_off()
    return axes


def _cloud(figure: Figure, x: float, y: float, points: np.ndarray, title: str) -> Axes:
    axes = _place(figure, x, y, 1.45, 1.45)
    scatter(axes, points, size=2.5)
    frame(axes, title, corners(points))
    return axes


def _vector(figure: Figure, x: float, y: float, values: np.ndarray, title: str) -> Axes:
    axes = _place(figure, x, y, 1.0, 0.55)
    axes.vlines(np.arange(len(values)), 0, values, colors="C0", linewidth=45 / len(values))
    axes.set(title=title, ylim=np.abs(values).max() * np.array([-1.05, 1.05]))
    return axes


def _arrow(
    start: Axes, end: Axes, label: str = "", ports: tuple = (_RIGHT, _LEFT), dashed: bool = False
) -> None:
    style: dict[str, Any] = {
        "arrowstyle": "-|>",
        "shrinkA": 3,
        "shrinkB": 3,
        "linestyle": "--" if dashed else "-",
        "color": "0.3",
    }
    arrow = ConnectionPatch(ports[0], ports[1], start.transAxes, end.transAxes, mutation_scale=11, **style)
    start.figure.add_artist(arrow)
    if label:
        start.annotate(label, (0.5, 0.5), (0, 4), arrow, "offset points", ha="center", annotation_clip=False)


def _denoiser(figure: Figure, x: float, y: float) -> Axes:
    axes = _place(figure, x, y, 1.45, 0.5)
    box = {"boxstyle": "round,pad=0.5", "facecolor": "#E4EFF7", "edgecolor": "C0"}
    axes.text(0.5, 0.5, "PointWiseNet\nSTN, KNN, VLAD", ha="center", va="center", bbox=box)
    return axes


def architecture_figure(activations: Anatomy, up: str) -> Figure:
    figure = new_figure(_WIDTH, _HEIGHT)
    figure.set_layout_engine("none")
    forward, reverse = viewed(activations["forward"], up), viewed(activations["reverse"], up)
    for y, title in [(7.35, "(a) Training"), (3.25, "(b) Generation")]:
        figure.text(0.01, y / _HEIGHT, title, weight="bold", size=10)

    shape = _cloud(figure, 1.0, 6.3, forward[0], "Shape, t = 0")
    voxels = _place(figure, 3.5, 6.3, 1.45, 1.45)
    cells = viewed(np.argwhere(activations["occupied"] > 0).astype(float), up)
    scatter(voxels, cells, size=2200 / len(activations["occupied"]) ** 2)
    frame(voxels, f"Occupied voxels, {len(activations['occupied'])}³", corners(cells))
    latent = _vector(figure, 6.9, 6.3, activations["latent"], "Latent z")
    _arrow(shape, voxels, "voxelise")
    _arrow(voxels, latent, "PVCNN")
    _arrow(latent, _vector(figure, 10.0, 6.3, activations["inverted"], "w, scored by N(0, I)"), "inverse CNF")
    noisy = _cloud(figure, 3.5, 4.45, forward[1], f"t = {activations['forward_times'][1]}")
    end = _cloud(figure, 1.0, 4.45, forward[2], f"t = {activations['forward_times'][2]}")
    _arrow(shape, noisy, "", ((1, 0.1), (0, 0.85)))
    figure.text(2.3 / _WIDTH, 5.42 / _HEIGHT, "add noise")
    _arrow(noisy, end, "more noise", (_LEFT, _RIGHT), dashed=True)
    network = _denoiser(figure, 6.9, 4.45)
    _arrow(noisy, network, "points and t")
    _arrow(latent, network, "", (_BOTTOM, _TOP))
    loss = _place(figure, 10.0, 4.45, 1.3, 0.5)
    loss.text(0.5, 0.5, "error against the\nnoise that was added", ha="center", va="center")
    _arrow(network, loss, "predicted noise")

    draw = _vector(figure, 1.0, 2.6, activations["flow"][0, 0], "w from N(0, I)")
    latent = _vector(figure, 3.9, 2.6, activations["flow"][-1, 0], "Latent z")
    _arrow(draw, latent, "CNF")
    titles = [f"t = {t}" for t in activations["reverse_times"]]
    start, middle, end = (
        _cloud(figure, x, 1.15, state, title)
        for x, state, title in zip((1.0, 6.9, 10.0), reverse, titles, strict=True)
    )
    network = _denoiser(figure, 3.9, 1.15)
    _arrow(start, network)
    _arrow(latent, network, "", (_BOTTOM, _TOP))
    _arrow(network, middle, "at every step")
    _arrow(middle, end, "last steps")
    return figure


def principal_plane(points: np.ndarray) -> np.ndarray:
    """The two directions, (D, 2), along which points (n, D) vary most."""
    return np.linalg.eigh(np.cov(points.T))[1][:, :-3:-1]


def flow_figure(activations: Anatomy) -> Figure:
    plane = principal_plane(activations["train_latents"])
    flow, train = activations["flow"] @ plane, activations["train_latents"] @ plane
    figure = new_figure(11, 2.9)
    *panels, last = figure.subplots(1, 5, sharex=True, sharey=True)
    angle = np.arctan2(*flow[0].T)
    for axes, step in zip(panels, np.linspace(0, len(flow) - 1, 4).round().astype(int), strict=True):
        axes.plot(*flow[: step + 1, :24].transpose(2, 0, 1), color="0.25", linewidth=0.6)
        axes.scatter(*flow[step].T, c=angle, cmap="hsv", s=6, alpha=0.7, linewidths=0)
        axes.set_title(f"Flow time {step / (len(flow) - 1):.2f}")
    last.scatter(*train.T, color="0.2", s=6, alpha=0.7, linewidths=0)
    last.set_title("Training shapes' latents")
    for axes in figure.axes:
        axes.set(aspect="equal", xlabel="First principal axis")
    panels[0].set_ylabel("Second principal axis")
    return figure

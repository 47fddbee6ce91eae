"""Figures 4 and 5: the denoiser's three stages, on one lightly noised shape."""

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from pointdrift.report.diffpcg.architecture import Anatomy, principal_plane
from pointdrift.report.figure import new_figure
from pointdrift.report.trajectories.clouds import corners, frame, scatter, viewed


def _spread(points: np.ndarray, count: int) -> list[int]:
    """Rows that are far from one another."""
    rows = [int(points[:, 1].argmax())]
    while len(rows) < count:
        rows.append(int(np.linalg.norm(points[:, None] - points[rows], axis=-1).min(1).argmax()))
    return rows


def neighbours_figure(activations: Anatomy, up: str) -> Figure:
    noisy, aligned = viewed(activations["noisy"], up), viewed(activations["aligned"], up)
    anchors, neighbours = aligned[: activations["anchors"]], activations["neighbours"]
    figure = new_figure(10, 4.6)
    before, after, near = figure.subplots(1, 3)
    scatter(before, noisy, size=7)
    frame(before, f"(a) Input at t = {activations['noisy_time']}", corners(noisy))
    scatter(after, aligned, size=7)
    frame(after, "(b) After the STN's rotation and shift [R | b]", corners(aligned))
    matrix = "\n".join(" ".join(f"{value:5.2f}" for value in row) for row in activations["affine"].T)
    after.text(0.5, 0, matrix, transform=after.transAxes, ha="center", va="top", family="monospace", size=8)
    scatter(near, aligned[:, :2], "0.82", size=7)
    near.scatter(*anchors.T[:2], s=14, color="0.15", marker="s", label=f"{len(anchors)} anchors")
    for index, row in enumerate(len(anchors) + np.array(_spread(aligned[len(anchors) :], 4))):
        edges = [(aligned[row, :2], anchor[:2]) for anchor in anchors[neighbours[row]]]
        near.add_collection(LineCollection(edges, colors=f"C{index}", linewidths=1.2))
        near.scatter(*aligned[row, :2], s=40, color=f"C{index}", edgecolors="white", zorder=3)
    frame(near, f"(c) Four points' {neighbours.shape[1]} nearest anchors", corners(aligned))
    near.legend(loc="upper center", bbox_to_anchor=(0.5, 0))
    return figure


def vlad_figure(activations: Anatomy, up: str) -> Figure:
    points, assignment, descriptors = (
        viewed(activations["noisy"], up),
        activations["assignment"],
        activations["descriptors"],
    )
    words = activations["words"]
    palette = colormaps["tab10" if len(words) <= 10 else "turbo"].resampled(max(10, len(words)))(
        range(len(words))
    )
    colours, order = palette[assignment.argmax(1)], points[:, 2].argsort()
    rows, plane = _spread(descriptors, 6), principal_plane(descriptors)
    figure = new_figure(12, 3.5)
    cloud, space, weights, lengths = figure.subplots(1, 4)

    cloud.scatter(*points[order].T[:2], c=colours[order], s=7, linewidths=0, rasterized=True)
    frame(cloud, "(a) Each point's strongest word", corners(points))
    space.scatter(*(descriptors @ plane).T, c=colours, s=4, alpha=0.5, linewidths=0, rasterized=True)
    space.scatter(
        *(words @ plane).T, c=palette, s=110, marker="*", edgecolors="black", linewidths=0.6, zorder=3
    )
    for number, row in enumerate(rows, start=1):
        tip, tail = descriptors[row] @ plane, (descriptors[row] - activations["residuals"][row]) @ plane
        space.annotate("", tip, tail, arrowprops={"arrowstyle": "-|>", "color": "0.15"})
        for axes, where in [(space, tip), (cloud, points[row, :2])]:
            axes.annotate(str(number), where, (2, 2), textcoords="offset points", weight="bold")
    space.set(
        title="(b) Descriptors, words (stars), residuals",
        xlabel="First principal axis",
        ylabel="Second principal axis",
    )
    figure.colorbar(weights.imshow(assignment[rows], cmap="Blues", vmin=0, vmax=1, aspect="auto"))
    weights.set(title="(c) Assignments a", xlabel="Word", ylabel="Point")
    weights.set_yticks(range(len(rows)), [str(number + 1) for number in range(len(rows))])
    norms = np.linalg.norm(activations["residuals"][order], axis=1)
    dots = lengths.scatter(*points[order].T[:2], c=norms, cmap="plasma", s=7, linewidths=0, rasterized=True)
    figure.colorbar(dots, shrink=0.7)
    frame(lengths, "(d) Length of the residual, eq. 13", corners(points))
    return figure

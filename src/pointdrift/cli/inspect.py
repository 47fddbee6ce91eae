"""`pointdrift inspect`: InJecteD's diagnostics for anyone's trajectories."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from pointdrift.cli.options import Overwrite
from pointdrift.cli.outputs import Outputs


def inspect(
    trajectories: Annotated[
        Path,
        typer.Argument(
            help="A .parquet table of point, step, x, y[, z], or a .npy, .npz or .pt array of "
            "steps × [runs ×] points × dimensions."
        ),
    ],
    out: Annotated[Path, typer.Option(help="The folder for the figures and tables.")],
    means: Annotated[
        Path | None,
        typer.Option(help="Each new state before its noise was added, in the same layout. Gives the drift."),
    ] = None,
    up: Annotated[
        Literal["x", "y", "z"] | None,
        typer.Option(help="The vertical axis in 3D; by default the file's, or y."),
    ] = None,
    step_axis: Annotated[
        int | None, typer.Option(min=0, max=2, help="The array's axis of steps, where that is not clear.")
    ] = None,
    noise: Annotated[
        Literal["first", "last"] | None,
        typer.Option(help="The end that sampling starts from, where that is not clear."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure and draw how samples move, in 2D or 3D."""
    from pointdrift.report.trajectories.inspection import FILES, save_inspection
    from pointdrift.trajectories.arrays import read_any_trajectories
    from pointdrift.trajectories.diagnose import diagnose

    inputs = [trajectories, means] if means else [trajectories]
    outputs = Outputs(out / "inspect", [out / name for name in FILES], inputs, overwrite)
    run, before_noise = read_any_trajectories(trajectories, means, step_axis, noise)
    if up:
        run.metadata["up"] = up
    found = diagnose(run, before_noise)
    with outputs.writing() as folder:
        summary = save_inspection(folder, trajectories.name, run, found)
    print(f"{summary}\nWrote the figures and tables to {out}")

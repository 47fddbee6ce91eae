"""`pointdrift inspect`: InJecteD's diagnostics for anyone's trajectories."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from pointdrift.errors import InputError


def inspect(
    trajectories: Annotated[
        Path,
        typer.Argument(
            help="A .parquet table of point, step, x, y[, z], or a .npy array of steps × points × "
            "dimensions. The first step is the noise."
        ),
    ],
    out: Annotated[Path, typer.Option(help="The folder for the figures and tables.")],
    means: Annotated[
        Path | None,
        typer.Option(help="Each state before its step added noise, in the same layout. Gives the drift."),
    ] = None,
    up: Annotated[
        Literal["x", "y", "z"] | None,
        typer.Option(help="The vertical axis in 3D; by default the file's, or y."),
    ] = None,
) -> None:
    """Measure and draw how samples move, in 2D or 3D."""
    from pointdrift.trajectories.arrays import read_any_trajectories

    run = read_any_trajectories(trajectories)
    before_noise = None if means is None else read_any_trajectories(means).positions
    if before_noise is not None and before_noise.shape != run.positions.shape:
        raise InputError(
            f"{means}: holds runs × steps × points × dimensions of {before_noise.shape}, and {trajectories} "
            f"of {run.positions.shape}. Save a mean for every state; the first is the start itself."
        )
    if up:
        run.notes["up"] = up
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{out}: cannot be made a folder ({error.strerror}). Give another --out.") from error

    from pointdrift.report.trajectories_inspection import save_inspection
    from pointdrift.trajectories.diagnose import diagnose

    print(save_inspection(out, trajectories.name, run, diagnose(run, before_noise)))
    print(f"Wrote the figures and tables to {out}")

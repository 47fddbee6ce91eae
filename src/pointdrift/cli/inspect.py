"""`pointdrift inspect`: InJecteD's diagnostics for anyone's trajectories."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import pointdrift
from pointdrift.cli.options import Axis, Overwrite, labelled
from pointdrift.cli.outputs import Outputs
from pointdrift.errors import InputError


def inspect(
    trajectories: Annotated[
        list[Path],
        typer.Argument(
            help="A .parquet table of point, step, x, y[, z], or a .npy, .npz or .pt array of "
            "steps × [runs ×] points × dimensions. Several are overlaid."
        ),
    ],
    out: Annotated[Path, typer.Option(help="The folder for the figures and tables.")],
    means: Annotated[
        list[Path] | None,
        typer.Option(help="Each new state before its noise was added. Gives the drift. One for each run."),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(help="The training points, in the same units, to score the samples against."),
    ] = None,
    up: Annotated[
        Axis | None, typer.Option(help="The vertical axis in 3D; by default the file's, or y.")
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
    """Measure and draw how samples move, in any number of dimensions."""
    from pointdrift.report.trajectories.inspection import FILES

    if means and len(means) != len(trajectories):
        raise InputError(
            f"--means is given {len(means)} time(s) for {len(trajectories)} run(s). Give it for each."
        )
    inputs = [*trajectories, *(means or []), *([data] if data else [])]
    outputs = Outputs(out / "inspect", [out / name for name in FILES], inputs, overwrite)
    runs = labelled(trajectories)
    before_noise = dict(zip(runs, means or [], strict=False))
    result = pointdrift.inspect(runs, before_noise, data=data, step_axis=step_axis, noise=noise, up=up)
    with outputs.writing() as folder:
        result.save(folder)
    print(f"{result}\nWrote the figures and tables to {out}")

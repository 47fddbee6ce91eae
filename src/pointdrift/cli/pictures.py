"""`pointdrift render`, `nearest` and `mesh`: clouds as a picture, or as surfaces."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import pointdrift
from pointdrift.cli.options import Axis, Clouds, Overwrite, labelled
from pointdrift.cli.outputs import Outputs
from pointdrift.errors import InputError


class WithLabels(TyperCommand):
    """`--labels` takes every word up to the next option. Typer's options take one word each."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words, taking = list[str](), False
        for word in args:
            if word.startswith("--"):
                taking = word == "--labels"
            elif taking and words[-1] != "--labels":
                words.append("--labels")
            words.append(word)
        return super().parse_args(ctx, words)


def render(
    clouds: Annotated[list[Path], typer.Argument(help="Clouds or meshes, stacks, or folders of them.")],
    out: Annotated[Path, typer.Option(help="A .png, .jpg, .pdf or .svg file.")],
    labels: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT...", help="One for each of CLOUDS; by default their names."),
    ] = None,
    view: Annotated[
        str | None, typer.Option(metavar="AZIMUTH,ELEVATION", help="In degrees; by default -135,20.")
    ] = None,
    up: Annotated[Axis, typer.Option(help="The vertical axis.")] = "y",
    shapes: Annotated[int, typer.Option(help="The most to draw of each of CLOUDS.")] = 32,
    pixels: Annotated[int, typer.Option(help="The side of one shape's picture.")] = 320,
    overwrite: Overwrite = False,
) -> None:
    """Draw point clouds on one sheet, with a block of rows for each of CLOUDS."""
    try:
        azimuth, elevation = map(float, view.split(",")) if view else (0, 0)
    except ValueError:
        raise InputError(f"--view {view}: is not two numbers. Write it as 45,20.") from None
    outputs, sets = Outputs(out, [out], clouds, overwrite), labelled(clouds)
    with outputs.writing() as folder:
        camera = (azimuth, elevation) if view else None
        names = labels or (None if len(sets) > 1 else [""])
        pointdrift.render(
            sets, folder / out.name, labels=names, view=camera, up=up, shapes=shapes, pixels=pixels
        )
    print(f"Wrote {out}")


def nearest(
    samples: Clouds,
    train: Annotated[Path, typer.Argument(help="The training shapes, in the same units and frame.")],
    out: Annotated[Path, typer.Option(help="A .png, .jpg, .pdf or .svg file.")],
    shapes: Annotated[int, typer.Option(min=1, max=32, help="How many of the first samples to show.")] = 8,
    neighbours: Annotated[int, typer.Option(min=1, max=7, help="Training shapes for each sample.")] = 3,
    up: Annotated[Axis, typer.Option(help="The vertical axis.")] = "y",
    overwrite: Overwrite = False,
) -> None:
    """Draw each sample beside its closest training shapes, by the Chamfer distance."""
    from pointdrift.data.readers.cloudsets import read_cloud_set
    from pointdrift.metrics.frames import frame_difference
    from pointdrift.metrics.inputs import as_sets
    from pointdrift.metrics.neighbours import nearest

    outputs = Outputs(out, [out], [samples, train], overwrite)
    made, seen = read_cloud_set(samples), read_cloud_set(train, scans=True)
    if difference := frame_difference(*as_sets(samples=made.clouds, train=seen.clouds)):
        print(f"Warning: the samples {difference.replace('references', 'training shapes')}.")
    found, distances = nearest(made.clouds[:shapes], seen.clouds, "cd", min(neighbours, len(seen.clouds)))
    rows = {}
    for name, cloud, indices, values in zip(made.names, made.clouds, found, distances, strict=False):
        rows[f"Sample {name}"] = [cloud, *(seen.clouds[index] for index in indices)]
        closest = (
            f"{seen.names[index]} (CD {value:.3g})" for index, value in zip(indices, values, strict=True)
        )
        print(f"{name}: {', '.join(closest)}")
    with outputs.writing() as folder:
        pointdrift.render(rows, folder / out.name, up=up, pixels=280)
    print(f"Wrote {out}. Each row has a sample, and then its closest training shapes.")


def mesh(
    clouds: Clouds,
    out: Annotated[Path, typer.Option(help="The folder for shape_0.ply and so on.")],
    overwrite: Overwrite = False,
) -> None:
    """Wrap each cloud in a closed surface. This needs Open3D."""
    from pointdrift.data.readers.cloudsets import read_shapes
    from pointdrift.measure.meshes import mesh_names, write_meshes

    shapes = read_shapes(clouds)
    outputs = Outputs(
        out / "shape.ply", [out / name for name in mesh_names(len(shapes))], [clouds], overwrite
    )
    with outputs.writing() as folder:
        write_meshes(folder / "meshes", shapes, clouds)
        for file in (folder / "meshes").iterdir():
            file.rename(folder / file.name)
    print(f"{out}: {len(shapes):,} mesh(es)")

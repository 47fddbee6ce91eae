"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Overwrite = Annotated[
    bool,
    typer.Option("--overwrite", help="Also replace files that this command did not write. Never an input."),
]
Device = Annotated[str, typer.Option(help="cpu, cuda, or auto: a GPU when there is one.")]
Denoiser = Annotated[
    str | None, typer.Option(metavar="FILE.py:CLASS", help="Your own torch module, for a model that has one.")
]
Clouds = Annotated[Path, typer.Argument(help="A cloud or mesh, a stack, or a folder of them.")]
Axis = Literal["x", "y", "z"]


def labelled(paths: list[Path]) -> dict[str, Path]:
    """The paths by their names, or in full where two share a name."""
    names = [path.absolute().name for path in paths]
    if len(set(names)) < len(names):
        names = list(map(str, paths))
    return {name if names.count(name) == 1 else f"{name} ({n + 1})": paths[n] for n, name in enumerate(names)}

"""The `pointdrift` command."""

import sys
from typing import Annotated

import typer

import pointdrift
from pointdrift.cli import evaluate, inspect, models, pictures, run, train
from pointdrift.errors import InputError

app = typer.Typer(
    help="Train point-cloud diffusion models, see how their samples move, and score them exactly.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(run.run)
app.command()(train.train)
app.command()(evaluate.evaluate)
app.command()(models.sample)
app.command()(models.reconstruct)
app.command()(models.interpolate)
app.command()(inspect.inspect)
app.command(cls=pictures.WithLabels)(pictures.render)
app.command()(pictures.nearest)
app.command()(pictures.mesh)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"pointdrift {pointdrift.__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:  # The system's messages name the file and the cause too.
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)

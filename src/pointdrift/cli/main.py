"""The `pointdrift` command."""

import sys

import typer

from pointdrift.cli import evaluate, inspect, models, run
from pointdrift.errors import InputError

app = typer.Typer(
    help="Train point-cloud diffusion models, see how their samples move, and score them exactly.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(run.run)
app.command()(evaluate.evaluate)
app.command()(models.sample)
app.command()(models.reconstruct)
app.command()(models.interpolate)
app.command()(inspect.inspect)


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:  # The system's messages name the file and the cause too.
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)

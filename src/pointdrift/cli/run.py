"""`pointdrift run`: the workflow, from wherever the package is installed."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from pointdrift.errors import InputError
from pointdrift.files import PROJECT


def run(
    context: typer.Context,
    preset: Annotated[
        str | None,
        typer.Option(help="Shipped settings: paper, as-published or smoke. A --configfile overrides them."),
    ] = None,
    configfile: Annotated[list[Path] | None, typer.Option(help="Your settings. May be repeated.")] = None,
    profile: Annotated[
        str | None, typer.Option(help="slurm, gpu, or a Snakemake profile of your own.")
    ] = None,
) -> None:
    """Run the workflow in this folder. Targets and all other arguments go to Snakemake."""
    files = [*([_preset(preset)] if preset else []), *(configfile or [])]
    for file in files:
        if not file.is_file():
            raise InputError(f"{file}: no such file. Give the path of a YAML file of settings.")
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(PROJECT / "Snakefile")]
    if files:
        command += ["--configfile", *(str(file.resolve()) for file in files)]
    if profile:
        shipped = PROJECT / "workflow" / "profiles" / profile
        command += ["--profile", str(shipped) if shipped.is_dir() and not Path(profile).is_dir() else profile]
    else:
        command += ["--cores", "all"]  # A later --cores wins.
    os.execv(sys.executable, command + context.args)


def _preset(name: str) -> Path:
    presets = {
        file.stem: file for file in sorted((PROJECT / "config").glob("*.yaml")) if file.stem != "config"
    }
    if name not in presets:
        raise InputError(f"--preset {name}: no such preset. Choose from {', '.join(presets)}.")
    return presets[name]

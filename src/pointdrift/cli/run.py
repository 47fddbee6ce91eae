"""`pointdrift run`: the workflow, from wherever the package is installed."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from pointdrift.errors import InputError
from pointdrift.files import PROJECT
from pointdrift.workflow.settings_file import read_settings_file


def run(
    context: typer.Context,
    preset: Annotated[
        str | None,
        typer.Option(help="Shipped settings: paper, modelnet, as-published or smoke. Yours override them."),
    ] = None,
    configfile: Annotated[list[Path] | None, typer.Option(help="Your settings. May be repeated.")] = None,
    profile: Annotated[
        list[str] | None,
        typer.Option(help="slurm, gpu, or a Snakemake profile of your own. May be repeated."),
    ] = None,
    partition: Annotated[str | None, typer.Option(help="SLURM partition of CPU jobs.")] = None,
    gpu_partition: Annotated[str | None, typer.Option(help="SLURM partition of GPU jobs, or none.")] = None,
    account: Annotated[str | None, typer.Option(help="SLURM account.")] = None,
    gres: Annotated[
        str | None, typer.Option(help="What a GPU job asks SLURM for, such as gpu:a100:1.")
    ] = None,
    max_minutes: Annotated[int | None, typer.Option(min=1, help="The partitions' time limit.")] = None,
    restart: Annotated[
        bool, typer.Option("--restart", help="First remove the lock that a killed run left in this folder.")
    ] = False,
) -> None:
    """Run the workflow in this folder. Targets and all other arguments go to Snakemake."""
    files = [*([_preset(preset)] if preset else []), *(configfile or [])]
    for file in files:
        read_settings_file(file)  # Snakemake reads it first, and names no line, or hangs on nested aliases.
    cluster = {
        "partition": partition,
        "gpu_partition": gpu_partition,
        "account": account,
        "gres": gres,
        "max_minutes": max_minutes,
    }
    for name, value in cluster.items():
        if value is not None:
            if not profile:
                raise InputError(f"--{name.replace('_', '-')} is for a cluster. Add --profile slurm.")
            os.environ[f"POINTDRIFT_{name.upper()}"] = str(value)

    command = [sys.executable, "-m", "snakemake", "--snakefile", str(PROJECT / "Snakefile")]
    if files:
        command += ["--configfile", *(str(file.resolve()) for file in files)]
    command += ["--rerun-incomplete"]
    for name in profile or []:
        command += ["--profile", _profile(name)]
    if not profile:
        command += ["--cores", "all"]  # A later --cores wins.
    if restart and (status := subprocess.call([*command, "--unlock", *context.args])):
        raise typer.Exit(status)
    os.execv(sys.executable, command + context.args)


def _preset(name: str) -> Path:
    presets = {
        file.stem: file for file in sorted((PROJECT / "config").glob("*.yaml")) if file.stem != "config"
    }
    if name not in presets:
        raise InputError(f"--preset {name}: no such preset. Choose from {', '.join(presets)}.")
    return presets[name]


def _profile(name: str) -> str:
    """A bare name is the shipped profile, even beside a folder of that name. `./slurm` is the user's."""
    shipped = {folder.name: str(folder) for folder in (PROJECT / "workflow" / "profiles").iterdir()}
    return shipped.get(name, name)

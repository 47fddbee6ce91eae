"""The commands that repeat a run, or make one of its files again."""

import json
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pointdrift.files import PROJECT, StrPath


def settings_arguments(configfiles: Iterable[StrPath], overrides: Mapping[str, Any]) -> list[str]:
    """The arguments of `pointdrift run` for Snakemake's `--configfile` and `--config`."""
    arguments = []
    for index, file in enumerate(Path(file).resolve() for file in configfiles):
        if (
            index == 0
            and file.parent == PROJECT / "config"
            and file.suffix == ".yaml"
            and file.stem != "config"
        ):
            arguments += ["--preset", file.stem]
        else:
            near = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
            arguments += ["--configfile", str(near)]
    # A mirror's address can hold a password, and changes no result.
    kept = {key: value for key, value in overrides.items() if key != "mirrors"}
    pairs = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in kept.items()]
    return [*arguments, "--config", *pairs] if pairs else arguments


def command(settings: Iterable[str], file: StrPath | None = None) -> str:
    """A shell command for the whole run, or one that makes `file` again and what it lacks before it."""
    target = ["--force", str(file)] if file else []
    return shlex.join(["pointdrift", "run", *target, *settings])

"""What every workflow script shares: its log, its record, and how it fails."""

import logging
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pointdrift.errors import InputError
from pointdrift.gpus import own_gpu
from pointdrift.runtime.progress import log
from pointdrift.workflow.records import Records


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Run a script's body, logging to the job's log file and the terminal."""
    title = " ".join([snakemake.rule, *snakemake.wildcards])
    to_file = logging.FileHandler(snakemake.log[0], mode="w", encoding="utf-8")
    to_file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    to_terminal = logging.StreamHandler()
    to_terminal.setFormatter(logging.Formatter("[%(title)s] %(message)s", defaults={"title": title}))
    to_terminal.setLevel(logging.INFO)
    log.handlers = [to_file, to_terminal]
    log.setLevel(logging.DEBUG)
    log.debug("started %s with %d thread(s) on %s", title, snakemake.threads, platform.node())
    try:
        with Records.of(snakemake.config).recording(snakemake) as needed:
            if not needed:
                log.info("another run has made this already")
                sys.exit(0)
            with own_gpu() if any(map(snakemake.resources.get, ("gpu", "gres"))) else nullcontext():
                yield
    except InputError as error:
        log.error("error: %s", error)
        sys.exit(2)
    except Exception:
        log.debug("failed", exc_info=True)
        raise
    log.debug("finished")


def user_denoiser(snakemake: Any, study: str, model: str) -> str | None:
    """The `file.py:Class` that the settings give for the model in this file, if it is a user's own."""
    settings = snakemake.config
    parts = Path(model).relative_to(Path("results", settings["name"])).parts
    variant = unquote(parts[2]) if parts[0] == study else None
    return settings[study]["models"].get(variant, {}).get("denoiser")

import shutil
import time
from pathlib import Path
from urllib.parse import unquote

from pointdrift.data.prepare import DamagedArchive, prepare
from pointdrift.data.readers.containers import read_file
from pointdrift.data.sources.catalogue import SOURCES
from pointdrift.data.splits import official_split
from pointdrift.errors import InputError
from pointdrift.workflow.job import job

with job(snakemake):
    inputs, wildcards, target = snakemake.input, snakemake.wildcards, Path(snakemake.output[0]).parent
    published = not snakemake.params.path
    deadline = time.monotonic() + 10  # Another run's fetch job removes a link for a moment as it starts.
    while not all(Path(file).exists() for file in inputs) and time.monotonic() < deadline:
        time.sleep(0.1)
    try:
        prepare(
            snakemake.params.path or inputs.archive,
            unquote(wildcards.category),
            target,
            up=wildcards.up,
            source=SOURCES[wildcards.data].title if published else None,
            split_of=official_split(read_file(inputs.split), inputs.split) if inputs.get("split") else None,
            repacked=inputs.get("repacked"),
            published=published,
        )
    except DamagedArchive as error:
        Path(inputs.archive).unlink(missing_ok=True)  # Only the link, so that the fetch job checks the file.
        raise InputError(f"{error}. Run again: the archive is then checked, and fetched anew.") from error
    # What was prepared from the files' earlier state is of no more use.
    for stale in set(target.parent.glob(f"{wildcards.up}-*")) - {target}:
        shutil.rmtree(stale)

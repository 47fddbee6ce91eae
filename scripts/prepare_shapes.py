import shutil
from pathlib import Path
from urllib.parse import unquote

from pointdrift.data.containers import read_file
from pointdrift.data.prepare import prepare
from pointdrift.data.sources import SOURCES
from pointdrift.data.splits import official_split
from pointdrift.job import job

with job(snakemake):
    inputs, wildcards, target = snakemake.input, snakemake.wildcards, Path(snakemake.output[0])
    prepare(
        snakemake.params.path or inputs.archive,
        unquote(wildcards.category),
        target,
        up=wildcards.up,
        source=None if snakemake.params.path else SOURCES[wildcards.data].title,
        split_of=official_split(read_file(inputs.split), inputs.split) if inputs.get("split") else None,
        repacked=inputs.get("repacked"),
    )
    # What was prepared from the files' earlier state is of no more use.
    for stale in set(target.parent.glob(f"{wildcards.up}-*")) - {target}:
        shutil.rmtree(stale)

from pathlib import Path

from pointdrift.data.builtin.generate import prepare_builtin
from pointdrift.workflow.job import job

with job(snakemake):
    prepare_builtin(snakemake.wildcards.category, Path(snakemake.output[0]).parent, snakemake.wildcards.up)

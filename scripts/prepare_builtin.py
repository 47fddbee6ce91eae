from pointdrift.data.builtin.generate import prepare_builtin
from pointdrift.job import job

with job(snakemake):
    prepare_builtin(snakemake.wildcards.category, snakemake.output[0], snakemake.wildcards.up)

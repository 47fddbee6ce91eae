from pkgutil import resolve_name

from pointdrift.workflow.job import job

with job(snakemake):
    resolve_name(snakemake.params.function)(snakemake.output, **snakemake.params.arguments)

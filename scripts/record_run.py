from pointdrift.workflow.job import job
from pointdrift.workflow.provenance import complete_run

with job(snakemake):
    complete_run(snakemake.output[0], snakemake.params.settings, snakemake.config["data"])

from pointdrift.data.cloudsets import write_cloud_set
from pointdrift.data.prepared import open_prepared
from pointdrift.data.references import choose_references
from pointdrift.job import job
from pointdrift.progress import log

with job(snakemake):
    category = open_prepared(snakemake.input[0])
    for finding in category.findings:
        log.debug(finding)
    write_cloud_set(snakemake.output[0], *choose_references(category, **snakemake.params.scoring))

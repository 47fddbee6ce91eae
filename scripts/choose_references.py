from pointdrift.data.prepared import open_prepared
from pointdrift.data.references import choose_references
from pointdrift.data.writers import write_cloud_set
from pointdrift.errors import InputError
from pointdrift.metrics.frames import frame_difference
from pointdrift.runtime.progress import log
from pointdrift.workflow.job import job

with job(snakemake):
    category = open_prepared(snakemake.input[0])
    for finding in category.findings:
        log.debug(finding)
    references, metadata = choose_references(category, **snakemake.params.scoring)
    if difference := frame_difference(category.splits["train"], references):
        raise InputError(
            f"{category.source}: {category.name}'s training shapes {difference}. "
            "Give both splits in the same units and frame."
        )
    write_cloud_set(snakemake.output[0], references, metadata)

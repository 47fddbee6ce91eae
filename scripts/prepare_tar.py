from pathlib import Path

from pointdrift.data.readers.containers import repack
from pointdrift.workflow.job import job

with job(snakemake):
    target = Path(snakemake.output[0])
    repack(snakemake.params.path, target)
    for stale in set(target.parent.glob("*.zip")) - {target}:
        stale.unlink()

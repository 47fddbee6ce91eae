from pathlib import Path

from pointdrift.data.containers import repack
from pointdrift.job import job

with job(snakemake):
    target = Path(snakemake.output[0])
    repack(snakemake.params.path, target)
    for stale in set(target.parent.glob("*.zip")) - {target}:
        stale.unlink()

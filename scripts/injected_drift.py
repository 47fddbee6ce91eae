from pointdrift.job import job
from pointdrift.report.injected.drift import draw_drift
from pointdrift.report.injected.stored import Stored

with job(snakemake):
    draw_drift(Stored(**snakemake.params.stored), snakemake.output)

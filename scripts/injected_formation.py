from pointdrift.job import job
from pointdrift.report.injected.paper import draw_formation
from pointdrift.report.injected.stored import Stored

with job(snakemake):
    draw_formation(Stored(**snakemake.params.stored), snakemake.output)

from pointdrift.job import job
from pointdrift.report.injected.paper import draw_overview
from pointdrift.report.injected.stored import Stored

with job(snakemake):
    draw_overview(Stored(**snakemake.params.stored), snakemake.output)

from pointdrift.job import job
from pointdrift.report.injected.process import draw_process
from pointdrift.report.injected.stored import Stored

with job(snakemake):
    draw_process(Stored(**snakemake.params.stored), snakemake.output)

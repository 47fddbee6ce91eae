from pointdrift.job import job
from pointdrift.report.injected.diagnostics import draw_diagnostics
from pointdrift.report.injected.stored import Stored

with job(snakemake):
    draw_diagnostics(Stored(**snakemake.params.stored), snakemake.output)

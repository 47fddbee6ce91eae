from pathlib import Path

from pointdrift.report.animation import animate_planar, animate_shape
from pointdrift.workflow.job import job

with job(snakemake):
    animate = {"2d": animate_planar, "3d": animate_shape}[snakemake.wildcards.space]
    animate(Path(snakemake.input[0]).parent, snakemake.output[0])

from pathlib import Path

from pointdrift.job import job
from pointdrift.report.trajectories_shapes import draw_formation

with job(snakemake):
    folders = [Path(path).parent for path in snakemake.input.trajectories]
    draw_formation({folder.name: folder for folder in folders}, snakemake.output)

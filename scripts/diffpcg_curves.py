from pointdrift.job import job
from pointdrift.report.diffpcg.curves import training_figure
from pointdrift.report.diffpcg.labels import distinct, provenance
from pointdrift.report.diffpcg.stored import measured
from pointdrift.report.figure import save_figure

with job(snakemake):
    curves = measured(snakemake.input.curves)
    note = (
        f"{provenance(distinct(curves.source), distinct(curves['size']))} Faint: raw. Solid: smoothed. "
        f"{distinct(curves.shapes)} samples and references of {distinct(curves.points)} points."
    )
    save_figure(training_figure(curves), snakemake.output, note)

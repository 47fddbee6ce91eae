from pointdrift.job import job
from pointdrift.report.diffpcg.curves import training_figure
from pointdrift.report.diffpcg.labels import distinct, provenance
from pointdrift.report.diffpcg.stored import measured
from pointdrift.report.figure import save_figure

with job(snakemake):
    curves = measured(snakemake.input.curves)
    seeds = curves.seed.nunique()
    lines = f"Bold: the mean of {seeds} seeds. Faint: each seed." if seeds > 1 else "One seed."
    note = (
        f"{provenance(distinct(curves.source), distinct(curves['size']))} {lines} Not smoothed. "
        f"{distinct(curves.shapes)} samples and references of {distinct(curves.points)} points. "
        "The first snapshots may lie above the axis."
    )
    save_figure(training_figure(curves), snakemake.output, note)

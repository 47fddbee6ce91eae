from pointdrift.job import job
from pointdrift.report.diffpcg.galleries import comparison_figure, read_row, samples_figure
from pointdrift.report.diffpcg.labels import METHODS, PRIORS, RECONSTRUCTIONS, provenance
from pointdrift.report.figure import save_figure

NAMES = {"6": METHODS, "7": PRIORS, "9": RECONSTRUCTIONS}

with job(snakemake):
    rows, number = [read_row(path) for path in snakemake.input.renders], snakemake.wildcards.number
    figure = samples_figure(rows) if number == "1" else comparison_figure(rows, NAMES[number])
    note = (
        f"{provenance(rows[0].source, snakemake.params.size)} The first shapes of each set, not a selection."
    )
    save_figure(figure, snakemake.output, note)

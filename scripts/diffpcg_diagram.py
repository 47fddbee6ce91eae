from pointdrift.arrays import read_arrays
from pointdrift.job import job
from pointdrift.report.diffpcg.architecture import architecture_figure, flow_figure
from pointdrift.report.diffpcg.labels import provenance
from pointdrift.report.diffpcg.stages import neighbours_figure, vlad_figure
from pointdrift.report.figure import save_figure

with job(snakemake):
    (anatomy, about), number = read_arrays(snakemake.input.anatomy), snakemake.wildcards.number
    on_clouds = {"2": architecture_figure, "4": neighbours_figure, "5": vlad_figure}
    figure = flow_figure(anatomy) if number == "3" else on_clouds[number](anatomy, about["up"])
    note = f"{provenance(about['source'], about['size'])} From the trained model of {about['category']}."
    save_figure(figure, snakemake.output, note)

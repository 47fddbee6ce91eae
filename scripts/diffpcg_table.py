from pointdrift.job import job
from pointdrift.report.diffpcg import tables
from pointdrift.report.diffpcg.stored import measured

with job(snakemake):
    rows, number = measured(snakemake.input.get("measured", [])), snakemake.wildcards.number
    if number == "4":
        tables.classification_table(snakemake.output, rows, snakemake.params.trained_on)
    else:
        write = {"1": tables.generation_table, "2": tables.priors_table, "3": tables.reconstruction_table}
        write[number](snakemake.output, rows)

from pointdrift.job import job
from pointdrift.report.page.build import write_page

with job(snakemake):
    params = snakemake.params
    write_page(snakemake.output[0], params.datasets, params.categories, params.arguments)

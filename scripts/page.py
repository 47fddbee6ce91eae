from pointdrift.report.page.build import write_page
from pointdrift.report.page.contents import Exhibit
from pointdrift.workflow.job import job

with job(snakemake):
    params = snakemake.params
    exhibits = [Exhibit(**fields) for fields in params.exhibits]
    write_page(snakemake.output[0], exhibits, params.planar, params.shapes, params.arguments)

from pointdrift.data.references import read_stack
from pointdrift.measure.meshes import write_meshes
from pointdrift.workflow.job import job

with job(snakemake):
    write_meshes(snakemake.output[0], list(read_stack(snakemake.input[0])[0]), snakemake.input[0])

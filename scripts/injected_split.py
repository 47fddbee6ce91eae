from pointdrift.data.planar import prepare, save_planar
from pointdrift.parquet import read_parquet
from pointdrift.workflow.job import job

with job(snakemake):
    points, metadata = read_parquet(snakemake.input[0])
    data = prepare(points[["x", "y"]].to_numpy(), metadata, as_published=snakemake.params.as_published)
    save_planar(snakemake.output[0], data)

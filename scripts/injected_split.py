from pointdrift.data.planar import prepare, save_planar
from pointdrift.job import job
from pointdrift.parquet import read_parquet

with job(snakemake):
    points, notes = read_parquet(snakemake.input[0])
    data = prepare(points[["x", "y"]].to_numpy(), notes, as_published=snakemake.params.as_published)
    save_planar(snakemake.output[0], data)

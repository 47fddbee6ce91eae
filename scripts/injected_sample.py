from pointdrift.job import job
from pointdrift.measure.injected_sample import drift_table, sample_seeds
from pointdrift.models.mlp import load_models
from pointdrift.parquet import write_parquet
from pointdrift.trajectories.store import write_trajectories

with job(snakemake):
    models, notes = load_models(snakemake.input[0])
    run, means = sample_seeds(models, snakemake.params.samples, notes)
    write_trajectories(snakemake.output.trajectories, run)
    write_trajectories(snakemake.output.means, means)
    write_parquet(snakemake.output.drift, drift_table(models[0], notes["extent"]), {**notes, "seed": 0})

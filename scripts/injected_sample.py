from pointdrift.measure.injected.sampling import drift_table, sample_seeds
from pointdrift.models.planar import load_models
from pointdrift.parquet import write_parquet
from pointdrift.trajectories.store import write_trajectories
from pointdrift.workflow.job import job, user_denoiser

with job(snakemake):
    models, metadata = load_models(
        snakemake.input.model, user_denoiser(snakemake, "injected", snakemake.input.model)
    )
    run, means = sample_seeds(models, snakemake.params.samples, metadata)
    write_trajectories(snakemake.output.trajectories, run)
    write_trajectories(snakemake.output.means, means)
    write_parquet(snakemake.output.drift, drift_table(models[0], metadata["extent"]), {**metadata, "seed": 0})

from pathlib import Path

from pointdrift.data.planar import load_planar
from pointdrift.measure.injected.study import Study
from pointdrift.models.planar import load_models
from pointdrift.parquet import write_parquet
from pointdrift.trajectories.store import read_trajectories
from pointdrift.trajectories.tables import save_diagnostics
from pointdrift.workflow.job import job, user_denoiser

with job(snakemake):
    files = snakemake.input
    study = Study(load_planar(files.data), snakemake.params.samples)
    for model, run, means in zip(files.models, files.trajectories, files.means, strict=True):
        models, folder = (
            load_models(model, user_denoiser(snakemake, "injected", model))[0],
            Path(model).parent,
        )
        found = study.diagnostics(models, read_trajectories(run), read_trajectories(means).positions)
        save_diagnostics(folder, found)
        for name, table in study.planes(models).items():
            write_parquet(folder / f"{name}.parquet", table, found.metadata)

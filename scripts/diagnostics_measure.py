from pathlib import Path

from pointdrift.trajectories.implied import diagnose_shapes
from pointdrift.trajectories.store import read_trajectories
from pointdrift.trajectories.tables import save_diagnostics
from pointdrift.workflow.job import job

with job(snakemake):
    for run, means in zip(snakemake.input.trajectories, snakemake.input.means, strict=True):
        found = diagnose_shapes(read_trajectories(run), read_trajectories(means).positions)
        save_diagnostics(Path(run).with_name("diagnostics"), found)

from pathlib import Path

from pointdrift.data.references import read_stack
from pointdrift.trajectories.compared import their_trajectories
from pointdrift.trajectories.diagnose import diagnose
from pointdrift.trajectories.store import Trajectories, write_trajectories
from pointdrift.trajectories.tables import save_diagnostics
from pointdrift.workflow.job import job

with job(snakemake):
    params, (references, metadata) = snakemake.params, read_stack(snakemake.input.reference)
    given, means = their_trajectories(params.theirs, 3, params.shapes, references.shape[1])
    labels = {key: metadata[key] for key in ("category", "source", "up")} | {"variant": params.method}
    run = Trajectories(given.positions, given.times, "shape", labels)
    write_trajectories(snakemake.output[0], run)
    save_diagnostics(Path(snakemake.output[0]).with_name("diagnostics"), diagnose(run, means))

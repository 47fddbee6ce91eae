from pathlib import Path
from urllib.parse import unquote

from pointdrift.data.planar import load_planar
from pointdrift.measure.injected.compared import measure_compared
from pointdrift.trajectories.store import write_trajectories
from pointdrift.trajectories.tables import save_diagnostics
from pointdrift.workflow.job import job

with job(snakemake):
    params, name = snakemake.params, unquote(snakemake.wildcards.method)
    run, found = measure_compared(name, params.theirs, load_planar(snakemake.input.data), params.samples)
    write_trajectories(snakemake.output[0], run)
    save_diagnostics(Path(snakemake.output[0]).parent, found)

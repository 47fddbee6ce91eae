import numpy as np

from pointdrift.data.references import read_stack
from pointdrift.report.diffpcg.labels import their_name
from pointdrift.report.render import render_row
from pointdrift.trajectories.compared import their_samples
from pointdrift.workflow.job import job

with job(snakemake):
    inputs, params = snakemake.input, snakemake.params
    clouds, metadata = read_stack(inputs.reference)
    # Denser clouds look finer, so rows that are compared get no more points than the references have.
    points = params.points if snakemake.wildcards.run == "dense" else min(params.points, clouds.shape[1])
    if params.theirs:
        clouds = their_samples(params.theirs, 3)
    elif inputs.get("ours"):
        clouds = read_stack(inputs.ours)[0]
    shown = [np.random.default_rng(0).permutation(cloud)[:points] for cloud in clouds[: params.shapes]]
    method = their_name(params.method) if params.theirs else params.method
    labels = {"category": metadata["category"], "method": method, "source": metadata["source"]}
    render_row(snakemake.output[0], shown, metadata["up"], params.pixels, params.rays, labels)

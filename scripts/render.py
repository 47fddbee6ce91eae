import numpy as np

from pointdrift.data.cloudsets import read_shapes
from pointdrift.data.references import read_stack
from pointdrift.job import job
from pointdrift.report.diffpcg.render import render_row

with job(snakemake):
    inputs, params = snakemake.input, snakemake.params
    clouds, notes = read_stack(inputs.reference)
    if path := params.theirs["path"] if params.theirs else inputs.get("ours"):
        clouds = read_shapes(path)
    shown = [
        np.random.default_rng(0).permutation(cloud)[: params.points] for cloud in clouds[: params.shapes]
    ]
    labels = {"category": notes["category"], "method": params.method, "source": notes["source"]}
    render_row(snakemake.output[0], shown, notes["up"], params.pixels, params.rays, labels)

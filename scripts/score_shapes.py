from pathlib import Path

import pandas as pd

from pointdrift.data.prepared import open_prepared
from pointdrift.data.references import read_stack
from pointdrift.measure.diffpcg.scoring import require_comparable, score_row
from pointdrift.metrics.inputs import matched
from pointdrift.parquet import read_parquet, write_parquet
from pointdrift.report.diffpcg.labels import their_name
from pointdrift.trajectories.compared import their_samples
from pointdrift.workflow.job import job

with job(snakemake):
    inputs, params, target = snakemake.input, snakemake.params, Path(snakemake.output[0])
    references, metadata = read_stack(inputs.reference)
    train = open_prepared(inputs.data).splits["train"]
    method = their_name(params.method) if params.theirs else params.method
    row = {"category": metadata["category"], "method": method, "seed": params.seed}
    if inputs.get("samples"):
        samples, run = read_stack(inputs.samples)
        run |= read_parquet(inputs.curves)[1]
        row |= {
            key: run[key]
            for key in ("size", "steps", "train_seconds", "train_device", "sample_seconds", "sample_device")
        }
    elif params.theirs:
        samples = their_samples(params.theirs, 3)
        require_comparable(params.theirs.get("samples") or params.theirs["trajectories"], samples, references)
    else:
        samples = train
    options = {"threads": snakemake.threads, "checkpoint": target.with_name(f".{target.stem}.checkpoint")}
    if params.device != "cpu":
        from pointdrift.models.devices import choose_device

        device = choose_device(params.device)
        options["device"] = device if device.type == "cuda" else None
    row |= score_row(matched(samples, references), references, train, snakemake.wildcards.protocol, **options)
    write_parquet(
        target, pd.DataFrame([{**row, "source": metadata["source"], "split": metadata["split"]}]), metadata
    )

from pathlib import Path

import pandas as pd

from pointdrift.data.prepared import open_prepared
from pointdrift.data.readers.cloudsets import read_cloud_set
from pointdrift.data.references import read_stack
from pointdrift.measure.diffpcg.scoring import require_comparable, score_row
from pointdrift.metrics.inputs import matched
from pointdrift.parquet import read_parquet, write_parquet
from pointdrift.report.diffpcg.labels import their_name
from pointdrift.workflow.job import job

with job(snakemake):
    inputs, params, target = snakemake.input, snakemake.params, Path(snakemake.output[0])
    references, metadata = read_stack(inputs.reference)
    train = open_prepared(inputs.data).splits["train"]
    method = their_name(params.method) if params.theirs else params.method
    row = {"category": metadata["category"], "method": method, "seed": params.seed}
    if inputs.get("samples"):
        samples, made = read_stack(inputs.samples)
        made |= read_parquet(inputs.curves)[1]
        row |= {
            key: made[key]
            for key in ("size", "steps", "train_seconds", "train_device", "sample_seconds", "sample_device")
        }
    elif params.theirs:
        samples = read_cloud_set(params.theirs["path"]).clouds
        require_comparable(params.theirs["path"], samples, references)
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

from pathlib import Path

import pandas as pd

from pointdrift.data.prepared import open_prepared
from pointdrift.data.references import choose_references
from pointdrift.measure.diffpcg.reconstruction import reconstruction_errors
from pointdrift.measure.diffpcg.sampling import checkpoints_for
from pointdrift.models.devices import choose_device
from pointdrift.models.shape_model import load_model
from pointdrift.parquet import write_parquet
from pointdrift.training.checkpoints import clear_checkpoints
from pointdrift.workflow.job import job

with job(snakemake):
    params, target = snakemake.params, Path(snakemake.output[0])
    model = load_model(snakemake.input.model, choose_device(params.device, params.threads))
    folder, seconds = target.with_name(".reconstructing"), snakemake.config["diffpcg"]["checkpoint_seconds"]
    frames = []
    for path in snakemake.input.data:
        category = open_prepared(path)
        references, metadata = choose_references(category, **params.scoring, share=len(snakemake.input.data))
        work = metadata["split"], metadata["rows"], references.shape[1]
        checkpoints = checkpoints_for(model, (path, work), folder, seconds)
        frames.append(reconstruction_errors(model, category, *work, checkpoints))
    labels = {key: model.metadata[key] for key in ("variant", "size", "source")}
    write_parquet(target, pd.concat(frames).assign(**labels), model.metadata)
    clear_checkpoints(folder)

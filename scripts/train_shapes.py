from pathlib import Path

import pandas as pd

from pointdrift.data.prepared import open_prepared
from pointdrift.models.devices import choose_device
from pointdrift.models.shape_model import save_model, save_snapshots
from pointdrift.parquet import write_parquet
from pointdrift.training.checkpoints import clear_checkpoints
from pointdrift.training.shapes import train
from pointdrift.workflow.job import job, user_denoiser

with job(snakemake):
    params, output = snakemake.params, snakemake.output
    device = choose_device(params.device, params.threads)
    categories = [open_prepared(path) for path in snakemake.input.data]
    metadata = {
        "category": ", ".join(category.name for category in categories),
        "source": categories[0].source,
        "up": categories[0].up,
        "variant": params.variant,
        "base": params.base,
        "size": params.size,
    }
    folder = Path(output.model).with_name(".checkpoints")
    model, outcome = train(
        params.recipe,
        [category.splits["train"] for category in categories],
        metadata,
        seed=params.seed,
        device=device,
        checkpoint_folder=folder,
        checkpoint_seconds=snakemake.config["diffpcg"]["checkpoint_seconds"],
        network=user_denoiser(snakemake, "diffpcg", output.model),
    )
    save_model(output.model, model)
    save_snapshots(output.snapshots, outcome.snapshots)
    write_parquet(
        output.curves, pd.DataFrame(outcome.curves), {**model.metadata, "train_seconds": outcome.seconds}
    )
    clear_checkpoints(folder)

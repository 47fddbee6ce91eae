from functools import partial
from pathlib import Path
from urllib.parse import unquote

from pointdrift.data.planar import load_planar
from pointdrift.models.planar import save_models
from pointdrift.parquet import write_parquet
from pointdrift.training.checkpoints import clear_checkpoints
from pointdrift.training.planar.custom import train_custom
from pointdrift.training.planar.fit import train_seeds
from pointdrift.workflow.job import job, user_denoiser

with job(snakemake):
    params, output = snakemake.params, snakemake.output
    data, folder = load_planar(snakemake.input.data), Path(output.model).with_name(".checkpoints")
    network = user_denoiser(snakemake, "injected", output.model)
    trainer = partial(train_custom, network=network, folder=folder) if network else None
    models, losses = train_seeds(data, params.recipe, params.epochs, params.seeds, trainer)
    config = unquote(snakemake.wildcards.config)
    metadata = {**data.metadata, "config": config, "epochs": params.epochs, "extent": data.extent}
    save_models(output.model, models, metadata)
    write_parquet(output.loss, losses, metadata)
    clear_checkpoints(folder)

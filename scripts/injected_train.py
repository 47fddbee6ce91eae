from pointdrift.data.planar import load_planar
from pointdrift.models.mlp import save_models
from pointdrift.parquet import write_parquet
from pointdrift.training.planar.fit import train_seeds
from pointdrift.workflow.job import job

with job(snakemake):
    data, config, epochs = (
        load_planar(snakemake.input[0]),
        snakemake.wildcards.config,
        snakemake.params.epochs,
    )
    models, losses = train_seeds(data, snakemake.params.recipe, epochs, snakemake.params.seeds)
    metadata = {**data.metadata, "config": config, "epochs": epochs, "extent": data.extent}
    save_models(snakemake.output.model, models, metadata)
    write_parquet(snakemake.output.loss, losses, metadata)

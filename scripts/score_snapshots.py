from pointdrift.data.references import read_stack
from pointdrift.measure.diffpcg.snapshots import mmd_over_training
from pointdrift.models.devices import choose_device
from pointdrift.models.shape_model import load_model, load_snapshots
from pointdrift.parquet import write_parquet
from pointdrift.workflow.job import job

with job(snakemake):
    inputs, params = snakemake.input, snakemake.params
    model = load_model(inputs.model, choose_device(params.device, params.threads))
    curve = mmd_over_training(model, load_snapshots(inputs.snapshots), read_stack(inputs.reference)[0])
    labels = {key: model.metadata[key] for key in ("category", "variant", "seed", "size", "source")}
    write_parquet(snakemake.output[0], curve.assign(**labels))

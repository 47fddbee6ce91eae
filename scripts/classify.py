import pandas as pd

from pointdrift.data.prepared import open_prepared
from pointdrift.measure.diffpcg.classification import classify
from pointdrift.models.devices import choose_device
from pointdrift.models.shape_model import load_model, untrained
from pointdrift.parquet import write_parquet
from pointdrift.workflow.job import job

with job(snakemake):
    params = snakemake.params
    model = load_model(snakemake.input.model, choose_device(params.device, params.threads))
    classes = [open_prepared(path) for path in snakemake.input.data]
    encoders = {
        "trained": model,
        "untrained": untrained(model.config, model.metadata["seed"], model.metadata),
    }
    labels = {"set": params.name or classes[0].source, "set_source": classes[0].source}
    rows = [
        {**labels, "encoder": name, **classify(encoder.to(model.device), classes)}
        for name, encoder in encoders.items()
    ]
    made = {key: model.metadata[key] for key in ("size", "source")}
    write_parquet(snakemake.output[0], pd.DataFrame(rows).assign(**made), model.metadata)

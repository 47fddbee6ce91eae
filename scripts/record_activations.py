from pointdrift.data.npz import write_arrays
from pointdrift.data.prepared import open_prepared
from pointdrift.data.references import read_stack
from pointdrift.measure.diffpcg.activations import activations
from pointdrift.models.devices import choose_device
from pointdrift.models.shape_model import load_model
from pointdrift.workflow.job import job

with job(snakemake):
    inputs = snakemake.input
    model = load_model(inputs.model, choose_device("cpu", 1))
    arrays = activations(model, read_stack(inputs.reference)[0], open_prepared(inputs.data).splits["train"])
    write_arrays(snakemake.output[0], arrays, model.metadata)

from pointdrift.arrays import write_arrays
from pointdrift.data.prepared import open_prepared
from pointdrift.data.references import read_stack
from pointdrift.job import job
from pointdrift.measure.anatomy import anatomy
from pointdrift.models.devices import choose_device
from pointdrift.models.diffpcg import load_model

with job(snakemake):
    inputs = snakemake.input
    model = load_model(inputs.model, choose_device("cpu", 1))
    arrays = anatomy(model, read_stack(inputs.reference)[0], open_prepared(inputs.data).splits["train"])
    write_arrays(snakemake.output[0], arrays, model.about)

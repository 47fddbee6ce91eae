from pointdrift.data.references import read_stack
from pointdrift.data.writers import write_cloud_set
from pointdrift.models.devices import choose_device
from pointdrift.models.shape_model import load_model
from pointdrift.sampling.generation import reconstruct, sample
from pointdrift.workflow.job import job, user_denoiser

with job(snakemake):
    params = snakemake.params
    network = user_denoiser(snakemake, "diffpcg", snakemake.input.model)
    model = load_model(snakemake.input.model, choose_device(params.device, params.threads), network)
    if snakemake.wildcards.gallery == "reconstructions":
        references = read_stack(snakemake.input.reference)[0][: params.shapes]
        clouds = reconstruct(model, references, references.shape[1], seed=0)
    else:
        clouds = sample(model, params.shapes, params.points, seed=0)
    write_cloud_set(snakemake.output[0], clouds, model.metadata)

from pathlib import Path

from pointdrift.data.references import read_stack
from pointdrift.data.writers import write_cloud_set
from pointdrift.measure.diffpcg.sampling import checkpoints_for, record, sample_set
from pointdrift.models.devices import choose_device
from pointdrift.models.shape_model import load_model
from pointdrift.training.checkpoints import clear_checkpoints
from pointdrift.trajectories.store import write_trajectories
from pointdrift.workflow.job import job, user_denoiser

with job(snakemake):
    params, output = snakemake.params, snakemake.output
    network = user_denoiser(snakemake, "diffpcg", snakemake.input.model)
    model = load_model(snakemake.input.model, choose_device(params.device, params.threads), network)
    shapes, points, _ = read_stack(snakemake.input.reference)[0].shape
    seed, seconds = model.metadata["seed"], snakemake.config["diffpcg"]["checkpoint_seconds"]
    checkpoints = checkpoints_for(
        model, (shapes, points), Path(output.samples).with_name(".sampling"), seconds
    )
    write_cloud_set(output.samples, *sample_set(model, shapes, points, seed, checkpoints))
    trajectories, means = record(model, min(shapes, params.trajectory_shapes), points, seed)
    write_trajectories(output.trajectories, trajectories)
    write_trajectories(output.means, means)
    clear_checkpoints(checkpoints.folder)

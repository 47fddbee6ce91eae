"""What happens inside a trained Diff-PCG model, as arrays for Figures 2 to 5."""

import numpy as np
import torch
from torch import Tensor

from pointdrift.diffusion.process import diffuse
from pointdrift.models.cnf import CNFPrior
from pointdrift.models.encoding import encode, normalised
from pointdrift.models.pointwisenet import PointWiseNet
from pointdrift.models.pvcnn import unit_cube, voxelise
from pointdrift.models.shape_model import ShapeModel
from pointdrift.sampling.generation import prior_path, states

DRAWS, ODE_STEPS = 512, 64


@torch.no_grad()
def activations(model: ShapeModel, references: np.ndarray, train: np.ndarray) -> dict[str, np.ndarray]:
    """Follow the most typical reference, and one sample, through the model, in its normalised units."""
    assert isinstance(model.prior, CNFPrior) and isinstance(model.denoiser, PointWiseNet)
    train_latents = encode(model, train[:: -(-len(train) // DRAWS)])
    cloud = references[int((encode(model, references[:64]) - train_latents.mean(0)).norm(dim=1).argmin())]
    points, latent = normalised(model, cloud), encode(model, [cloud])
    noise = torch.randn(points.shape, generator=torch.Generator().manual_seed(0)).to(points)
    steps, alpha_bar = model.schedule.steps, model.schedule.alpha_bar.tolist()
    forward_times = [0, steps // 8, steps]
    flow = prior_path(model, DRAWS, seed=0)
    path = list(states(model, flow[-1, :1], len(cloud), 0, [0]))
    shown = [min(path, key=lambda state: abs(state.t - t)) for t in reversed(forward_times)]

    # The denoiser's stages, late in sampling, when the shape can be made out.
    t = max(1, steps // 25)
    noisy = diffuse(points, noise, alpha_bar[t])
    context = model.denoiser.context(points.new_tensor([t / steps]), latent)
    stages = model.denoiser.stages(noisy[None], context)

    cube = unit_cube(points[None])
    arrays: dict[str, Tensor] = {
        "occupied": voxelise(torch.ones_like(cube[..., :1]), cube, model.encoder.blocks[0].resolution)[0, 0],
        "latent": latent[0],
        "inverted": model.prior.invert(latent, ODE_STEPS).noise[0],
        "forward": torch.stack([diffuse(points, noise, alpha_bar[t]) for t in forward_times]),
        "forward_times": torch.tensor(forward_times),
        "reverse": torch.cat([state.x for state in shown]),
        "reverse_times": torch.tensor([state.t for state in shown]),
        "flow": flow,
        "train_latents": train_latents,
        "noisy": noisy,
        "noisy_time": torch.tensor(t),
        "affine": model.denoiser.stn(noisy[None, : model.denoiser.anchors], context)[0],
        "anchors": torch.tensor(model.denoiser.anchors),
        "words": model.denoiser.vlad.words,
        **{name: value[0] for name, value in stages._asdict().items()},
    }
    return {name: value.detach().cpu().numpy() for name, value in arrays.items()}

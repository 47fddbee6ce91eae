"""Figure 8's curve: how good a model's samples were at each snapshot of its training."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pointdrift.metrics.neighbours import nearest
from pointdrift.models.shape_model import ShapeModel, Snapshots
from pointdrift.runtime.progress import progress
from pointdrift.sampling.generation import sample

#: Shapes, points and DDIM steps: enough to see a trend, for a small part of what training costs.
EFFORT = {"small": (16, 256, 12), "medium": (32, 512, 20), "full": (64, 1024, 50)}


def mmd_over_training(model: ShapeModel, snapshots: Snapshots, references: np.ndarray) -> pd.DataFrame:
    """MMD-CD at each step, from the same noise and against the same references. Changes `model`."""
    shapes, points, steps = EFFORT[model.metadata["size"]]
    references = references[:shapes, :points]
    model.config = replace(model.config, sampler="ddim", sampler_steps=steps)
    rows = []
    for step, weights in progress(sorted(snapshots.items()), what="snapshots"):
        model.load_state_dict(weights, strict=False)
        samples = sample(model, len(references), references.shape[1], seed=0)
        rows.append({"step": step, "mmd_cd": nearest(references, samples, "cd", threads=1)[1].mean()})
    return pd.DataFrame(rows).assign(shapes=len(references), points=references.shape[1])

"""Table 3: how near a reconstruction is to its input, beside two yardsticks."""

import numpy as np
import pandas as pd

from pointdrift.data.prepared import Category
from pointdrift.measure.diffpcg.sampling import in_blocks
from pointdrift.metrics.neighbours import nearest
from pointdrift.metrics.pairs import chamfer, emd
from pointdrift.models.shape_model import ShapeModel
from pointdrift.runtime.progress import progress
from pointdrift.sampling.generation import reconstruct
from pointdrift.training.checkpoints import Checkpoints


def reconstruction_errors(
    model: ShapeModel, category: Category, split: str, rows: list[int], points: int, checkpoints: Checkpoints
) -> pd.DataFrame:
    """A row a shape: CD and EMD to its reconstruction and to other points of itself, the floor; and the CD
    to its nearest training shape. All use one point count, at most half of what a shape has.
    """
    stack = category.splits[split]
    points = min(points, stack.shape[1] // 2)
    inputs, again = stack[rows, :points], stack[rows, points : 2 * points]
    outputs, _ = in_blocks(
        model, lambda run: reconstruct(model, inputs[run.start : run.stop], points, 0), len(rows), checkpoints
    )
    errors = [
        (chamfer(given, made), emd(given, made), chamfer(given, same), emd(given, same))
        for given, made, same in progress(
            zip(inputs, outputs, again, strict=True), what="errors", total=len(rows)
        )
    ]
    frame = pd.DataFrame(errors, columns=["cd", "emd", "floor_cd", "floor_emd"])
    frame["nearest_train_cd"] = nearest(inputs, category.splits["train"][:, :points], "cd", threads=1)[1][
        :, 0
    ]
    return frame.assign(category=category.name, id=np.array(category.ids[split])[rows], points=points)

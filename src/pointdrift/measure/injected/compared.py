"""Another method on a 2D data set, measured as our models are."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pointdrift.data.planar import Planar
from pointdrift.metrics.frames import frame_difference
from pointdrift.trajectories.compared import their_samples, their_trajectories
from pointdrift.trajectories.diagnose import diagnose, stacked
from pointdrift.trajectories.fidelity import fidelity
from pointdrift.trajectories.motion import Array
from pointdrift.trajectories.store import Trajectories
from pointdrift.trajectories.tables import Diagnostics


def measure_compared(
    name: str, theirs: Mapping[str, Any], data: Planar, samples: int
) -> tuple[Trajectories, Diagnostics]:
    """In normalised units, on at most `samples` points. Samples alone become a run of one state."""

    def normalised(points: Array) -> Array:
        return (points - data.metadata["center"]) / data.metadata["scale"]

    if "trajectories" in theirs:
        given, means = their_trajectories(theirs, 2, points=samples)
        run = Trajectories(normalised(given.positions), given.times)
        found = diagnose(run, None if means is None else normalised(means))
    else:
        clouds, random = their_samples(theirs, 2), np.random.default_rng(0)
        drawn = [random.permutation(cloud)[: min(samples, *map(len, clouds))] for cloud in clouds]
        run = Trajectories(normalised(np.stack(drawn)[:, None]), np.zeros(1, int))
        nothing = pd.DataFrame({"seed": np.zeros(0, int)})
        found = Diagnostics(nothing, nothing, nothing, pd.DataFrame({"seed": range(len(clouds))}))
    finals = run.positions[:, -1]
    scores = stacked("seed", [pd.DataFrame([fidelity(final, data.train, data.held_out)]) for final in finals])
    metadata = {**data.metadata, "config": name, "compared": True, "samples": finals.shape[1]}
    metadata["frame"] = frame_difference(list(finals), [data.train])
    summary = scores.merge(found.summary)
    return replace(run, metadata=metadata), replace(found, summary=summary, metadata=metadata)

"""Every diagnostic that needs only trajectories, for any model and any dimension."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pointdrift.runtime.progress import progress
from pointdrift.trajectories.clusters import choice_of_k, cluster
from pointdrift.trajectories.motion import Array, alignment, lengths, split_moves, straightness
from pointdrift.trajectories.phases import find_phases, settled_steps, shape_gap
from pointdrift.trajectories.store import Trajectories
from pointdrift.trajectories.tables import Diagnostics


def diagnose(run: Trajectories, means: Array | None = None, *, skip_first_move: bool = False) -> Diagnostics:
    """`means` holds each state before its step's noise; without it, what needs the drift is left out.

    InJecteD's authors leave the first move out of the displacement, as `skip_first_move` does.
    """
    groups = [
        _one_group(positions, None if means is None else means[index], run.times, int(skip_first_move))
        for index, positions in enumerate(progress(run.positions, what="diagnostics"))
    ]
    steps, paths, clusters, summary = (stacked(run.group, tables) for tables in zip(*groups, strict=True))
    return Diagnostics(steps, paths, clusters, summary, run.metadata)


def stacked(group: str, tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One table, whose first column numbers those it is made of."""
    joined = pd.concat(tables, keys=range(len(tables)), names=[group])
    return joined.reset_index(level=0).reset_index(drop=True)


def _one_group(positions: Array, means: Array | None, times: Array, first: int) -> list[pd.DataFrame]:
    positions = positions.astype(np.float64)
    moves: dict[str, Array] = {"": np.diff(positions, axis=0)}
    if means is not None:
        moves["drift_"], moves["noise_"] = split_moves(positions, means)
    steps = {"step": np.arange(len(times) - 1), "t": times[:-1]}
    paths: dict[str, np.ndarray] = {"point": np.arange(positions.shape[1])}
    for part, vectors in moves.items():
        distances = lengths(vectors)
        steps[f"{part}velocity"] = distances.mean(axis=1)
        paths[f"{part}displacement"] = distances[first:].sum(axis=0)
    if means is not None:
        steps["alignment"] = alignment(moves["drift_"], positions)
    paths["straightness"] = straightness(positions)
    averages = {name: values.mean() for name, values in paths.items() if name != "point"}

    gap, settled = shape_gap(positions), settled_steps(positions)
    steps |= {
        "move_alignment": alignment(moves[""], positions),
        "shape_gap": gap[:-1],
        "settled": np.bincount(settled, minlength=len(times)).cumsum()[:-1] / len(settled),
    }
    paths |= {"settled_step": settled, "cluster": cluster(positions)}
    summary = {**averages, **find_phases(gap)._asdict(), "settled_step": np.median(settled)}
    return [pd.DataFrame(steps), pd.DataFrame(paths), choice_of_k(positions), pd.DataFrame([summary])]

"""Everything that can be measured of one run of anyone's sampler, from whatever they can give."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pointdrift.errors import InputError
from pointdrift.trajectories.diagnose import diagnose
from pointdrift.trajectories.motion import Array
from pointdrift.trajectories.store import Trajectories
from pointdrift.trajectories.tables import Inspected

NO_DRIFT = (
    "Left out: drift alignment (eq. 13) and the split into drift and injected noise. They need the model's "
    "drift; give the means. move_alignment is eq. 13 for the whole move."
)
NO_MODEL = (
    "Left out: the denoiser's errors and drift fields, which need the model and its schedule. "
    "In Python, give denoiser and alpha_bar."
)
NO_DATA = "Left out: distances to the data, which need it as one set of points."
OWN_CLOUD = "Without data, the excess error and the prior gap take each run's final points for the data."


def inspect_run(
    run: Trajectories,
    means: Array | None,
    denoiser: Any = None,
    alpha_bar: Any = None,
    predicts: str = "eps",
    data: Sequence[Array] = (),
    held_out: Array | None = None,
) -> Inspected:
    """`data` is no cloud, the one that the points are samples of, or several shapes."""
    dimensions, fields = run.positions.shape[-1], None
    for cloud in [*data, *([] if held_out is None else [held_out])]:
        if cloud.shape[1] != dimensions:
            raise InputError(
                f"data: is {cloud.shape[1]}D, and the states are {dimensions}D. Give both alike."
            )
    if denoiser is not None and alpha_bar is None:
        raise InputError("denoiser: needs its schedule. Give alpha_bar, such as scheduler.alphas_cumprod.")
    left_out = [NO_DRIFT] * (means is None) + [NO_MODEL] * (denoiser is None) + [NO_DATA] * (len(data) != 1)
    # The imports below load torch and POT, which trajectories alone do not need.
    if alpha_bar is not None:
        from pointdrift.trajectories import foreign

        schedule = foreign.schedule_of(run, alpha_bar)
    found = diagnose(run, means)
    if alpha_bar is not None:
        left_out += [OWN_CLOUD] * (not data)
        found = foreign.with_prior_gap(found, run, schedule, data)
        if denoiser is not None:
            found, fields = foreign.with_denoiser(found, run, schedule, denoiser, predicts, data, held_out)
    if len(data) != 1:
        return Inspected(run, found, left_out, fields)
    from pointdrift.trajectories.fidelity import baselines, fidelity

    scores = pd.DataFrame([fidelity(final, data[0], held_out) for final in run.positions[:, -1]])
    summary = found.summary.join(scores).assign(**baselines(data[0], held_out, run.positions.shape[2]))
    return Inspected(run, replace(found, summary=summary), left_out, fields, np.asarray(data[0]))

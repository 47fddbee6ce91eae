"""The diagnostics that need the denoiser, for anyone's: its errors, the prior gap and its drift field."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from pointdrift.data.validation import as_array
from pointdrift.diffusion.process import Prediction, to_noise
from pointdrift.diffusion.samplers import NoisePredictor
from pointdrift.diffusion.schedule import Schedule
from pointdrift.errors import InputError
from pointdrift.models.custom import call
from pointdrift.trajectories.denoising import errors_by_time, prior_gap
from pointdrift.trajectories.diagnose import stacked
from pointdrift.trajectories.fidelity import thinned
from pointdrift.trajectories.fields import field_table
from pointdrift.trajectories.implied import PRIOR_DRAWS, excess_along
from pointdrift.trajectories.motion import Array
from pointdrift.trajectories.store import Trajectories
from pointdrift.trajectories.tables import Diagnostics

_PREDICTIONS: dict[str, Prediction] = {"eps": "epsilon", "epsilon": "epsilon", "v": "v", "x0": "x0"}
_MOST_SHAPES = 4


def schedule_of(run: Trajectories, alpha_bar: Any) -> Schedule:
    """The entries of `alpha_bar` that the run's moves leave. Time t is timestep t - 1."""
    shares, times = as_array(alpha_bar, "alpha_bar").astype(float), run.times[-2::-1]
    if shares.ndim != 1 or not ((shares >= 0) & (shares <= 1)).all() or (np.diff(shares) > 0).any():
        raise InputError(
            "alpha_bar: is not a falling row of numbers from 1 to 0. Give the cumulative product of 1 - β, "
            "which diffusers calls alphas_cumprod."
        )
    counted = np.array_equal(times, np.arange(1, len(times) + 1)) and not run.metadata.get("timed")
    if times.dtype.kind not in "iu" or (counted and len(times) != len(shares)):
        raise InputError(
            f"alpha_bar: has {len(shares):,} timesteps, and the states do not say which of them their "
            f"{len(times):,} moves took. Give those as timesteps, such as scheduler.timesteps."
        )
    if times[0] < 1 or times[-1] > len(shares) or (np.diff(times) <= 0).any():
        raise InputError(f"timesteps: must fall, and lie from {len(shares) - 1} to 0, as alpha_bar's do.")
    if not 0 < shares[times - 1].min() <= shares[times - 1].max() < 1:
        raise InputError("alpha_bar: is 0 or 1 at a timestep of the run, where the errors are not defined.")
    return Schedule(np.append(1, shares[times - 1]), np.append(0, times))


def with_denoiser(
    found: Diagnostics,
    run: Trajectories,
    schedule: Schedule,
    denoiser: Any,
    predicts: str,
    data: Sequence[Array],
    held_out: Array | None,
) -> tuple[Diagnostics, pd.DataFrame | None]:
    """Add the errors. With one 2D cloud of `data`, also return the drift fields."""
    if predicts not in _PREDICTIONS:
        raise InputError(f"predicts is {predicts!r}. Give eps, v or x0.")
    fields, clouds = None, [torch.tensor(thinned(cloud)).float() for cloud in data[:_MOST_SHAPES]]
    with _noise_predictor(denoiser, schedule, _PREDICTIONS[predicts]) as denoise:
        if clouds:
            unseen = None if held_out is None else torch.tensor(thinned(held_out)).float()
            tables = [errors_by_time([denoise], schedule, cloud, unseen)[0] for cloud in clouds]
            errors = pd.concat(tables).groupby("t").mean().reset_index()
        else:
            errors = stacked(run.group, [_along(positions, denoise, schedule) for positions in run.positions])
        if len(data) == 1 and clouds[0].shape[1] == 2:
            extent = max(3.0, 1.1 * clouds[0].abs().quantile(0.999).item())
            fields = field_table([denoise], schedule, clouds[0], extent)
    steps = found.steps.merge(errors, how="left")
    means = steps.groupby(run.group)[
        [name for name in ("noise_error", "excess_error") if name in steps]
    ].mean()
    return replace(found, steps=steps, summary=found.summary.join(means, on=run.group)), fields


def with_prior_gap(
    found: Diagnostics, run: Trajectories, schedule: Schedule, data: Sequence[Array]
) -> Diagnostics:
    """Of the data, or else of each run's own final cloud."""
    last = float(schedule.alpha_bar[-1])
    clouds = data[:_MOST_SHAPES] or list(run.positions[:, -1])
    gaps = [prior_gap(torch.tensor(thinned(cloud)), last, PRIOR_DRAWS) for cloud in clouds]
    summary = found.summary.assign(alpha_bar_last=last, prior_gap=np.mean(gaps) if data else gaps)
    return replace(found, summary=summary)


def _along(positions: Array, denoise: NoisePredictor, schedule: Schedule) -> pd.DataFrame:
    states, times = torch.tensor(positions.copy()).float(), schedule.times[::-1].tolist()
    return excess_along(
        states, lambda step: denoise(states[step], times[step]), schedule.alpha_bar[::-1].tolist()
    )


@contextmanager
def _noise_predictor(denoiser: Any, schedule: Schedule, predicts: Prediction) -> Iterator[NoisePredictor]:
    """It is given all the points as one cloud. A module is put in evaluation mode meanwhile."""
    alpha_bar = dict(zip(schedule.times.tolist(), schedule.alpha_bar.tolist(), strict=True))

    @torch.no_grad()
    def denoise(noisy: Tensor, t: int) -> Tensor:
        return to_noise(predicts, call(denoiser, noisy[None], torch.tensor([t - 1]))[0], noisy, alpha_bar[t])

    modes = {part: part.training for part in denoiser.modules()} if isinstance(denoiser, nn.Module) else {}
    try:
        for part in modes:
            part.training = False
        yield denoise
    finally:
        for part, training in modes.items():
            part.training = training

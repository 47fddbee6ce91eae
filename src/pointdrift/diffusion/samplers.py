"""Samplers: generators with one signature, which yield every state from pure noise to the data."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from torch import Tensor

from pointdrift.diffusion.process import diffuse, implied_noise, reverse_mean, to_clean
from pointdrift.diffusion.schedule import Schedule

#: (x_t, t) to the predicted ε, in the shape of x_t.
Denoiser = Callable[[Tensor, int], Tensor]
#: Draws standard normal points. The caller owns the shape, the device and the random streams.
Noise = Callable[[], Tensor]


class State(NamedTuple):
    """Where the points are at diffusion time `t`, and where the step put them before it added noise."""

    t: int
    x: Tensor
    mean: Tensor


Sampler = Callable[[Denoiser, Schedule, Noise], Iterator[State]]


def ancestral(
    denoise: Denoiser, schedule: Schedule, noise: Noise, *, noisy_end: bool = False
) -> Iterator[State]:
    """DDPM's sampler, with variance β (InJecteD eq. 3, Diff-PCG eq. 5).

    The last step adds no noise, unless `noisy_end`.
    """
    times, alpha, alpha_bar = schedule.times.tolist(), schedule.alpha.tolist(), schedule.alpha_bar.tolist()
    x = noise()
    yield State(times[-1], x, x)
    for i in range(schedule.steps, 0, -1):
        mean = reverse_mean(denoise(x, times[i]), x, alpha[i], alpha_bar[i])
        x = mean + (1 - alpha[i]) ** 0.5 * noise() if i > 1 or noisy_end else mean
        yield State(times[i - 1], x, mean)


def ddim(denoise: Denoiser, schedule: Schedule, noise: Noise) -> Iterator[State]:
    """The deterministic sampler of Song et al. (2021): only the start is random."""
    times, alpha_bar = schedule.times.tolist(), schedule.alpha_bar.tolist()
    x = noise()
    yield State(times[-1], x, x)
    for i in range(schedule.steps, 0, -1):
        predicted = denoise(x, times[i])
        x = diffuse(to_clean(predicted, x, alpha_bar[i]), predicted, alpha_bar[i - 1])
        yield State(times[i - 1], x, x)


def multistep(denoise: Denoiser, schedule: Schedule, noise: Noise) -> Iterator[State]:
    """DDIM with x_0 extrapolated from the step before, which makes it second order (Lu et al., 2022)."""
    times, alpha_bar = schedule.times.tolist(), schedule.alpha_bar.tolist()
    log_ratio = [math.inf, *(math.log(share / (1 - share)) for share in alpha_bar[1:])]
    x, earlier = noise(), None
    yield State(times[-1], x, x)
    for i in range(schedule.steps, 0, -1):
        aim = clean = to_clean(denoise(x, times[i]), x, alpha_bar[i])
        if earlier is not None and i > 1:
            aim = (
                clean
                + (clean - earlier)
                * (log_ratio[i - 1] - log_ratio[i])
                / (log_ratio[i] - log_ratio[i + 1])
                / 2
            )
        x, earlier = diffuse(aim, implied_noise(aim, x, alpha_bar[i]), alpha_bar[i - 1]), clean
        yield State(times[i - 1], x, x)

"""Samplers: generators with one signature, which yield every state from pure noise to the data."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from torch import Tensor

from pointdrift.diffusion.process import diffuse, reverse_mean, to_clean, training_target
from pointdrift.diffusion.schedule import Schedule

#: (x_t, t) to the predicted ε, in the shape of x_t.
NoisePredictor = Callable[[Tensor, int], Tensor]
#: Draws standard normal points. The caller owns the shape, the device and the random streams.
Noise = Callable[[], Tensor]


class State(NamedTuple):
    """Where the points are at diffusion time `t`, and where the step put them before it added noise."""

    t: int
    x: Tensor
    mean: Tensor


Sampler = Callable[[NoisePredictor, Schedule, Noise], Iterator[State]]


def ancestral(
    denoise: NoisePredictor, schedule: Schedule, noise: Noise, *, noisy_end: bool = False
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


def ddim(denoise: NoisePredictor, schedule: Schedule, noise: Noise) -> Iterator[State]:
    """The deterministic sampler of Song et al. (2021): only the start is random."""
    times, alpha_bar = schedule.times.tolist(), schedule.alpha_bar.tolist()
    x = noise()
    yield State(times[-1], x, x)
    for i in range(schedule.steps, 0, -1):
        predicted = denoise(x, times[i])
        x = diffuse(to_clean(predicted, x, alpha_bar[i]), predicted, alpha_bar[i - 1])
        yield State(times[i - 1], x, x)


def multistep(denoise: NoisePredictor, schedule: Schedule, noise: Noise) -> Iterator[State]:
    """A second-order deterministic sampler: Adams and Bashforth's method on dx/dφ = v, where cos²φ = ᾱ.

    For standard normal data v is 0, so long steps are exact. DDIM's would shrink the cloud.
    """
    times, alpha_bar = schedule.times.tolist(), schedule.alpha_bar.tolist()
    angle = [math.acos(share**0.5) for share in alpha_bar]
    x, earlier = noise(), None
    yield State(times[-1], x, x)
    for i in range(schedule.steps, 0, -1):
        predicted, step = denoise(x, times[i]), angle[i - 1] - angle[i]
        slope = v = training_target("v", to_clean(predicted, x, alpha_bar[i]), predicted, alpha_bar[i])
        if earlier is not None and i > 1:
            slope = v + (v - earlier) * step / (angle[i] - angle[i + 1]) / 2
        x, earlier = x + step * slope, v
        yield State(times[i - 1], x, x)


SAMPLERS: dict[str, Sampler] = {"ancestral": ancestral, "ddim": ddim, "multistep": multistep}

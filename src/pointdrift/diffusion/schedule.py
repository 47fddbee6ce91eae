"""Noise schedules, as plain data."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Schedule:
    """The share of signal ᾱ in q(x_t | x_0) = N(√ᾱ x_0, (1 - ᾱ) I), at rising diffusion times.

    Entry 0 is the data: t = 0 and ᾱ = 1. Unless the schedule is strided, entry t is time t.
    """

    alpha_bar: NDArray[np.float64]
    times: NDArray[np.int64]

    @property
    def steps(self) -> int:
        return len(self.times) - 1

    @property
    def alpha(self) -> NDArray[np.float64]:
        """α of the step that leads to each entry; 1 at entry 0."""
        return self.alpha_bar / np.concatenate([[1.0], self.alpha_bar[:-1]])

    def strided(self, steps: int) -> "Schedule":
        """The same process seen at `steps` evenly spread times, from its last to its first."""
        chosen = np.unique(np.linspace(self.steps, 1, steps).round().astype(int))
        keep = np.concatenate([[0], chosen])
        return Schedule(self.alpha_bar[keep], self.times[keep])


def _from_alpha_bar(alpha_bar: NDArray[np.floating]) -> Schedule:
    return Schedule(np.concatenate([[1.0], alpha_bar]), np.arange(len(alpha_bar) + 1))


def linear(steps: int, first: float, last: float) -> Schedule:
    """β rising linearly from `first` to `last` (Ho et al., 2020)."""
    return _from_alpha_bar(np.cumprod(1 - np.linspace(first, last, steps)))


def geometric(steps: int, first: float, last: float) -> Schedule:
    """The noise-to-signal ratio √((1 - ᾱ) / ᾱ) rising geometrically from `first` to `last`."""
    return _from_alpha_bar(1 / (1 + np.geomspace(first, last, steps) ** 2))


def lognormal(steps: int, median: float, spread: float, least: float = 0.0) -> Schedule:
    """The same ratio at `least` plus even quantiles of a log-normal, so most steps are where shapes form."""
    quantiles = np.array([NormalDist().inv_cdf((step + 0.5) / steps) for step in range(steps)])
    return _from_alpha_bar(1 / (1 + (least + median * np.exp(spread * quantiles)) ** 2))

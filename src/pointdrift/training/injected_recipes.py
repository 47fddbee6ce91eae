"""InJecteD's four configurations (§3.1), and ours."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pointdrift.models.mlp import Design


@dataclass(frozen=True)
class Recipe:
    """A network and how it is trained. The defaults are the paper's.

    An epoch is `steps_per_epoch` steps on any data set; 24 batches of 32 are one pass over the paper's.
    """

    design: Design
    batch: int = 32
    steps_per_epoch: float = 24
    rate: float = 4e-4
    cosine_decay: bool = False
    clip: float = 1.0

    def rates(self, epochs: int) -> NDArray[np.float64]:
        """The learning rate of every step."""
        steps = round(epochs * self.steps_per_epoch)
        if self.cosine_decay:
            return self.rate * (1 + np.cos(np.pi * np.arange(steps) / steps)) / 2
        return np.full(steps, self.rate)


def _published(point: str, time: str, least_alpha: float) -> Recipe:
    return Recipe(Design(point, time, "linear", 1 - 0.9999, 1 - least_alpha))


RECIPES = {
    "identity-zero-0.95": _published("identity", "zero", 0.95),
    "fourier-linear-0.95": _published("fourier", "linear", 0.95),
    "fourier-fourier-0.95": _published("fourier", "fourier", 0.95),
    "fourier-fourier-0.98": _published("fourier", "fourier", 0.98),
    "tuned": Recipe(
        Design("octaves", "sharp", "geometric", 0.01, 5, target="v"),
        batch=128,
        steps_per_epoch=4.5,
        rate=2e-3,
        cosine_decay=True,
    ),
}

"""How a 2D model is trained. The values are in `injected_recipes`, apart, so that an edit retrains one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pointdrift.models.mlp_config import MlpConfig


@dataclass(frozen=True)
class Recipe:
    """A network and how it is trained. The defaults are the paper's.

    An epoch is `steps_per_epoch` steps on any data set; 24 batches of 32 are one pass over the paper's.
    """

    config: MlpConfig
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

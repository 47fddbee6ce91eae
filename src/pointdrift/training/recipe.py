"""How a 3D model is trained. The values are in `recipes`, apart, so that an edit retrains one variant."""

from dataclasses import dataclass

from pointdrift.models.config import LossConfig, ModelConfig


@dataclass(frozen=True)
class OptimiserConfig:
    """Learning rates warm up, hold, and fall linearly to zero over the last `decay` of the steps.

    With a `muon` rate, the hidden matrices use Muon and the rest Adam. Only hidden matrices decay.
    """

    steps: int
    adam: float
    muon: float = 0.0
    weight_decay: float = 0.0
    decay: float = 0.7
    clip: float = 10.0
    #: The horizon of the weights' moving average, as a share of the steps.
    averaging: float = 0.01

    def rate_factor(self, step: int) -> float:
        """The learning-rate schedule."""
        return min(1, (step + 1) / min(100, self.steps / 10), (1 - step / self.steps) / self.decay)


@dataclass(frozen=True)
class Recipe(LossConfig):
    """A model, its loss and its optimiser. A step takes `batch` shapes."""

    config: ModelConfig
    optimiser: OptimiserConfig
    batch: int
    rotate: bool = False
    #: The standard deviation of the log of the factor by which each axis of a training shape is scaled.
    stretch: float = 0.0
    snapshots: int = 0
    #: How the prior is fitted once the rest is trained. Without it, all is trained jointly.
    prior_stage: OptimiserConfig | None = None

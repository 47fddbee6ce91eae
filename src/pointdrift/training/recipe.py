"""How a 3D model is trained. The values are in `recipes`, apart, so that an edit retrains one variant."""

from dataclasses import dataclass

from pointdrift.models.blueprint import Blueprint


@dataclass(frozen=True)
class Descent:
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

    def pace(self, step: int) -> float:
        return min(1, (step + 1) / min(100, self.steps / 10), (1 - step / self.steps) / self.decay)


@dataclass(frozen=True)
class Recipe:
    """A step takes `batch` shapes, each at `levels` diffusion times with `points` points apiece."""

    blueprint: Blueprint
    descent: Descent
    batch: int
    levels: int
    points: int
    #: If not 0, the target is averaged over this many of the shape's points. See `Objective`.
    witnesses: int = 0
    kl_weight: float = 5e-5
    #: The penalty on a CNF's stiffness, beside the KL term. See `training.likelihood`.
    jacobian_weight: float = 0.02
    rotate: bool = False
    #: The standard deviation of the log of the factor by which each axis of a training shape is scaled.
    stretch: float = 0.0
    #: The least and the most noise on the points that a mixture is fitted to.
    blur: tuple[float, float] = (0.005, 0.1)
    #: See `Mixture.log_likelihood`.
    margin: float = 3.5
    snapshots: int = 0
    #: How the prior is fitted once the rest is trained. Without it, all is trained jointly.
    afterwards: Descent | None = None

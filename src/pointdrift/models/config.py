"""What a 3D model is built from, and its loss. Planning a run reads this, so it loads no torch."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from pointdrift.diffusion.process import Target

#: `kind`, a key of `shape_model._PARTS`, and that part's arguments.
Part = dict[str, Any]


@dataclass(frozen=True)
class ModelConfig:
    """All that a model file needs beside its weights. An auto-encoder has no prior."""

    latent: int
    encoder: Part
    encoder_points: int
    prior: Part | None
    denoiser: Part
    schedule: Part
    target: "Target"
    sampler: str
    sampler_steps: int
    #: Start the sampler from evenly spread points, not independent ones.
    even_start: bool = False
    #: One centre and scale for all the training shapes, or each shape's own.
    normalise: Literal["pooled", "each"] = "pooled"
    #: Only a user's denoiser takes 2.
    dimensions: int = 3


@dataclass(frozen=True, kw_only=True)
class LossConfig:
    """Each shape of a batch is denoised at `levels` diffusion times, with `points` points apiece."""

    levels: int
    points: int
    #: If not 0, the target is averaged over this many of the shape's points. See `NeuralDenoiser.loss`.
    stable_target_points: int = 0
    kl_weight: float = 5e-5
    #: The penalty on a CNF's stiffness, beside the KL term. See `CNFPrior`.
    jacobian_weight: float = 0.02
    #: The least and the most noise on the points that a mixture is fitted to.
    blur: tuple[float, float] = (0.005, 0.1)
    #: See `Mixture.log_likelihood`.
    margin: float = 3.5

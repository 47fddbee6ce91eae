"""What a 3D model is built from. Planning a run reads it, so it loads no torch."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from pointdrift.diffusion.process import Target

#: `kind`, a key of `diffpcg._PARTS`, and that part's arguments.
Part = dict[str, Any]


@dataclass(frozen=True)
class Blueprint:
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
    #: See `Mixture.without`. The parts that a shape lacks are faint, never absent, and would scatter strays.
    faintest: float = 0.0
    #: One centre and scale for all the training shapes, or each shape's own.
    normalise: Literal["pooled", "each"] = "pooled"

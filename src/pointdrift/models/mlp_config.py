"""What a 2D model is built from. Planning a run reads it, so it loads no torch."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from pointdrift.diffusion import schedule

if TYPE_CHECKING:
    from pointdrift.diffusion.process import Target

STEPS = 50


@dataclass(frozen=True)
class MlpConfig:
    """Two kinds of `embedding`, a schedule's shape with its first and last value, and what is predicted."""

    point: str
    time: str
    shape: Literal["linear", "geometric"]
    first: float
    last: float
    target: "Target" = "epsilon"
    #: The `name` of a user's class and a digest of its `code`. It then takes the place of our network.
    denoiser: dict[str, str] | None = None

    @property
    def schedule(self) -> schedule.Schedule:
        shapes = {"linear": schedule.linear, "geometric": schedule.geometric}
        return shapes[self.shape](STEPS, self.first, self.last)

"""InJecteD's four configurations (§3.1), and ours."""

from pointdrift.models.mlp_config import MlpConfig
from pointdrift.training.planar.recipe import Recipe


def _published(point: str, time: str, least_alpha: float) -> Recipe:
    return Recipe(MlpConfig(point, time, "linear", 1 - 0.9999, 1 - least_alpha))


RECIPES = {
    "identity-zero-0.95": _published("identity", "zero", 0.95),
    "fourier-linear-0.95": _published("fourier", "linear", 0.95),
    "fourier-fourier-0.95": _published("fourier", "fourier", 0.95),
    "fourier-fourier-0.98": _published("fourier", "fourier", 0.98),
    "tuned": Recipe(
        MlpConfig("octaves", "sharp", "geometric", 0.01, 5, target="v"),
        batch=128,
        steps_per_epoch=4.5,
        rate=2e-3,
        cosine_decay=True,
    ),
}
#: For a user's denoiser, which predicts ε. It has `tuned`'s schedule and budget.
CUSTOM = Recipe(MlpConfig("", "", "geometric", 0.01, 5), batch=128, steps_per_epoch=4.5, rate=2e-3)

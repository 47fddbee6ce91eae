"""Train point-cloud diffusion models, see how their samples move, and score them exactly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pointdrift.metrics.evaluation import chamfer, emd, evaluate

__all__ = ["chamfer", "emd", "evaluate"]


def __getattr__(name: str) -> Any:
    # Loaded on first use: most jobs never score, and numba is slow to import.
    if name in __all__:
        return getattr(import_module("pointdrift.metrics.evaluation"), name)
    raise AttributeError(f"module 'pointdrift' has no attribute {name!r}")

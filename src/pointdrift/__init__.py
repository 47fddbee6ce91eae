"""Train point-cloud diffusion models, see how their samples move, and score them exactly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pointdrift.api.inspection import Inspection, inspect
    from pointdrift.api.model import Model, load
    from pointdrift.api.pictures import render
    from pointdrift.api.reading import read
    from pointdrift.api.scoring import chamfer, emd, evaluate, evaluate_many, evaluate_pairs
    from pointdrift.api.training import train
    from pointdrift.errors import InputError
    from pointdrift.metrics.scores import Scores
    from pointdrift.report.scores import score_table

__all__ = [
    "InputError",
    "Inspection",
    "Model",
    "Scores",
    "chamfer",
    "emd",
    "evaluate",
    "evaluate_many",
    "evaluate_pairs",
    "inspect",
    "load",
    "read",
    "render",
    "score_table",
    "train",
]
# Each is loaded on first use, as torch, numba and Mitsuba are slow to import.
_MODULES = {
    "api.inspection": ["Inspection", "inspect"],
    "api.model": ["Model", "load"],
    "api.pictures": ["render"],
    "api.reading": ["read"],
    "api.scoring": ["chamfer", "emd", "evaluate", "evaluate_many", "evaluate_pairs"],
    "api.training": ["train"],
    "errors": ["InputError"],
    "metrics.scores": ["Scores"],
    "report.scores": ["score_table"],
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("pointdrift")
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"pointdrift.{module}"), name)
    raise AttributeError(f"module 'pointdrift' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

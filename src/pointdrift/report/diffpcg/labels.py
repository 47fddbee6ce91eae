"""What figures and tables call things."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # Planning a run reads this module.
    import pandas as pd

METHODS = {
    "cnf": "Diff-PCG",
    "gaussian": "Gaussian prior",
    "pointnet": "PointNet (DPM)",
    "tuned": "Tuned",
    "train": "Training set",
    "reference": "Held-out shapes",
    "reconstructed": "Diff-PCG",
}
PRIORS = {"gaussian": "Gaussian prior", "cnf": "CNF prior"}
RECONSTRUCTIONS = {**METHODS, "reference": "Input"}


def their_name(name: str) -> str:
    """Another method's name, marked where it could be taken for one of our own rows."""
    ours = {word.casefold() for word in (*METHODS, *METHODS.values(), *RECONSTRUCTIONS.values())}
    mark = " (compared)"
    return name + mark if name.strip().casefold() in ours or name.endswith(mark) else name


def distinct(values: "pd.Series") -> str:
    return ", ".join(map(str, values.dropna().unique()))


def provenance(source: str, size: str | None) -> str:
    return f"Data: {source}. Size: {size}." if size else f"Data: {source}."

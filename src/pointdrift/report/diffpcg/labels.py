"""What figures and tables call things."""

import pandas as pd

METHODS = {
    "cnf": "Diff-PCG",
    "gaussian": "Gaussian prior",
    "pointnet": "PointNet (DPM)",
    "tuned": "Tuned",
    "train": "Training set",
    "reference": "Real",
    "reconstructed": "Diff-PCG",
}
PRIORS = {"gaussian": "Gaussian prior", "cnf": "CNF prior"}


def distinct(values: pd.Series) -> str:
    return ", ".join(map(str, values.dropna().unique()))


def provenance(source: str, size: str) -> str:
    return f"Data: {source}. Size: {size}."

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


def warnings_of(scores: pd.DataFrame) -> list[str]:
    """A note for each warning in these rows of scores, which says whose it is."""
    rows = scores.reindex(columns=["category", "method", "warnings"]).dropna()
    methods: dict[tuple[str, str], dict[str, None]] = {}
    for category, method, warnings in rows.itertuples(index=False):
        for warning in warnings.splitlines():
            methods.setdefault((category, warning), {})[METHODS.get(method, method)] = None
    return [
        f"Warning for {category} ({', '.join(names)}): {warning}"
        for (category, warning), names in methods.items()
    ]

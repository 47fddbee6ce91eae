"""MMD, COV and 1-NNA from nearest neighbours, with intervals for the two shares."""

from dataclasses import dataclass
from typing import Any

import numpy as np

Interval = tuple[float, float]

INTERVAL_METHOD = "95% Wilson score intervals, with the number of shapes corrected for their dependence"
_Z = 1.959964


@dataclass(frozen=True)
class Neighbours:
    """All that the scores need. Shapes are numbered samples first, then references."""

    across: np.ndarray  #: (S + R,) each shape's nearest in the other set
    at_home: np.ndarray  #: (S + R,) whether its nearest of all is in its own set
    to_samples: np.ndarray  #: (R,) each reference's distance to its nearest sample

    def fields(self, name: str) -> dict[str, Any]:
        """The fields of `Scores` for the distance of that name."""
        samples = len(self.across) - len(self.to_samples)
        fields: dict[str, Any] = {f"mmd_{name}": self.mmd()}
        fields[f"cov_{name}"], fields[f"cov_{name}_interval"] = self.coverage()
        fields[f"nna_{name}"], fields[f"nna_{name}_interval"] = self.accuracy()
        fields[f"nna_{name}_samples"] = float(self.at_home[:samples].mean())
        fields[f"nna_{name}_references"] = float(self.at_home[samples:].mean())
        return fields

    def mmd(self) -> float:
        return float(self.to_samples.mean())

    def coverage(self) -> tuple[float, Interval]:
        """The share of references that are some sample's nearest.

        References compete for a fixed number of samples. That removes from the binomial variance the
        part, ρ², which a reference's number of samples explains.
        """
        references = len(self.to_samples)
        samples = len(self.across) - references
        hits = np.bincount(self.across[:samples] - samples, minlength=references)
        covered = hits > 0
        explained = np.corrcoef(hits, covered)[0, 1] ** 2 if covered.std() > 0 else 0.0
        # With few references covered, ρ² is unsure and often 1, so it is shrunk.
        deflation = 1 - explained * covered.sum() / (covered.sum() + 2)
        return float(covered.mean()), wilson(covered.mean(), references / deflation)

    def accuracy(self) -> tuple[float, Interval]:
        """The share of shapes whose nearest other shape is in their own set.

        Two shapes that are each other's nearest are right or wrong together. If a share m of the wrong
        ones are so paired, the variance is 1 + m times the binomial.
        """
        wrong = np.flatnonzero(~self.at_home)
        partners = self.across[wrong]
        paired = ~self.at_home[partners] & (self.across[partners] == wrong)
        inflation = 1 + (paired.sum() + 1) / (len(wrong) + 2)  # Laplace's rule, as there may be none.
        return float(self.at_home.mean()), wilson(self.at_home.mean(), len(self.at_home) / inflation)


def chance_accuracy(samples: int, references: int) -> float:
    """The expected 1-NNA when both sets come from one distribution."""
    shapes = samples + references
    return (samples * (samples - 1) + references * (references - 1)) / (shapes * (shapes - 1))


def wilson(share: float, trials: float) -> Interval:
    """The 95% interval of a share of independent trials, whose number need not be whole."""
    weight = _Z**2 / trials
    centre = (share + weight / 2) / (1 + weight)
    half = np.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return float(np.clip(centre - half, 0, share)), float(np.clip(centre + half, share, 1))


def neighbours_in(matrix: np.ndarray, samples: int) -> Neighbours:
    """From all (S + R, S + R) distances, with infinity on the diagonal."""
    is_sample = np.arange(len(matrix)) < samples
    across = np.where(is_sample[:, None] != is_sample, matrix, np.inf)
    at_home = is_sample[matrix.argmin(axis=1)] == is_sample
    return Neighbours(across.argmin(axis=1), at_home, across[samples:].min(axis=1))

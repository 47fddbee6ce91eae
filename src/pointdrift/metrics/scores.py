"""The result of scoring a set of samples."""

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from pointdrift.metrics.statistics import INTERVAL_METHOD, Interval

#: The factor by which the field prints each distance. A distance also needs its fields in `Scores`.
SCALES = {"cd": 1000, "emd": 100}


class Score(NamedTuple):
    """How a score is printed. `better` is "lower", "higher", or empty if the ideal is `nna_chance`."""

    label: str
    scale: int
    better: str


SCORES = {
    **{f"mmd_{name}": Score(f"MMD-{name.upper()}", scale, "lower") for name, scale in SCALES.items()},
    **{f"cov_{name}": Score(f"COV-{name.upper()}", 100, "higher") for name in SCALES},
    **{f"nna_{name}": Score(f"1-NNA-{name.upper()}", 100, "") for name in SCALES},
}


@dataclass(frozen=True, kw_only=True)
class Scores:
    """Unscaled scores, with shares as fractions. Those of a distance that was not asked for are None."""

    protocol: str
    samples: int
    references: int
    mmd_cd: float | None = None
    cov_cd: float | None = None
    nna_cd: float | None = None
    mmd_emd: float | None = None
    cov_emd: float | None = None
    nna_emd: float | None = None
    #: None where the data does not fit the protocol's grid.
    jsd: float | None
    cov_cd_interval: Interval | None = None
    nna_cd_interval: Interval | None = None
    cov_emd_interval: Interval | None = None
    nna_emd_interval: Interval | None = None
    #: 1-NNA's two halves: the share of the samples, and of the references, whose nearest is of their own set.
    nna_cd_samples: float | None = None
    nna_cd_references: float | None = None
    nna_emd_samples: float | None = None
    nna_emd_references: float | None = None
    interval_method: str = INTERVAL_METHOD
    #: The 1-NNA that a perfect generator gets on average, at these set sizes.
    nna_chance: float
    #: What training shapes score in the samples' place.
    train: "Scores | None" = None
    #: "copies", "no sign" or "cannot tell", and the same as True, False or None.
    copy_verdict: str | None = None
    copying: bool | None = None
    #: The share of samples that are copies of training shapes, if the test can tell.
    copy_share: float | None = None
    #: About 1 for new shapes, near 0 for copies of the training set.
    copy_measure: float | None = None
    #: The verdict and its grounds, in sentences.
    copy_summary: str | None = None
    #: A sentence on which points were scored, if not all.
    point_choice: str | None = None
    #: Sentences on why these scores may mislead.
    warnings: list[str] = field(default_factory=list, hash=False)

    def as_dict(self) -> dict[str, Any]:
        """Every field as plain data, which is what `pointdrift evaluate --json` prints."""
        return asdict(self, dict_factory=_with_lists)

    def as_row(self) -> dict[str, Any]:
        """The fields that have a value, flat, as a row of a table."""
        row = {}
        for name, value in vars(self).items():
            if isinstance(value, tuple):
                row[name.replace("interval", "low")], row[name.replace("interval", "high")] = value
            elif value is not None and name not in ("interval_method", "train", "copying"):
                row[name] = value
        return row | {"warnings": "\n".join(self.warnings)}


def _with_lists(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: list(value) if isinstance(value, tuple) else value for name, value in fields}

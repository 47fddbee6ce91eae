"""What a claim is, and the rules that turn a measurement into a verdict.

A claim holds when the whole 95% interval of its measurement is on its side of the rule, does not hold
when the whole interval is on the other side, and is inconclusive otherwise.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit


class Verdict(StrEnum):
    HOLDS = "holds"
    FAILS = "does not hold"
    INCONCLUSIVE = "inconclusive"
    UNTESTABLE = "cannot be tested"


class Said(NamedTuple):
    """What a paper says and where, and the data set or category on which it is checked."""

    paper: str
    place: str
    statement: str
    subject: str = ""


@dataclass(frozen=True)
class Claim:
    """`value` ± `margin` is the figure that the rule judged; `measured` shows it to a reader."""

    paper: str
    place: str
    statement: str
    subject: str
    rule: str
    measured: str
    verdict: Verdict
    value: float = math.nan
    margin: float = math.nan


@dataclass(frozen=True)
class Estimate:
    """A figure, and half the width of its 95% interval: 0 if it is exact, infinite if unknown.

    `paired` holds the runs behind it, if run i of whatever it is compared with shares its random draws.
    """

    value: float
    margin: float = 0.0
    paired: tuple[float, ...] = ()

    def __str__(self) -> str:
        if math.isinf(self.margin):
            return f"{self.value:.3g} (one run)"
        return f"{self.value:.3g} ± {self.margin:.2g}" if self.margin else f"{self.value:.3g}"


def mean_of(runs: Iterable[float], *, paired: bool = False) -> Estimate:
    """The mean of independent runs, such as seeds, with Student's interval."""
    values = np.fromiter(runs, float)
    if len(values) == 1:
        return Estimate(float(values[0]), math.inf)
    error = values.std(ddof=1) / math.sqrt(len(values))
    margin = float(stdtrit(len(values) - 1, 0.975) * error)
    return Estimate(float(values.mean()), margin, tuple(values) if paired else ())


def above(said: Said, what: str, found: Estimate, threshold: float) -> Claim:
    verdict = _positive(found.value - threshold, found.margin)
    return Claim(*said, f"{what} is above {threshold:g}", str(found), verdict, found.value, found.margin)


def below(said: Said, what: str, found: Estimate, threshold: float) -> Claim:
    verdict = _positive(threshold - found.value, found.margin)
    return Claim(*said, f"{what} is below {threshold:g}", str(found), verdict, found.value, found.margin)


def within(said: Said, what: str, found: Estimate, target: float, tolerance: float) -> Claim:
    verdict = _positive(tolerance - abs(found.value - target), found.margin)
    rule = f"{what} is within {tolerance:g} of {target:g}"
    return Claim(*said, rule, str(found), verdict, found.value, found.margin)


def lowest(said: Said, what: str, found: Mapping[str, Estimate], claimed: str) -> Claim:
    """`found[claimed]` against each of the others. The claim's value is the lead that decides it."""
    return _extreme(said, what, found, claimed, "lower")


def highest(said: Said, what: str, found: Mapping[str, Estimate], claimed: str) -> Claim:
    """`found[claimed]` against each of the others. The claim's value is the lead that decides it."""
    return _extreme(said, what, found, claimed, "higher")


def untestable(said: Said, reason: str) -> Claim:
    """`reason` says what the paper, the data or the size of the run lacks."""
    return Claim(*said, reason, "", Verdict.UNTESTABLE)


def _extreme(said: Said, what: str, found: Mapping[str, Estimate], claimed: str, side: str) -> Claim:
    sign, own = (1 if side == "higher" else -1), found[claimed]
    leads = {
        name: (sign * (own.value - rival.value), _margin_between(own, rival))
        for name, rival in found.items()
        if name != claimed
    }
    worst_first = [Verdict.FAILS, Verdict.INCONCLUSIVE, Verdict.HOLDS]
    deciding = min(leads.values(), key=lambda lead: (worst_first.index(_positive(*lead)), lead))
    rule = f"{what} is {side} for {claimed} than for {' and '.join(leads)}"
    measured = "; ".join(f"{name}: {found[name]}" for name in (claimed, *leads))
    return Claim(*said, rule, f"{measured}; lead: {Estimate(*deciding)}", _positive(*deciding), *deciding)


def _margin_between(a: Estimate, b: Estimate) -> float:
    if a.paired and len(a.paired) == len(b.paired):
        return mean_of(np.subtract(a.paired, b.paired)).margin
    return math.hypot(a.margin, b.margin)


def _positive(lead: float, margin: float) -> Verdict:
    if lead > margin:
        return Verdict.HOLDS
    return Verdict.FAILS if lead <= -margin else Verdict.INCONCLUSIVE

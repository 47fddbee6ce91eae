"""InJecteD's claims, checked on the stored diagnostics of a run."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import pandas as pd

from pointdrift.files import StrPath
from pointdrift.report.claims.rules import (
    Claim,
    Estimate,
    Said,
    above,
    below,
    highest,
    lowest,
    mean_of,
    untestable,
    within,
)
from pointdrift.report.injected.measured import Measured, from_datasaurus, load_measured
from pointdrift.trajectories.tables import Diagnostics

PAPER = "InJecteD"
EPOCHS = 2000
DATASETS = ("bullseye", "circle", "dino")
I0, FL, FF95, FF98 = CONFIGS = (
    "identity-zero-0.95",
    "fourier-linear-0.95",
    "fourier-fourier-0.95",
    "fourier-fourier-0.98",
)
#: The paper's early, middle and late steps. The last move is left out: it ends at the destination.
_EARLY, _MIDDLE, _LATE = (0, 14), (15, 30), (31, 48)
_SCORES = {
    "w1_marginal": "marginal W1",
    "w2": "W2",
    "chamfer": "Chamfer distance",
    "displacement": "path length",
}
_QUALITY = list(_SCORES)[:3]
#: A seed fixes the sampler's noise in every model, so comparisons are made seed by seed.
_over_seeds = partial(mean_of, paired=True)

Models = Mapping[str, Diagnostics]
Judge = Callable[[Said, Models], Claim]


@dataclass(frozen=True)
class _Check:
    """`judge` gets the models of one data set, once all of `configs` are there. Only `on`, if it is named."""

    place: str
    statement: str
    judge: Judge
    configs: tuple[str, ...] = (FF98,)
    on: str | None = None


def injected_claims(paths: Iterable[StrPath]) -> list[Claim]:
    """`paths` are the diagnostics tables of each data set and configuration."""
    return judge_claims(load_measured(paths))


def judge_claims(measured: Measured) -> list[Claim]:
    papers = {
        name: models
        for name, models in measured.items()
        if name in DATASETS and all(map(from_datasaurus, models.values()))
    }
    claims = list(_schedules(measured))
    for check in _CHECKS:
        for name, models in ({check.on: papers.get(check.on, {})} if check.on else measured).items():
            said = Said(PAPER, check.place, check.statement, name)
            reason = _lacking(name, models, check.configs)
            claims.append(untestable(said, reason) if reason else check.judge(said, models))
    fit = Said(PAPER, "§4", f"{FF98} has the best-fit displacement distribution")
    return [*claims, _dino_travels(papers), untestable(fit, "the paper names nothing for it to fit")]


def _lacking(name: str, models: Models, configs: Iterable[str]) -> str:
    if not models:
        return f"this run lacks Datasaurus's {name}"
    if missing := [config for config in configs if config not in models]:
        return f"this run lacks {' and '.join(missing)}"
    if (epochs := next(iter(models.values())).metadata["epochs"]) < EPOCHS:
        return f"this run trains for {epochs:,} epochs, and the paper for {EPOCHS:,}"
    return ""


def _schedules(measured: Measured) -> Iterator[Claim]:
    """These need no training, and are the same on any data."""
    models = next(iter(measured.values()))
    for least, configs in (("0.95", (I0, FL, FF95)), ("0.98", (FF98,))):
        said = Said(PAPER, "§3.1", "ᾱ falls to about 0, so the last step is near-pure noise", f"α ≥ {least}")
        if last := [
            models[config].summary["alpha_bar_last"].iloc[0] for config in configs if config in models
        ]:
            yield below(said, "the last ᾱ", Estimate(last[0]), 0.05)
        else:
            yield untestable(said, "this run has no configuration with that schedule")


def _dino_travels(papers: Measured) -> Claim:
    said = Said(PAPER, "§3.2", "Displacement is high on a complex shape such as the dino", "dino")
    if reason := next(filter(None, (_lacking(name, papers.get(name, {}), [FF98]) for name in DATASETS)), ""):
        return untestable(said, reason)
    found = {name: _score(papers[name], "displacement") for name in DATASETS}
    return highest(said, "mean displacement", found, "dino")


def _score(models: Models, column: str, config: str = FF98) -> Estimate:
    return _over_seeds(models[config].summary[column])


def _by_step(models: Models, column: str) -> pd.DataFrame:
    """A row a step and a column a seed."""
    return models[FF98].steps.pivot(index="step", columns="seed", values=column)


def _alignment(models: Models, span: tuple[int, int]) -> pd.DataFrame:
    return _by_step(models, "alignment").loc[span[0] : span[1]]


def _wins(place: str, statement: str, column: str, claimed: str, configs: tuple[str, ...]) -> _Check:
    def judge(said: Said, models: Models) -> Claim:
        found = {config: _score(models, column, config) for config in configs}
        return lowest(said, _SCORES[column], found, claimed)

    return _Check(place, statement, judge, configs)


def _near_perfect(said: Said, models: Models) -> Claim:
    peak = _alignment(models, (_MIDDLE[0], _LATE[1])).max()
    return above(said, "the peak of eq. 13 in steps 15 to 48", _over_seeds(peak), 0.9)


def _peaks_midway(said: Said, models: Models) -> Claim:
    spans = {f"steps {span[0]} to {span[1]}": span for span in (_MIDDLE, _EARLY, _LATE)}
    found = {name: _over_seeds(_alignment(models, span).mean()) for name, span in spans.items()}
    return highest(said, "the mean of eq. 13", found, next(iter(spans)))


def _fades(said: Said, models: Models) -> Claim:
    return within(
        said, "the mean of eq. 13 in steps 31 to 48", _over_seeds(_alignment(models, _LATE).mean()), 0, 0.1
    )


def _concentric(said: Said, models: Models) -> Claim:
    return above(said, "the adjusted Rand index of clusters and rings", _score(models, "ring_agreement"), 0.2)


def _class_paths(said: Said, models: Models) -> Claim:
    what = "the share of points on their cluster's main ring (the paper defines no classes)"
    return above(said, what, _score(models, "ring_purity"), 0.815)  # What rounds to 82%.


def _two_speeds(said: Said, models: Models) -> Claim:
    velocity = _by_step(models, "velocity")
    falls = {
        f"steps {a} to {b}": _over_seeds((velocity.loc[a] - velocity.loc[b]) / (b - a))
        for a, b in ((0, 30), (31, 48))
    }
    return highest(said, "the fall in velocity a step", falls, next(iter(falls)))


def _velocity_informs(said: Said, models: Models) -> Claim:
    velocity, noise = _by_step(models, "velocity"), _by_step(models, "noise_velocity")
    explained = 1 - ((velocity - noise) ** 2).mean() / velocity.var(ddof=0)
    return below(said, "R² of the velocity curve from injected noise alone", _over_seeds(explained), 0.9)


def _three_phases(said: Said, models: Models) -> Claim:
    what = "the speed of formation, over that of the faster of the other two phases,"
    # A run that lacks a phase has no contrast.
    return above(said, what, _over_seeds(models[FF98].summary["phase_contrast"].fillna(0)), 2)


def _w1_sees_shape(said: Said, models: Models) -> Claim:
    shuffled = Estimate(models[FF98].summary["w1_marginal_shuffled"].iloc[0])
    found = {FF98: _score(models, "w1_marginal"), "the data with x shuffled against y": shuffled}
    return lowest(said, "marginal W1", found, FF98)


def _five_clusters(said: Said, models: Models) -> Claim:
    gain = -models[FF98].clusters.pivot(index="k", columns="seed", values="unexplained").diff()
    found = {"a sixth cluster": _over_seeds(gain.loc[6]), "the fifth": _over_seeds(gain.loc[5])}
    return lowest(said, "the variance explained", found, "a sixth cluster")


_CHECKS = [
    _Check(
        "Abstract, §5", "Denoising has three phases: exploration, rapid formation, refinement", _three_phases
    ),
    _Check("§3.2", "The velocity curve shows when the shape forms", _velocity_informs),
    _Check("§3.2", "More than five clusters give diminishing returns", _five_clusters),
    _Check("§3.2", "A lower marginal W1 (eq. 9) means higher fidelity", _w1_sees_shape),
    _Check("§4", "Drift alignment exceeds 0.9 in later steps", _near_perfect, on="bullseye"),
    _Check("§4, appendix A", "Drift alignment is strongest in the middle steps", _peaks_midway),
    _Check("§4, appendix A", "Drift alignment drops to 0 in the late steps", _fades),
    _Check("§4", "Trajectory clusters are concentric", _concentric, on="bullseye"),
    _Check("§4", "82% of points follow class-specific paths", _class_paths, on="bullseye"),
    _Check("§4", "Velocity drops sharply until step 30, then levels off", _two_speeds),
    *(_wins("Abstract", "Fourier embeddings improve quality", key, FF95, (FF95, I0)) for key in _QUALITY[:2]),
    _wins("Abstract", "Fourier embeddings improve trajectory stability", "displacement", FF95, (FF95, I0)),
    *(_wins("§5", f"{FF98} is the most effective", key, FF98, CONFIGS) for key in _QUALITY),
]

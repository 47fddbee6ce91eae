"""Diff-PCG's claims, checked on the stored scores of a run."""

from collections.abc import Iterator

import pandas as pd

from pointdrift.metrics.protocols import PROTOCOLS
from pointdrift.metrics.scores import SCALES, SCORES
from pointdrift.metrics.statistics import wilson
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
)
from pointdrift.report.diffpcg.stored import printed
from pointdrift.report.diffpcg.tables import reconstruction_summary

PAPER = "Diff-PCG"
#: How far short of a printed figure ours may fall: in points for a share, and as a ratio for a distance.
_POINTS, _RATIO = 5, 1.25


def main_protocol(scores: pd.DataFrame) -> str:
    """The protocol for all but printed EMD scores: `exact` if it was run, whatever the order of the list."""
    return min(scores.protocol, key=list(PROTOCOLS).index)


def diffpcg_claims(scores: pd.DataFrame, errors: pd.DataFrame, accuracies: pd.DataFrame) -> list[Claim]:
    own = scores[scores.protocol == main_protocol(scores)]
    return [
        *_against(own, "gaussian", "§4.3, Table 2", "The CNF prior beats the Gaussian prior"),
        _printed_ablation(),
        *_against(own, "pointnet", "§1, §3.1", "The PVCNN design beats DPM's PointNet design"),
        untestable(
            Said(PAPER, "§1", "Training is more stable than earlier methods'"),
            "the paper defines no measure of stability",
        ),
        *_printed_scores(scores, 1, "Diff-PCG", "cnf"),
        *_printed_scores(scores, 2, "Gaussian", "gaussian"),
        *_printed_errors(reconstruction_summary(errors)),
        *_learned_features(accuracies),
        *_printed_accuracies(accuracies),
    ]


def _share(runs: pd.DataFrame, score: str) -> Estimate:
    """In percent. The margin is the references' sampling error, or the spread over seeds if that is wider."""
    sampling = (runs[f"{score}_high"] - runs[f"{score}_low"]).mean() / 2
    seeds = mean_of(runs[score])
    return Estimate(100 * seeds.value, 100 * max(sampling, seeds.margin if len(runs) > 1 else 0))


def _against(scores: pd.DataFrame, rival: str, place: str, statement: str) -> Iterator[Claim]:
    if rival not in set(scores.method):
        yield untestable(Said(PAPER, place, statement), f"diffpcg.variants does not list {rival}")
        return
    for score in ("nna_cd", "nna_emd"):
        for category, rows in scores.groupby("category", sort=False):
            found = {}
            for method in ("cnf", rival):
                runs = rows[rows.method == method]
                share = _share(runs, score)
                found[method] = Estimate(abs(share.value - 100 * runs.nna_chance.mean()), share.margin)
            what = f"{SCORES[score].label}'s distance from its ideal, in points,"
            yield lowest(Said(PAPER, place, statement, category), what, found, "cnf")


def _printed_ablation() -> Claim:
    table = printed(2).drop(columns="uncertain").set_index(["method", "category"]).astype(float)
    lead = table.loc["Gaussian"] - table.loc["CNF"]
    lead[["cov_cd", "cov_emd"]] *= -1
    said = Said(PAPER, "§4.3", "The CNF prior is better on every score", "the printed Table 2 itself")
    return below(
        said,
        "the number of printed scores that favour the Gaussian prior",
        Estimate(int((lead < 0).sum().sum())),
        1,
    )


def _unlike_paper(rows: pd.DataFrame) -> str:
    """Why these results cannot stand beside printed ones, if they cannot."""
    if rows.empty:
        return "this run does not measure it"
    if not rows.source.str.lower().str.startswith("shapenet").all():
        return "the data is not ShapeNet"
    return "" if (rows["size"] == "full").all() else "the size is not full"


def _printed_scores(scores: pd.DataFrame, table: int, name: str, method: str) -> Iterator[Claim]:
    """MMD and JSD are left out, because their printed scales are in doubt.

    Published EMDs are soft matchings, and the paper does not say which. So each one that was run is judged.
    """
    soft = [
        name for name, rules in PROTOCOLS.items() if rules.emd != "exact" and name in set(scores.protocol)
    ]
    for row in printed(table).query("method == @name").itertuples():
        runs = scores[(scores.category == row.category) & (scores.method == method)]
        if reason := _unlike_paper(runs):
            said = Said(
                PAPER, f"Table {table}", f"The printed COV and 1-NNA of its {name} rows", row.category
            )
            yield untestable(said, reason)
            continue
        for score in ("nna_cd", "nna_emd", "cov_cd", "cov_emd"):
            label, value = SCORES[score].label, float(getattr(row, score))
            said = Said(PAPER, f"Table {table}", f"{name}'s {label} is {value:g} (printed)", row.category)
            judge, slack = (below, _POINTS) if score.startswith("nna") else (above, -_POINTS)
            protocols = soft if score.endswith("emd") else [main_protocol(scores)]
            if not protocols:
                yield untestable(said, "published EMDs are not exact, and this run has no published protocol")
            for protocol in protocols:
                found = _share(runs[runs.protocol == protocol], score)
                yield judge(said, f"our {label} under protocol {protocol}", found, value + slack)


def _printed_errors(summary: pd.DataFrame) -> Iterator[Claim]:
    subjects = summary.category.where(summary.variant != "joint", summary.categories.map({55: "ShapeNet"}))
    for row in printed(3).query("method == 'Diff-PCG'").itertuples():
        ours = summary[subjects == row.category]
        if reason := _unlike_paper(ours):
            yield untestable(
                Said(PAPER, "Table 3", "The printed CD and EMD of its own rows", row.category), reason
            )
            continue
        for name in ("cd", "emd"):
            scale, value = SCALES[name], float(getattr(row, name))
            found = Estimate(scale * ours[name].item(), 1.96 * scale * ours[f"{name}_standard_error"].item())
            said = Said(PAPER, "Table 3", f"{name.upper()} is {value:g} (printed)", row.category)
            yield below(said, f"our {name.upper()} × {scale:g}", found, _RATIO * value)


def _accuracy(rows: pd.DataFrame, encoder: str) -> Estimate:
    """In percent, with the wider side of Wilson's interval."""
    row = rows[rows.encoder == encoder].iloc[0]
    low, high = wilson(row.accuracy, row.test_shapes)
    return Estimate(100 * row.accuracy, 100 * max(row.accuracy - low, high - row.accuracy))


def _learned_features(accuracies: pd.DataFrame) -> Iterator[Claim]:
    said = Said(PAPER, "§4.3, Table 4", "The auto-encoder learns features that tell classes apart")
    if accuracies.empty:
        yield untestable(said, "the data has one category, and diffpcg.classification is empty")
        return
    for name, rows in accuracies.groupby("set", sort=False):
        found = {encoder: _accuracy(rows, encoder) for encoder in ("trained", "untrained")}
        yield highest(said._replace(subject=name), "the SVM's accuracy", found, "trained")


def _printed_accuracies(accuracies: pd.DataFrame) -> Iterator[Claim]:
    """A set is known by its name and by the size of its test split."""
    row = printed(4).set_index("method").loc["Diff-PCG"]
    for name, shapes in [("ModelNet10", 908), ("ModelNet40", 2468)]:
        value, ours = float(row[name.lower()]), accuracies
        if not ours.empty:
            ours = ours[(ours.set_source.str.contains(name, case=False)) & (ours.test_shapes == shapes)]
        said = Said(PAPER, "Table 4", f"The accuracy is {value:g}% (printed)", name)
        if reason := _unlike_paper(ours):
            yield untestable(said, reason)
        else:
            yield above(said, "our accuracy", _accuracy(ours, "trained"), value - 2)

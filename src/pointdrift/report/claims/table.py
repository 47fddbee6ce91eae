"""The `claims` table."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

import pandas as pd

from pointdrift.files import StrPath
from pointdrift.report.claims.diffpcg import diffpcg_claims, main_protocol
from pointdrift.report.claims.injected import injected_claims
from pointdrift.report.claims.rules import Claim
from pointdrift.report.diffpcg.labels import distinct, provenance
from pointdrift.report.diffpcg.stored import measured
from pointdrift.report.diffpcg.tables import warnings_of
from pointdrift.report.table import Block, save_table

Files = Sequence[StrPath]
_SHOWN = {
    "place": "Place",
    "statement": "Claim",
    "rule": "Holds if",
    "subject": "On",
    "measured": "Measured here",
    "verdict": "Verdict",
}
_HOW = (
    "± is half a 95% interval. A claim holds when the whole interval is on its side of the rule, does not "
    "hold when all of it is on the other side, and is inconclusive otherwise. Where a claim cannot be "
    "tested, the reason stands in place of the rule."
)


def claims_table(
    paths: Iterable[StrPath],
    planar: Files = (),
    planar_run: str = "",
    scores: Files = (),
    errors: Files = (),
    accuracies: Files = (),
) -> None:
    """Judge the claims of each paper that has results. `planar_run` says how the 2D models were trained."""
    claims, notes = [], []
    if planar:
        claims += injected_claims(planar)
        notes.append(f"InJecteD. {planar_run}")
    if scores:
        rows = measured(scores)
        claims += diffpcg_claims(rows, measured(errors), measured(accuracies))
        notes += [
            f"Diff-PCG. {provenance(distinct(rows.source), distinct(rows['size']))} "
            f"Protocol: {main_protocol(rows)}, unless a rule names another. {rows.seed.nunique()} seed(s). "
            "With one seed, a verdict speaks of these trained models alone. Figures marked as printed are "
            "the paper's. It does not say which EMD it used, so each published protocol judges them.",
            *warnings_of(rows),
        ]
    save_claims(paths, claims, notes)


def save_claims(paths: Iterable[StrPath], claims: Sequence[Claim], notes: Sequence[str] = ()) -> None:
    """Write a block for each paper. `notes` say which data and settings the figures come from."""
    data = pd.DataFrame([asdict(claim) for claim in claims]).astype({"verdict": str})
    blocks = [Block(str(paper), _cells(rows)) for paper, rows in data.groupby("paper", sort=False)]
    save_table(paths, data, blocks, [_HOW, *notes])


def _cells(rows: pd.DataFrame) -> pd.DataFrame:
    """A claim that is checked on several subjects is worded once."""
    cells, wording = rows[list(_SHOWN)].copy(), ["place", "statement", "rule"]
    cells.loc[(cells[wording] == cells[wording].shift()).all(axis=1), wording] = ""
    return cells.rename(columns=_SHOWN)

"""The `claims` table."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

import pandas as pd

from pointdrift.files import StrPath
from pointdrift.report.claims.rules import Claim
from pointdrift.report.table import Block, save_table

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

import math

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pointdrift.report.claims.rules import (
    Estimate,
    Said,
    Verdict,
    above,
    below,
    highest,
    lowest,
    mean_of,
    untestable,
    within,
)
from pointdrift.report.claims.table import save_claims

SAID = Said("Paper", "§1", "It is so", "<b>a_b</b>")


def test_the_margin_is_students_interval():
    runs = [1.0, 2.0, 4.0, 4.5]
    low, high = stats.ttest_1samp(runs, 0).confidence_interval()
    assert (mean_of(runs).value, mean_of(runs).margin) == pytest.approx(((low + high) / 2, (high - low) / 2))


@given(st.integers(-8, 8))
def test_a_verdict_needs_the_whole_interval_on_one_side(value):
    found = Estimate(value, 2.5)
    expected = Verdict.HOLDS if value > 2.5 else Verdict.FAILS if value < -2.5 else Verdict.INCONCLUSIVE
    assert above(SAID, "x", found, 0).verdict == expected
    assert below(SAID, "x", Estimate(-value, 2.5), 0).verdict == expected
    assert within(SAID, "x", Estimate(20 + (10 - value), 2.5), 20, 10).verdict == expected
    assert highest(SAID, "x", {"a": Estimate(value, 1.5), "b": Estimate(0, 2)}, "a").verdict == expected
    assert lowest(SAID, "x", {"a": Estimate(0, 2), "b": Estimate(value, 1.5)}, "a").verdict == expected


def test_paired_runs_are_compared_as_in_a_paired_t_test():
    runs = {"a": [1.0, 5.0, 9.0], "b": [2.0, 6.1, 9.9]}
    apart, paired = (
        lowest(SAID, "x", {name: mean_of(each, paired=how) for name, each in runs.items()}, "a")
        for how in (False, True)
    )
    assert (apart.verdict, paired.verdict) == (Verdict.INCONCLUSIVE, Verdict.HOLDS)
    assert paired.value - paired.margin == pytest.approx(
        stats.ttest_rel(runs["b"], runs["a"]).confidence_interval().low
    )


def test_one_clear_loss_refutes_being_the_best():
    found = {"a": Estimate(1, 0.1), "worse": Estimate(5, 0.1), "unsure": Estimate(0, 9)}
    assert lowest(SAID, "x", found, "a").verdict == Verdict.INCONCLUSIVE
    assert lowest(SAID, "x", found | {"better": Estimate(0.5)}, "a").verdict == Verdict.FAILS


@pytest.mark.parametrize("found", [mean_of([100.0]), Estimate(math.nan)])
def test_one_run_or_no_figure_settles_nothing(found):
    assert above(SAID, "x", found, 0).verdict == below(SAID, "x", found, 0).verdict == Verdict.INCONCLUSIVE


def test_the_table_keeps_figures_for_programs_and_text_as_text(tmp_path):
    claims = [above(SAID, "x", Estimate(3, 0.5), 1), untestable(SAID._replace(paper="Other"), "no data")]
    save_claims([tmp_path / f"claims.{suffix}" for suffix in ("csv", "md", "tex")], claims, ["A note."])
    rows = pd.read_csv(tmp_path / "claims.csv")
    assert rows["verdict"].tolist() == ["holds", "cannot be tested"]
    assert rows.loc[0, ["rule", "measured", "value", "margin"]].tolist() == [
        "x is above 1",
        "3 ± 0.5",
        3,
        0.5,
    ]
    text = (tmp_path / "claims.md").read_text()
    assert "**Other**" in text and "A note." in text and "<b>" not in text

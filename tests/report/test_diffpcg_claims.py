import pandas as pd
import pytest

from pointdrift.report.claims import diffpcg
from pointdrift.report.claims.rules import Verdict
from pointdrift.report.diffpcg.stored import printed

PAPER_SIZE = {"source": "ShapeNet PC15k", "size": "full"}


def claims(ours=0.55, rivals=0.8, coverage=0.5, error=1e-3, accuracy=0.95, made=PAPER_SIZE, worse=None):
    """The verdicts on a run in which every claim holds, unless an argument says otherwise.

    `worse` has, for each protocol in the order listed, what it adds to 1-NNA-EMD.
    """
    rows = []
    for category in ("airplane", "chair", "car"):
        for method, nna in {"cnf": ours, "gaussian": rivals, "pointnet": rivals}.items():
            row = {"category": category, "method": method, "nna_chance": 0.5}
            for name in ("nna_cd", "nna_emd", "cov_cd", "cov_emd"):
                value = nna if name.startswith("nna") else coverage
                row |= {name: value, f"{name}_low": value - 0.02, f"{name}_high": value + 0.02}
            rows.append(row)
    own = [(name, "autoencoder") for name in ("airplane", "chair", "car")] * 2
    errors = pd.DataFrame(
        [*own, *((f"class {n}", "joint") for n in range(55))], columns=["category", "variant"]
    )
    errors = errors.assign(
        cd=error, emd=10 * error, floor_cd=0, floor_emd=0, nearest_train_cd=1, points=2048, **made
    )
    accuracies = [
        {
            "set": name,
            "set_source": name,
            "test_shapes": shapes,
            "encoder": encoder,
            "accuracy": value,
            **made,
        }
        for name, shapes in [("ModelNet10", 908), ("ModelNet40", 2468)]
        for encoder, value in [("trained", accuracy), ("untrained", 0.7)]
    ]
    scores = pd.DataFrame(rows).assign(**made)
    scores = pd.concat(
        scores.assign(protocol=protocol, nna_emd=scores.nna_emd + more * (scores.method == "cnf"))
        for protocol, more in (worse or {"exact": 0, "pvd": 0}).items()
    )
    return diffpcg.diffpcg_claims(scores, errors, pd.DataFrame(accuracies))


def verdicts(found, words):
    return {claim.verdict for claim in found if words in f"{claim.place}: {claim.statement}"}


@pytest.mark.parametrize(
    ("words", "holds", "fails"),
    [
        ("beats the Gaussian", {}, {"ours": 0.9}),
        ("beats the Gaussian", {}, {"ours": 0.1}),  # Far below 50 is no better than far above.
        ("beats DPM", {}, {"ours": 0.9}),
        ("Table 1: Diff-PCG's 1-NNA", {}, {"ours": 0.9}),
        ("Table 1: Diff-PCG's COV", {}, {"coverage": 0.2}),
        ("Table 2: Gaussian's 1-NNA", {"rivals": 0.5}, {"rivals": 0.99}),
        ("Table 3", {}, {"error": 0.05}),
        ("tell classes apart", {}, {"accuracy": 0.5}),
        ("The accuracy is", {}, {"accuracy": 0.75}),
    ],
)
def test_a_verdict_flips_with_its_input(words, holds, fails):
    assert verdicts(claims(**holds), words) == {Verdict.HOLDS}
    assert verdicts(claims(**fails), words) == {Verdict.FAILS}


def test_a_lead_within_the_sampling_error_is_inconclusive():
    assert verdicts(claims(ours=0.79), "beats") == {Verdict.INCONCLUSIVE}


@pytest.mark.parametrize("unlike", [{"size": "small"}, {"source": "built-in shapes, not ShapeNet"}])
def test_printed_rows_are_not_judged_on_other_data_or_sizes(unlike):
    found = claims(made=PAPER_SIZE | unlike)
    for words in ("Table 1:", "Table 3:", "The accuracy is"):
        assert verdicts(found, words) == {Verdict.UNTESTABLE}


def test_the_printed_ablation_is_judged_by_its_own_figures(monkeypatch):
    (claim,) = [claim for claim in claims() if "every score" in claim.statement]
    assert (claim.verdict, claim.value) == (Verdict.FAILS, 4)
    table = printed(2)
    table.loc[table.method == "Gaussian", ["cov_cd", "cov_emd", "nna_cd"]] = ["0", "0", "100"]
    monkeypatch.setattr(diffpcg, "printed", lambda number: table if number == 2 else printed(number))
    assert verdicts(claims(), "every score") == {Verdict.HOLDS}


def test_the_order_of_the_protocols_changes_no_claim():
    worse = {"exact": 0, "pvd": 0.4, "dpm": 0.1}
    assert repr(claims(worse=worse)) == repr(claims(worse=dict(reversed(worse.items()))))


def test_a_printed_emd_is_judged_under_each_published_protocol_and_never_the_exact_one():
    words = "Table 1: Diff-PCG's 1-NNA-EMD"
    found = claims(worse={"exact": 0, "pvd": 0.4, "dpm": 0})
    for protocol, expected in {"exact": set(), "pvd": {Verdict.FAILS}, "dpm": {Verdict.HOLDS}}.items():
        assert verdicts([claim for claim in found if f"protocol {protocol}" in claim.rule], words) == expected
    assert verdicts(claims(worse={"exact": 0}), words) == {Verdict.UNTESTABLE}

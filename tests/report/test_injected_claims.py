"""Each verdict follows its input, shown on a made-up run in which the paper is right about everything."""

import numpy as np
import pandas as pd
import pytest

from pointdrift.report.claims.injected import CONFIGS, DATASETS, FF95, FF98, I0, injected_claims, judge_claims
from pointdrift.report.claims.rules import Verdict
from pointdrift.trajectories.tables import Diagnostics, save_diagnostics

STEP = np.arange(50)


def seeds(**columns):
    """Three seeds that differ by a thousandth."""
    rows = pd.DataFrame(columns)
    figures = rows.columns.difference(["step", "k"])
    runs = [rows.assign(seed=seed, **(rows[figures] * (1 + seed / 1000))) for seed in range(3)]
    return pd.concat(runs, ignore_index=True)[["seed", *columns]]


def as_claimed(datasets=("bullseye",), **metadata):
    def model(dataset, config):
        score = {I0: 3.0, FF98: 1.0}.get(config, 2.0)
        steps = seeds(
            step=STEP,
            alignment=np.interp(STEP, [0, 22, 31], [0.2, 0.95, 0]),
            velocity=np.interp(STEP, [0, 30, 49], [0.3, 0.02, 0.01]),
            noise_velocity=0.01,
        )
        summary = seeds(
            **dict.fromkeys(["w1_marginal", "w2", "chamfer"], score),
            displacement=score + (dataset == "dino"),
            alpha_bar_last=[0.001],
            phase_contrast=5.0,
            ring_agreement=0.8,
            ring_purity=0.9,
            w1_marginal_shuffled=4.0,
        )
        clusters = seeds(k=range(2, 7), unexplained=[0.7, 0.5, 0.35, 0.25, 0.24])
        about_run = {"name": dataset, "config": config, "source": "Datasaurus", "epochs": 2000} | metadata
        return Diagnostics(steps, pd.DataFrame(), clusters, summary, about_run)

    return {dataset: {config: model(dataset, config) for config in CONFIGS} for dataset in datasets}


def verdicts(measured, words):
    return {claim.verdict for claim in judge_claims(measured) if words in f"{claim.statement}; {claim.rule}"}


#: Words of a claim, and the change to one table that makes it false.
FLIPS = [
    ("near-pure noise", [I0, FF98], "summary", "alpha_bar_last", 0.28),
    ("three phases", [FF98], "summary", "phase_contrast", 1.2),
    ("shows when the shape forms", [FF98], "steps", "noise_velocity", "velocity * 0.99"),
    ("diminishing returns", [FF98], "clusters", "unexplained", "unexplained - 0.2 * (k == 6)"),
    ("higher fidelity", [FF98], "summary", "w1_marginal_shuffled", 0.5),
    ("exceeds 0.9", [FF98], "steps", "alignment", "alignment * 0.7"),
    ("strongest in the middle", [FF98], "steps", "alignment", "step / 50"),
    ("drops to 0", [FF98], "steps", "alignment", "alignment + 0.2"),
    ("concentric", [FF98], "summary", "ring_agreement", 0.06),
    ("82%", [FF98], "summary", "ring_purity", 0.7),
    ("drops sharply", [FF98], "steps", "velocity", "(50 - step) ** 0.5"),
    ("improve quality; marginal W1", [FF95], "summary", "w1_marginal", 4.0),
    ("improve quality; W2", [FF95], "summary", "w2", 4.0),
    ("trajectory stability", [FF95], "summary", "displacement", 4.0),
    ("most effective; marginal W1", [FF98], "summary", "w1_marginal", 2.5),
    ("most effective; W2", [FF98], "summary", "w2", 2.5),
    ("most effective; Chamfer", [FF98], "summary", "chamfer", 2.5),
    ("complex shape", [FF98], "summary", "displacement", 9.0),
]


def test_every_claim_that_can_be_tested_holds_on_the_made_up_run_and_has_a_flip():
    claims = [claim for claim in judge_claims(as_claimed(DATASETS)) if "best-fit" not in claim.statement]
    for claim in claims:
        assert claim.verdict == Verdict.HOLDS, claim
        assert any(words in f"{claim.statement}; {claim.rule}" for words, *_ in FLIPS), claim


@pytest.mark.parametrize(("words", "configs", "table", "column", "value"), FLIPS)
def test_a_verdict_flips_with_its_input(words, configs, table, column, value):
    measured = as_claimed(DATASETS if words == "complex shape" else ["bullseye"])
    for config in configs:
        rows = getattr(measured["bullseye"][config], table)
        rows[column] = rows.eval(value) if isinstance(value, str) else value
    assert verdicts(measured, words) == {Verdict.FAILS}


def test_what_a_run_lacks_cannot_be_tested():
    short, own, partial = as_claimed(epochs=10), as_claimed(source="bullseye.csv"), as_claimed()
    del partial["bullseye"][I0]
    for measured, lacking, kept in [
        (short, "three phases", "near-pure noise"),
        (own, "concentric", "three phases"),
        (partial, "most effective", "concentric"),
        (as_claimed(), "complex shape", "most effective"),
    ]:
        assert verdicts(measured, lacking) == {Verdict.UNTESTABLE}
        assert verdicts(measured, kept) == {Verdict.HOLDS}


def test_stored_tables_give_the_same_claims(tmp_path):
    measured = as_claimed()
    for config, found in measured["bullseye"].items():
        save_diagnostics(tmp_path / config, found)
    assert repr(injected_claims(sorted(tmp_path.glob("*/*.parquet")))) == repr(judge_claims(measured))

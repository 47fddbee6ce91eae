import io
import re
from dataclasses import replace

import pandas as pd
import pytest

from pointdrift import InputError, Scores, score_table


def scores(mmd, cov, nna, **more):
    fields = {"protocol": "pvd", "samples": 405, "references": 405, "jsd": 0.02, "nna_chance": 0.499}
    for name in ("cd", "emd"):
        fields |= {f"mmd_{name}": mmd, f"cov_{name}": cov, f"nna_{name}": nna}
        fields[f"nna_{name}_interval"] = (nna - 0.03, nna + 0.03)
    return Scores(**fields | more)


TRAIN = scores(1e-4, 0.9, 0.5)
MODELS = {
    "sharp": scores(2e-4, 0.4, 0.2, train=TRAIN, copy_verdict="no sign"),
    "50% & _more_ \\input{x}": scores(3e-4, 0.5, 0.7, train=TRAIN, copy_verdict="no sign"),
    "parrot": scores(1e-5, 0.8, 0.5, train=TRAIN, copy_verdict="copies", warnings=["Mind <this>."]),
}


def test_the_best_is_bold_and_neither_copies_nor_training_shapes_nor_printed_rows_compete():
    rows = [line for line in score_table(MODELS, published="Airplane").splitlines() if line.startswith("|")]
    bold = [re.findall(r"\*\*(.+?)\*\*", row) for row in rows[2:]]
    assert bold[:2] == [["0.2000", "0.02000", "2.00"], ["50.0", "50.0", "70.0", "70.0", "2.00"]]
    assert not any(bold[2:])
    assert "405 training shapes" in rows[5] and "As printed in TIGER" in rows[6] and "73.82" in rows[7]


def test_latex_groups_the_distances_and_compiles(pdflatex):
    table = score_table(MODELS, "latex", intervals=True, published="airplane")
    assert r"\cmidrule(lr){2-3}\cmidrule(lr){4-5}\cmidrule(lr){6-7}" in table
    assert "Model & CD & EMD & CD & EMD & CD & EMD" in table
    assert r"\textbf{70.0 [67.0, 73.0]}" in table
    pdflatex(table)


def test_csv_is_unscaled():
    table = pd.read_csv(io.StringIO(score_table(MODELS, "csv")), index_col="model")
    assert table.loc["sharp", ["mmd_cd", "nna_emd_high"]].tolist() == pytest.approx([2e-4, 0.23])
    assert len(table) == 4


def test_published_rows_stand_only_under_their_protocol_and_say_when_the_counts_differ():
    with pytest.raises(InputError, match="under protocol exact"):
        score_table({"a": replace(TRAIN, protocol="exact")}, published="airplane")
    assert "79.46" in score_table({"a": replace(TRAIN, protocol="lion-boxed")}, published="airplane")
    assert "are for 662 samples" in score_table({"a": TRAIN}, published="chair")
    assert "Warning" not in score_table({"a": TRAIN}, published="airplane")


def test_scores_of_two_protocols_share_no_table():
    with pytest.raises(InputError, match="one protocol"):
        score_table({"a": TRAIN, "b": replace(TRAIN, protocol="dpm")})

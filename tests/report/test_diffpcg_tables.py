import pandas as pd
import pytest

from pointdrift.report.diffpcg.tables import generation_table, priors_table

#: A row of scores with the columns that format version 1 first had.
RELEASED = {
    **dict.fromkeys(
        ["mmd_cd", "mmd_emd", "cov_cd", "cov_emd", "nna_cd", "nna_emd", "nna_chance", "jsd"], 0.5
    ),
    "category": "mug",
    "method": "cnf",
    "seed": 0,
    "protocol": "exact",
    "source": "mugs",
    "split": "val",
    "size": "small",
    "samples": 9,
    "references": 9,
    "points": 64,
    "copy_measure": 0.89,
    "train_seconds": 1.0,
    "sample_seconds": 1.0,
    "train_device": "cpu",
}
TODAY = RELEASED | {
    "method": "gaussian",
    "copy_share": 0.43,
    "copy_verdict": "copies",
    "warnings": "Far off.",
}


def written(write, rows, folder):
    paths = [folder / f"table.{suffix}" for suffix in ("csv", "md", "tex")]
    write(paths, pd.DataFrame(rows))
    return [path.read_text() for path in paths]


@pytest.mark.parametrize("write", [generation_table, priors_table])
def test_every_format_shows_the_warnings(write, tmp_path):
    _, *shown = texts = written(write, [RELEASED, TODAY], tmp_path)
    assert all("Far off." in text for text in texts)
    assert all("Warning for mug (Gaussian prior)" in text for text in shown)


def test_scores_that_the_release_stored_open_and_get_no_verdict(tmp_path):
    data, text, _ = written(generation_table, [RELEASED], tmp_path)
    assert "0.89" in data
    assert "500.0" in text and "0.89" not in text and "no sign" not in text


def test_table_1_gives_the_share_of_copies_and_the_verdict(tmp_path):
    lines = written(generation_table, [TODAY], tmp_path)[1].splitlines()
    header, _, row = ([cell.strip() for cell in line.split("|")] for line in lines[2:5])
    cells = dict(zip(header, row, strict=True))
    assert (cells["Copies, %"], cells["Copying"]) == ("43", "copies")

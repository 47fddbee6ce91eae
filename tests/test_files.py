from urllib.parse import unquote

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointdrift import parquet
from pointdrift.errors import InputError
from pointdrift.files import atomic, folder_name


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    (path := tmp_path / "a.txt").write_text("old")
    with pytest.raises(RuntimeError), atomic(path) as scratch:
        scratch.write_text("half")
        raise RuntimeError
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@given(st.text(min_size=1) | st.sampled_from(["..", "<b>x</b>", "a$b_c", "%2F", "{x}"]))
def test_any_label_is_one_folder_and_can_be_read_back(label):
    name = folder_name(label)
    assert unquote(name) == label
    assert not set(name) & set("/{}$") and not name.startswith(".")


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(parquet, "FORMAT_VERSION", 99)
        parquet.write_parquet(tmp_path / "a.parquet", pd.DataFrame({"x": [1]}))
    with pytest.raises(InputError, match=r"a\.parquet: written in format version 99"):
        parquet.read_parquet(tmp_path / "a.parquet")

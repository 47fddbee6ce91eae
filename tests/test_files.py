from urllib.parse import unquote

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointdrift import parquet
from pointdrift.errors import InputError
from pointdrift.files import atomic, folder_name, write_text


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    (path := tmp_path / "a.txt").write_text("old")
    with pytest.raises(RuntimeError), atomic(path) as scratch:
        scratch.write_text("half")
        raise RuntimeError
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def make_folder(scratch, text):
    (scratch / "deep").mkdir(parents=True)
    (scratch / "deep" / "a.txt").write_text(text)


def test_two_writers_of_one_file_leave_the_whole_of_the_last(tmp_path):
    with atomic(path := tmp_path / "a.txt") as last, atomic(path) as first:
        last.write_text("last")
        first.write_text("the first")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("last", [path])


def test_two_writers_of_one_folder_both_succeed(tmp_path):
    with atomic(path := tmp_path / "cache") as last:
        make_folder(last, "same")
        with atomic(path) as first:
            make_folder(first, "same")
        (path / ".snakemake_timestamp").touch()
    assert ((path / "deep" / "a.txt").read_text(), list(tmp_path.iterdir())) == ("same", [path])


@pytest.mark.parametrize("name", ["deep/a.txt", "b.txt"])
def test_a_folder_of_other_files_is_neither_replaced_nor_passed_off_as_new(tmp_path, name):
    make_folder(path := tmp_path / "cache", "same")
    (path / name).write_text("mine")
    with pytest.raises(InputError, match="cache: already holds other files"), atomic(path) as scratch:
        make_folder(scratch, "same")
    assert ((path / name).read_text(), list(tmp_path.iterdir())) == ("mine", [path])


def test_a_path_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    for path in (tmp_path / "file" / "a.txt", tmp_path):
        with pytest.raises(InputError, match=f"{path.name}: cannot be written"):
            write_text(path, "text")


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

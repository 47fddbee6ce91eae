"""No command replaces or removes a file that it did not write."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointdrift.cli.outputs import Outputs
from pointdrift.errors import InputError


def plan(folder, shapes, inputs=(), overwrite=False):
    names = [f"x_{row:0{len(str(shapes - 1))}}.ply" for row in range(shapes)] if shapes > 1 else ["x.ply"]
    return Outputs(folder / "x.ply", [folder / name for name in names], inputs, overwrite)


def write(outputs, text="new"):
    with outputs.writing() as scratch:
        for file in outputs.files:
            (scratch / file.name).write_text(text)
    return dict.fromkeys((file.name for file in outputs.files), text)


def held(folder):
    return {file.name: file.read_text() for file in folder.iterdir() if file.name != ".x.ply.pointdrift"}


@given(st.lists(st.integers(1, 12), min_size=2, max_size=4))
def test_each_run_leaves_its_own_files_and_the_users(tmp_path_factory, counts):
    folder, own = tmp_path_factory.mktemp("out"), {"x_best.ply": "mine", "x_1.txt": "mine", "y_1.ply": "0"}
    for name, text in own.items():
        (folder / name).write_text(text)
    for run, shapes in enumerate(counts):
        written = write(plan(folder, shapes), str(run))
        assert held(folder) == written | own


@pytest.mark.parametrize("edited", [False, True])
def test_a_users_file_is_replaced_only_when_told(tmp_path, edited):
    if edited:
        write(plan(tmp_path, 3))
    (tmp_path / "x_1.ply").write_text("mine")
    with pytest.raises(InputError, match=r"x_1\.ply: would be replaced.*--overwrite"):
        plan(tmp_path, 3)
    assert write(plan(tmp_path, 3, overwrite=True)) == held(tmp_path)
    assert write(plan(tmp_path, 3), "again") == held(tmp_path)


def test_a_users_numbered_file_is_never_removed_or_left_among_new_shapes(tmp_path):
    write(plan(tmp_path, 8), "old")
    (tmp_path / "x_7.ply").write_text("mine")
    with pytest.raises(InputError, match=r"x_7\.ply: would be left among the new shapes"):
        plan(tmp_path, 3, overwrite=True)
    assert write(plan(tmp_path, 1)) | {"x_7.ply": "mine"} == held(tmp_path)


@pytest.mark.parametrize("given", ["out", "out/x_0.ply", "out/x_7.ply", "link", "link/../out/x_1.ply"])
def test_an_input_is_never_replaced_or_removed(tmp_path, given):
    write(plan(tmp_path / "out", 8))
    (tmp_path / "link").symlink_to("out")
    with pytest.raises(InputError, match=r"\.ply: is .*input"):
        plan(tmp_path / "out", 3, [tmp_path / given], overwrite=True)


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    outputs = plan(tmp_path, 3)
    (tmp_path / "x_2.ply").write_text("mine")
    with pytest.raises(InputError, match="would be replaced"):
        write(outputs)
    assert held(tmp_path) == {"x_2.ply": "mine"}


def test_a_failed_run_leaves_the_last_whole(tmp_path):
    before = write(plan(tmp_path, 8))
    with pytest.raises(KeyboardInterrupt), plan(tmp_path, 3).writing() as scratch:
        (scratch / "x_0.ply").write_text("half")
        raise KeyboardInterrupt
    assert held(tmp_path) == before


def test_the_record_survives_a_copy_and_a_torn_line(tmp_path):
    write(plan(tmp_path / "here", 8))
    shutil.copytree(tmp_path / "here", there := tmp_path / "there", copy_function=shutil.copyfile)
    with (there / ".x.ply.pointdrift").open("ab") as record:
        record.write(b'\n{"format_v\xff\0\0')
    for shapes in (3, 2):
        assert write(plan(there, shapes), str(shapes)) == held(there)


def test_a_folder_is_never_replaced(tmp_path):
    (tmp_path / "x.ply").mkdir()
    with pytest.raises(InputError, match=r"x\.ply: is a folder"):
        plan(tmp_path, 1, overwrite=True)

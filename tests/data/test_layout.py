import pytest

from pointdrift.data.names import SYNSET_OF, choose_category
from pointdrift.data.readers.layout import file_layout
from pointdrift.errors import InputError

LAYOUTS = {
    "a.obj a.mtl b.STL README.txt": "mine:None:a mine:None:b",
    "Training/a.ply Validation/b.ply": "mine:train:a mine:val:b",
    "x/chair/train/a.npy x/chair/test/b.npy": "chair:test:b chair:train:a",
    "train/cup/a.npy train/cup/b.npy val/pot/c.npy": "cup:train:a cup:train:b pot:val:c",
    "04468005/train/a.npy 03001627/val/b.npy": "chair:val:b train:train:a",
    "03001627/a/models/model.obj 03001627/b/models/model.obj": "chair:None:a chair:None:b",
    "03001627/points/a.pts 03001627/points/b.pts 03001627/points_label/a.seg": "chair:None:a chair:None:b",
    "jug/scan.obj mug/scan.obj": "mine:None:jug mine:None:mug",
    "c/a/m.obj c/a/log.txt c/b/m.obj c/d/m.obj": "c:None:a c:None:b c:None:d",
    "c/a/m.obj c/a/copy.obj c/b/m.obj c/d/m.obj": "c:None:a c:None:b c:None:d",
    "c/a/a.ply c/a/old/a.ply c/b/b.ply c/d/d.ply": "c:None:a c:None:b c:None:d",
    "list.txt cup/a.txt cup/b.txt pot/train/c.txt": "cup:None:a cup:None:b pot:train:c",
}


@pytest.mark.parametrize("names", LAYOUTS)
def test_layouts(names):
    categories = file_layout(names.split(), "mine", "here").categories
    found = [
        f"{name}:{entry.split}:{entry.name}" for name, entries in categories.items() for entry in entries
    ]
    assert found == LAYOUTS[names].split()


def test_what_is_left_out_is_listed():
    assert file_layout(["a.stl", "a.obj", "a.png", "b.wrl"], "mine", "here").left_out == ["a.stl", "b.wrl"]
    assert file_layout(["a/m.obj", "a/a.obj", "b/m.obj", "c/m.obj"], "mine", "here").left_out == ["a/a.obj"]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("a.png", "no shapes"),
        ("a.obj cup/b.obj", "a.obj lie beside"),
        ("a/1.obj b/2.obj c/3.obj c/4.obj", "c holds c/3.obj, c/4.obj"),
    ],
)
def test_a_fault_is_named(names, cause):
    with pytest.raises(InputError, match=f"here: .*{cause}"):
        file_layout(names.split(), "mine", "here")


@pytest.mark.parametrize(("name", "up"), [("bed_0001.off", "z"), ("bed_0001.npy", "y"), ("mine.off", "y")])
def test_only_modelnets_own_files_are_z_up(name, up):
    assert file_layout([f"bed/train/{name}"], "mine", "here").up == up


def test_names_and_synsets():
    assert len(SYNSET_OF) == 55
    assert {choose_category(text, ["car", "Chair"], "") for text in ("CHAIR", "03001627", "3001627")} == {
        "Chair"
    }
    with pytest.raises(InputError, match=r"no category 'sofa'\. Choose from car, Chair"):
        choose_category("sofa", ["car", "Chair"], "")

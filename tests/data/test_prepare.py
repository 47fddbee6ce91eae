import io
import json
import lzma
import shutil
import tarfile
from collections import Counter

import h5py
import numpy as np
import pytest
import trimesh

from pointdrift.data.plan import Points, Shapes, distinct_points
from pointdrift.data.prepare import DamagedArchive, prepare
from pointdrift.data.prepared import Category, open_prepared
from pointdrift.data.readers.containers import repack
from pointdrift.data.references import choose_references
from pointdrift.data.splits import official_split, splits_within
from pointdrift.errors import InputError
from pointdrift.metrics.search import require_searchable


@pytest.fixture
def prepared(tmp_path):
    def run(data, category="shapes", **options):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        prepare(data, category, tmp_path / "out", **options)
        return open_prepared(tmp_path / "out")

    return run


def loaded(data):
    return np.load(io.BytesIO(data))


def as_set(cloud):
    return set(map(tuple, cloud.tolist()))


def counts(category):
    return {split: len(clouds) for split, clouds in category.splits.items()}


@pytest.mark.parametrize("name", ["shapes", "shapes.zip"])
def test_points_are_kept_and_shuffled(tree, npy, prepared, name):
    files = {f"03001627/{'test' if i > 7 else 'train'}/{i}.npy": npy(i) for i in range(11)}
    found = prepared(tree({**files, "__MACOSX/._a.npy": b"x"}, name), "Chair")
    assert (found.name, found.source, found.findings, found.reference()) == ("chair", name, [], "test")
    assert found.ids["test"] == ["8", "9", "10"]
    cloud = found.splits["test"][2]
    assert cloud.dtype == np.float32 and isinstance(cloud, np.memmap)
    assert as_set(cloud) == as_set(loaded(npy(10))) and not np.array_equal(cloud, loaded(npy(10)))
    with pytest.raises(InputError, match="no val split"):
        found.reference("val")


@pytest.mark.parametrize("folder", ["", "train/"])
def test_a_seeded_split_keeps_copies_together(tree, npy, prepared, folder):
    data = tree({f"{folder}{i}.npy": npy(i % 12) for i in range(24)})
    found = prepared(data)
    assert counts(found) == {"train": 18, "val": 6} and "6 of its 24 shapes" in found.findings[0]
    train, val = ({int(name) % 12 for name in found.ids[split]} for split in ("train", "val"))
    assert not train & val
    assert prepared(data).ids == found.ids


def test_a_shape_on_both_sides_is_reported_in_any_order_and_format(tree, npy, prepared):
    files = {f"{'val' if i > 5 else 'train'}/{i}.npy": npy(i) for i in range(8)}
    files["val/twin.xyz"] = "\n".join(" ".join(map(repr, p)) for p in loaded(npy(3))[::-1].tolist()).encode()
    (finding,) = prepared(tree(files)).findings
    assert "1 of the 3 val shapes" in finding and "twin = 3" in finding


def test_unequal_counts_put_repeats_last(tree, npy, prepared):
    found = prepared(tree({f"{'val' if i < 2 else 'train'}/{i}.npy": npy(i, 20 + 10 * i) for i in range(9)}))
    assert found.splits["train"].shape[1] == 60
    assert as_set(found.splits["val"][0, :20]) == as_set(found.splits["val"][0]) == as_set(loaded(npy(0, 20)))
    assert len(as_set(found.splits["train"][-1])) == 60
    assert "repeating their own: 2, 3, 0, 1." in found.findings[0]


@pytest.mark.parametrize(("scale", "shift"), [(1, 4e6), (1e-40, 0), (1e40, 0)])
def test_detail_survives_any_units(tree, npy, prepared, scale, shift):
    files = {f"{i}.npy": npy(i, 32, scale, shift, "float64") for i in range(8)}
    found = prepared(tree(files))
    assert as_set(found.splits["val"][0]) == as_set(loaded(files[f"{found.ids['val'][0]}.npy"]))


@pytest.mark.parametrize("odd", [{"scale": 1000}, {"scale": 10}, {"scale": 0.0254}, {"shift": 40}])
def test_one_shape_in_other_units_changes_nothing_but_the_findings(tree, npy, prepared, odd):
    files = {f"{i}.npy": npy(i) for i in range(159)}
    clean = {split: np.array(stack) for split, stack in prepared(tree(files)).splits.items()}
    found = prepared(tree({"odd.npy": npy(200, **odd)}))
    assert found.findings[0].startswith("Left out") and found.findings[0].endswith("frames: odd.")
    np.testing.assert_equal({split: np.array(stack) for split, stack in found.splits.items()}, clean)


@pytest.mark.parametrize("count", [3, 10])
def test_a_category_in_two_units_is_refused(tree, npy, prepared, count):
    with pytest.raises(InputError, match=f"{count} of 20 shapes are far.*: 0, 1, 2"):
        prepared(tree({f"{i}.npy": npy(i, scale=1000 if i < count else 1) for i in range(20)}))


def test_a_wide_but_even_spread_of_sizes_is_kept(tree, npy, prepared):
    found = prepared(tree({f"{i}.npy": npy(i, scale=1.3**i) for i in range(20)}))
    assert sum(counts(found).values()) == 20 and found.findings[0].startswith("Kept, though far")


def test_modelnets_own_files_are_brought_into_one_frame(tree, prepared):
    boxes = [trimesh.creation.box([1, 2, 2 + i / 99]).apply_scale(10.0 ** (i % 3)) for i in range(9)]
    files = {
        f"ModelNet10/bed/{'test' if i < 3 else 'train'}/bed_{i:04}.off": box.apply_translation(
            [500 * i, 0, 0]
        ).export(file_type="off")
        for i, box in enumerate(boxes)
    }
    clouds = np.concatenate(list(prepared(tree(files, "a.zip"), "bed").splits.values()))
    corners = np.tile([1 / 6, 1 / 3, 1 / 3], (9, 1))
    np.testing.assert_allclose([clouds.max(axis=1), -clouds.min(axis=1)], [corners, corners], atol=0.01)


def test_a_published_archives_broken_models_are_left_out_while_they_are_few(tree, npy, prepared, caplog):
    caplog.set_level("INFO", "pointdrift")
    files = {f"{i}.npy": npy(i) for i in range(20)} | {"empty.obj": b"", "cut.off": b"OFF\n8 6 0\n0 0 0\n"}
    found = prepared(tree(files, "shapes.zip"), published=True)
    assert sum(counts(found).values()) == 20
    assert found.findings[0] == "Left out, as they cannot be read: cut, empty."
    assert "cut.off: is cut off" in caplog.text and "empty.obj: is empty" in caplog.text
    with pytest.raises(InputError, match="3 shapes cannot be read"):
        prepared(tree(files | {"third.obj": b""}, "shapes.zip"), published=True)


def test_damage_to_a_download_is_not_taken_for_a_broken_model(tree, npy, prepared):
    archive = tree({f"{i}.npy": npy(i) for i in range(20)}, "shapes.zip")
    archive.write_bytes(archive.read_bytes().replace(npy(3)[-8:], bytes(8)))
    with pytest.raises(DamagedArchive, match=r"3\.npy"):
        prepared(archive, published=True)


def test_the_official_split_is_by_synset_and_model(tree, npy, prepared):
    rows = [f"0,3001627,0,m{i},{'val' if i > 5 else 'train'}" for i in range(9)] + ["0,04256520,0,sofa,val"]
    table = "\n".join(["id,synsetId,subSynsetId,modelId,split", *rows]).encode()
    names = [*(f"m{i}" for i in range(8)), "sofa"]
    data = tree({f"03001627/{name}/models/model_normalized.npy": npy(i) for i, name in enumerate(names)})
    found = prepared(data, "chair", split_of=official_split(table, "all.csv"), published=True)
    assert found.ids["val"] == ["m6", "m7"]
    assert [finding.rpartition(": ")[2] for finding in found.findings] == ["m8.", "sofa."]


@pytest.mark.parametrize("separator", [b",", b";", b"\t"])
def test_a_list_of_splits_is_read_as_people_save_it_or_refused(separator):
    table = b"SynsetID, modelId,split\r3001627, a ,Validation\r\n,,\r\n".replace(b",", separator)
    assert official_split(table, "all.csv") == {("chair", "a"): "val"}
    with pytest.raises(InputError, match="line 4: 'tset'"):
        official_split(table + separator.join([b"3001627", b"b", b"tset"]), "all.csv")


def test_the_real_official_split_has_662_val_chairs(real_data):
    table = lzma.decompress((real_data / "all.csv.xz").read_bytes())
    chairs = splits_within("chair", official_split(table, "all.csv"))
    assert Counter(chairs.values()) == {"train": 4612, "val": 662, "test": 1317}


def test_a_split_of_one_shape_is_kept_but_not_scored_against(tree, npy, prepared):
    splits = ["train"] * 6 + ["val"] * 2 + ["test"]
    found = prepared(tree({f"{split}/{i}.npy": npy(i) for i, split in enumerate(splits)}))
    assert counts(found) == {"train": 6, "val": 2, "test": 1}
    assert len(choose_references(found, "full", "test", "auto", "all", share=55)[0]) == 1
    with pytest.raises(InputError, match=r"test split gives 1 reference.*scoring\.reference"):
        choose_references(found, "full", "test", "auto", "all")


def test_a_large_category_gets_no_more_references_than_can_be_scored():
    category = Category("big", "mine", "y", {"val": np.zeros((11_000, 16, 3), np.float32)}, {}, [])
    count = len(choose_references(category, "full", "auto", "auto", "auto")[0])
    assert count == 10_000
    require_searchable(count, count)
    with pytest.raises(InputError, match=r"11,000 reference.*scoring\.shapes"):
        choose_references(category, "full", "auto", "auto", "all")


def test_all_unreadable_files_are_listed(tree, npy, prepared, tmp_path):
    bad = {
        "cut.off": b"OFF\n8 6 0\n0 0 0\n",
        "few.npy": npy(0, 5),
        "dot.npy": npy(0, scale=0),
        "a.pkl": b"\x80",
    }
    with pytest.raises(InputError, match="4 shapes cannot be read") as raised:
        prepared(tree({**bad, **{f"{i}.npy": npy(i) for i in range(9)}}))
    assert all(f"/{name}: " in str(raised.value) for name in bad)
    assert [path.name for path in tmp_path.iterdir()] == ["shapes"]


@pytest.mark.parametrize(
    ("folders", "cause"),
    [
        ([""] * 7, "too few shapes: 7, and at least 8"),
        (["test/"] * 9, "too few shapes in train: 0"),
        (["train/"] * 9 + ["val/"], "too few shapes in val: 1"),
        (["train/"] * 9 + [""], "9 lie in no split"),
    ],
)
def test_unusable_splits(tree, npy, prepared, folders, cause):
    with pytest.raises(InputError, match=cause):
        prepared(tree({f"{folder}{i}.npy": npy(i) for i, folder in enumerate(folders)}))


def test_pc15k_trains_on_the_first_points_and_scores_on_the_last(tree, npy, prepared):
    names = [f"ShapeNetCore.v2.PC15k/03001627/{'val' if i > 5 else 'train'}/{i}.npy" for i in range(8)]
    found = prepared(tree({name: npy(i, 15_000) for i, name in enumerate(names)}, "a.zip"), "chair")
    np.testing.assert_array_equal(found.splits["train"][0], loaded(npy(0, 15_000))[:10_000])
    np.testing.assert_array_equal(found.splits["val"][0], loaded(npy(6, 15_000))[10_000:])


def test_shapenet_parts_lists_give_the_split(tree, npy, prepared):
    files = {f"03001627/points/{i}.npy": npy(i) for i in range(10)}
    for split, members in {"train": range(6), "test": range(6, 9)}.items():
        listing = json.dumps([f"shape_data/03001627/{i}" for i in members])
        files[f"train_test_split/shuffled_{split}_file_list.json"] = listing.encode()
    found = prepared(tree(files), "chair")
    assert found.ids["test"] == ["6", "7", "8"]
    assert found.findings == ["Left out, as the list of splits lacks them: 9."]


def test_dpms_hdf5(tmp_path, prepared):
    clouds, path = np.random.default_rng(0).random((9, 32, 3), np.float32), tmp_path / "shapenet.hdf5"
    with h5py.File(path, "w") as file:
        file.update({"03001627/train": clouds[:6], "03001627/val": clouds[6:], "04468005/train": clouds})
    assert Shapes(str(path), "cache").categories == ["chair", "train"]
    assert as_set(prepared(path, "chair").splits["val"][1]) == as_set(clouds[7])


def test_a_tar_file(tree, npy, prepared, tmp_path):
    folder = tree({f"cup/{i}.npy": npy(i) for i in range(9)})
    tar = shutil.make_archive(tmp_path / "mine", "gztar", folder)
    assert Shapes(tar, str(tmp_path / "cache")).categories == ["cup"]
    repack(tar, tmp_path / "re.zip")
    found = prepared(tar, "cup", repacked=tmp_path / "re.zip")
    assert (found.source, counts(found)) == ("mine.tar.gz", {"train": 7, "val": 2})


@pytest.mark.parametrize(
    ("name", "kind", "size", "cause"),
    [
        ("../a.npy", tarfile.REGTYPE, None, "outside"),
        ("a.npy", tarfile.SYMTYPE, None, "link"),
        ("a.npy", tarfile.REGTYPE, 600, "cut off"),
    ],
)
def test_an_unsound_tar_file(tmp_path, name, kind, size, cause):
    member = tarfile.TarInfo(name)
    member.type = kind
    (tmp_path / "a.tar").write_bytes((member.tobuf() + bytes(1024))[:size])
    with pytest.raises(InputError, match=cause):
        repack(tmp_path / "a.tar", tmp_path / "a.zip")
    assert not (tmp_path / "a.zip").exists()


def test_a_newer_format_is_refused(tree):
    with pytest.raises(InputError, match="format version 99"):
        open_prepared(tree({"category.json": b'{"format_version": 99}'}))


def test_two_tables_with_one_label(tree):
    file = str(tree({"Dino.csv": b""}) / "Dino.csv")
    assert len(distinct_points([Points.of("dino"), Points.of(file, "mine")])) == 2
    with pytest.raises(InputError, match="both called"):
        distinct_points([Points.of("dino"), Points.of(file)])
    with pytest.raises(InputError, match="dinno: no such file"):
        Points.of("dinno")


def test_real_shapenet(real_data, prepared):
    found = prepared(real_data / "shapenet", "chair")
    assert (counts(found), found.splits["val"].shape[1]) == ({"train": 44, "val": 22}, 2048)

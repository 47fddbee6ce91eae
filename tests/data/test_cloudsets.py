import subprocess
import sys

import h5py
import numpy as np
import pytest
import torch

from pointdrift.data.readers.cloudsets import find_cloud_set, read_cloud_set
from pointdrift.data.writers import write_cloud_set
from pointdrift.errors import InputError

CLOUDS = np.random.default_rng(0).normal(size=(12, 20, 3))


def save_hdf5(path, clouds):
    with h5py.File(path, "w") as file:
        file.update({"data": clouds, "normal": -clouds, "label": np.zeros((12, 1))})


SAVERS = {
    "a.npy": write_cloud_set,
    "a.parquet": write_cloud_set,
    "folder": lambda path, clouds: write_cloud_set(path, clouds, {"source": "données\nend"}),
    "ours.npz": write_cloud_set,
    "a.npz": lambda path, clouds: np.savez(path, points=clouds, mean=clouds[:, :1]),
    "ragged.npz": lambda path, clouds: np.savez(path, *clouds),
    "channels.npy": lambda path, clouds: np.save(path, clouds.transpose(0, 2, 1)),
    "normals.npy": lambda path, clouds: np.save(path, np.concatenate([clouds, clouds * 0], axis=2)),
    "a.pt": lambda path, clouds: torch.save(torch.tensor(clouds, requires_grad=True), path),
    "list.pth": lambda path, clouds: torch.save(list(torch.tensor(clouds)), path),
    "a.h5": save_hdf5,
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", SAVERS)
def test_a_set_comes_back_exactly(tmp_path, name, dtype):
    SAVERS[name](tmp_path / name, CLOUDS.astype(dtype))
    found = read_cloud_set(tmp_path / name)
    np.testing.assert_array_equal(np.stack(found.clouds), CLOUDS.astype(dtype), strict=True)
    assert len(set(found.names)) == 12


def test_ply_names(tmp_path):
    assert write_cloud_set(tmp_path / "one.ply", CLOUDS[:1]) == [tmp_path / "one.ply"]
    assert write_cloud_set(tmp_path / "x.ply", CLOUDS)[2] == tmp_path / "x_02.ply"
    assert write_cloud_set(tmp_path / "x.xyz", CLOUDS[:2]) == [tmp_path / "x_0.xyz", tmp_path / "x_1.xyz"]
    with pytest.raises(InputError, match=r"cannot write \.obj"):
        write_cloud_set(tmp_path / "x.obj", CLOUDS)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (
            np.where(np.arange(12)[:, None, None] == 7, np.nan, CLOUDS),
            "shape 7 has NaN or infinity in point 0",
        ),
        (CLOUDS[:, :0], "shape 0 has no points"),
        (CLOUDS[:0], "no shapes"),
        (np.zeros((5, 40, 40)), "no cloud"),
        (np.array([CLOUDS[0], CLOUDS[0, :5]], object), "pickled"),
    ],
)
def test_a_fault_is_named(tmp_path, array, cause):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(InputError, match=rf"a\.npy.*{cause}"):
        read_cloud_set(tmp_path / "a.npy")


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.pt", "a.h5", "a.parquet"])
def test_a_missing_or_cut_file(tmp_path, name):
    with pytest.raises(InputError, match=r"(?i)no such file"):
        read_cloud_set(tmp_path / name)
    SAVERS[name](tmp_path / name, CLOUDS)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:3000])
    with pytest.raises(InputError, match=f"{name}: (is cut off|cannot be read.*(truncated|Parquet))"):
        read_cloud_set(tmp_path / name)


def test_a_pickle_never_runs(tmp_path):
    class Payload:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    torch.save(Payload(), tmp_path / "a.pt")
    with pytest.raises(InputError, match="pickled"):
        read_cloud_set(tmp_path / "a.pt")
    assert not (tmp_path / "ran").exists()


def test_a_folder_is_in_natural_order_and_of_one_split(tree, npy):
    folder = tree({"train/s10.npy": npy(0), "train/s2.npy": npy(1, 40), "val/s1.npy": npy(2)})
    assert read_cloud_set(folder / "train").names == ["s2", "s10"]
    with pytest.raises(InputError, match=r"several splits \(train, val\)"):
        read_cloud_set(folder)


def test_finding_a_categorys_set(tree):
    folder = tree(dict.fromkeys(["03001627.npy", "Car/0.ply", "car.png", "bed.npy", "bed.pt"], b""))
    assert [find_cloud_set(folder, name).name for name in ("chair", "car")] == ["03001627.npy", "Car"]
    for category, cause in [("bed", "Keep one"), ("sofa", "nothing for sofa")]:
        with pytest.raises(InputError, match=cause):
            find_cloud_set(folder, category)


def test_planning_and_numpy_files_need_no_heavy_import(tmp_path):
    np.save(tmp_path / "a.npy", CLOUDS)
    code = (
        "import sys, pointdrift.data.plan, pointdrift.data.readers.cloudsets as sets;"
        "sets.read_cloud_set('a.npy');"
        "print({'torch', 'numba', 'pandas', 'trimesh', 'h5py', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "set()\n"

import resource
import subprocess
import sys

import h5py
import numpy as np
import pytest
import torch

from pointdrift.data.readers.arrays import load_arrays, read_stacks
from pointdrift.data.readers.cloudsets import read_cloud_set, read_samples
from pointdrift.data.validation import as_clouds
from pointdrift.errors import InputError

STACK = np.random.default_rng(0).normal(size=(5, 30, 3)).astype("f4")
CLOUD, TENSOR = STACK[0], torch.from_numpy(STACK)
LENGTHS = np.array([30, 14, 20, 30, 17])
MASK = np.arange(30) < LENGTHS[:, None]
RAGGED = [cloud[:length] for cloud, length in zip(STACK, LENGTHS, strict=True)]
PADDED = np.where(MASK[..., None], STACK, np.nan)
MEAN, STD = np.tile(np.float32([1, 2, 3]), (5, 1, 1)), np.full((5, 1, 1), 4, "f4")
LION = {"ref": (STACK - MEAN) / STD, "mean": MEAN, "std": STD}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="a.pt"):
        path = tmp_path / name.partition("::")[0]
        if path.suffix == ".npz":
            np.savez(path, **content)
        elif path.suffix == ".h5":
            with h5py.File(path, "w") as file:
                file.update(content)
        elif isinstance(content, dict):
            torch.save(
                {k: torch.tensor(v) if isinstance(v, np.ndarray) else v for k, v in content.items()}, path
            )
        else:
            torch.save(content, path)
        return tmp_path / name

    return save


def assert_same(found, expected):
    for cloud, twin in zip(found, expected, strict=True):
        np.testing.assert_allclose(cloud, twin, atol=1e-6)


READ = {
    "a camera's matrices": ({"xyz": CLOUD, "K": np.eye(3), "Rt": np.eye(4)[:3]}, "", [CLOUD]),
    "a box and an image size": ({"pc": CLOUD, "box": CLOUD[:8], "image_size": np.array([4, 6])}, "", [CLOUD]),
    "camera positions": ({"points": CLOUD, "cameras": CLOUD[:20]}, "", [CLOUD]),
    "rotations": ({"pc": CLOUD, "rotations": np.ones((20, 3, 3))}, "", [CLOUD]),
    "attributes": ({"pc": CLOUD, "vertex_normals": -CLOUD, "RGB": CLOUD * 0}, "", [CLOUD]),
    "a code for each shape": ({"x": STACK, "z": np.ones((5, 64)), "size": np.ones(5)}, "", STACK),
    "numbered clouds": ({f"shape_{row}": cloud for row, cloud in enumerate(RAGGED)}, "", RAGGED),
    "clouds by id": ({"1a04e3eab45ca15dd860": STACK[0], "fff513f407e00e85a9ce": STACK[1]}, "", STACK[:2]),
    "numbered batches": ({"batch_0": STACK[:2], "batch_1": STACK[2:]}, "", STACK),
    "channels first": ({"x": np.dstack([STACK, STACK[..., :1]]).swapaxes(1, 2)}, "", STACK),
    "lengths": ({"x": PADDED, "num_points": LENGTHS}, "", RAGGED),
    "lengths, channels first": ({"x": PADDED.swapaxes(1, 2), "lengths": LENGTHS}, "::x", RAGGED),
    "a key": ({"fake": STACK, "real": -STACK}, "::fake", STACK),
    "a key in a group": ({"03001627/val": STACK, "03001627/train": -STACK}, "::/03001627/val", STACK),
    "every key": ({"jug": STACK[0], "mug": STACK[1]}, "::*", STACK[:2]),
    "LION's": (LION, "", STACK),
    "LION's, by key": ({**LION, "samples": STACK}, "::ref", STACK),
    "LION's, with normals": ({**LION, "ref": np.dstack([LION["ref"], STACK])}, "", STACK),
}
REFUSED = {
    r"fake \(5, 30, 3\), real \(5, 30, 3\)\. Name one, as .*::fake": ({"fake": STACK, "real": -STACK}, ""),
    r"pos \(30, 3\), vel \(30, 3\)": ({"pos": CLOUD, "vel": -CLOUD}, ""),
    r"arr_0 \(5, 30, 3\), arr_1": ({"arr_0": STACK, "arr_1": STACK}, ""),
    r"no array fke\. It holds fake": ({"fake": STACK}, "::fke"),
    "its mask may mark padding": ({"x": STACK, "mask": MASK}, ""),
    "its is_real may mark padding": ({"x": STACK, "is_real": MASK}, ""),
    "its pad_mask may mark padding": ({"x": STACK, "pad_mask": 1.0 - MASK}, "::x"),
    "its lengths may mark": ({"x": STACK, "lengths": LENGTHS + 1}, ""),
    "its counts may mark": ({"x": np.vstack(RAGGED), "counts": LENGTHS}, ""),
    "its batch may mark": ({"pos": np.vstack(STACK), "batch": np.arange(5).repeat(30)}, ""),
    "whether x is normalised": ({"x": STACK, "mean": MEAN, "std": STD}, ""),
    r"pose \(4, 4\), and no cloud": ({"pose": np.eye(4)}, ""),
}


@pytest.mark.parametrize("suffix", ["npz", "pt", "h5"])
@pytest.mark.parametrize("kind", READ)
def test_what_a_file_states_is_taken(saved, kind, suffix):
    content, key, expected = READ[kind]
    assert_same(read_cloud_set(saved(content, f"a.{suffix}{key}")).clouds, expected)


@pytest.mark.parametrize("suffix", ["npz", "pt", "h5"])
@pytest.mark.parametrize("cause", REFUSED)
def test_a_choice_is_listed(saved, cause, suffix):
    content, key = REFUSED[cause]
    with pytest.raises(InputError, match=rf"a\.{suffix}: .*{cause}"):
        read_cloud_set(saved(content, f"a.{suffix}{key}"))


@pytest.mark.parametrize(
    "given",
    [[TENSOR[:1], TENSOR[1:]], list(TENSOR), TENSOR.mT, [torch.cat([TENSOR, TENSOR], 2).mT], TENSOR.double()],
)
def test_files_and_python_follow_one_rule(saved, given):
    assert_same(as_clouds(given, "samples"), STACK)
    assert_same(read_cloud_set(saved(given)).clouds, STACK)
    assert_same(read_cloud_set(saved({"out": {"x": given}, "y": -TENSOR}, "b.pt::out/x")).clouds, STACK)


def test_unused_arrays_are_mentioned(saved, caplog):
    read_cloud_set(path := saved({"points": CLOUD, "normals": CLOUD, "pose": np.eye(4)}, "a.npz"))
    assert caplog.messages == [f"{path}: Left out: normals, pose."]


def test_a_list_beside_a_stack_is_a_choice(saved):
    with pytest.raises(InputError, match=r"made \(5, 30, 3\), real"):
        read_cloud_set(saved({"made": list(TENSOR.split(2)), "real": TENSOR}))


def test_a_key_passes_over_pickled_arrays(saved):
    path = saved({"x": STACK, "options": np.array({"seed": 1})}, "a.npz")
    with pytest.raises(InputError, match="pickled"):
        read_cloud_set(path)
    assert list(load_arrays(f"{path}::x")) == ["x"]


def test_training_stacks_lose_their_padding(saved):
    path = saved({"train/x": PADDED, "train/lengths": LENGTHS, "valid": STACK}, "a.h5")
    stacks = read_stacks(str(path))
    assert_same(stacks["train/x"], RAGGED)
    assert_same(stacks["valid"], STACK)


def test_samples_against_lions_references_must_say_if_they_are_normalised(saved):
    lion, plain = read_cloud_set(saved(LION, "ref.pt")), saved(TENSOR[:3], "plain.pt")
    with pytest.raises(InputError, match=r"plain\.pt: .*--normalised.*--not-normalised"):
        read_samples(plain, lion)
    assert_same(read_samples(plain, lion, normalised=False).clouds, STACK[:3])
    assert_same(read_samples(saved(torch.tensor(LION["ref"][:3])), lion, normalised=True).clouds, STACK[:3])
    assert_same(read_samples(saved(LION), lion).clouds, STACK)
    with pytest.raises(InputError, match="Leave it out"):
        read_samples(plain, read_cloud_set(plain), normalised=True)


def test_a_deviation_for_each_shape_needs_as_many_samples(saved):
    std = STD * np.arange(1, 6, dtype="f4")[:, None, None]
    lion = read_cloud_set(saved({"ref": (STACK - MEAN) / std, "mean": MEAN, "std": std}, "ref.pt"))
    assert_same(lion.clouds, STACK)
    with pytest.raises(InputError, match=r"has 3 shapes, .* for 5"):
        read_samples(saved(TENSOR[:3]), lion, normalised=True)


@pytest.mark.parametrize(
    ("shape", "options", "written", "cause"),
    [
        ((1_000_000, 2048, 3), {}, 0, "not all of it was written"),
        (
            (1_000_000, 2048, 3),
            {"chunks": (1, 2048, 3), "compression": "gzip"},
            3,
            "not all of it was written",
        ),
        ((6, 2048, 3), {"chunks": (1, 2048, 3)}, 5, "not all of it was written"),
        ((1_000_000, 16, 3), {}, 1, "the limit is 500,000 shapes"),
        ((400_000, 2048, 3), {}, 1, "takes 9 GiB"),
    ],
)
def test_an_hdf5_file_that_declares_too_much_is_refused_in_little_memory(
    tmp_path, shape, options, written, cause
):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("points", shape, "f4", **options)[:written] = 1
    code = "from pointdrift.data.readers.cloudsets import read_cloud_set; read_cloud_set('a.h5')"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, preexec_fn=cap, capture_output=True, text=True
    )
    assert "InputError: a.h5" in done.stderr and cause in done.stderr.splitlines()[-1]


def test_a_compressed_hdf5_file_is_whole(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("points", data=STACK, chunks=(2, 7, 3), compression="gzip")
    assert_same(read_cloud_set(tmp_path / "a.h5").clouds, STACK)

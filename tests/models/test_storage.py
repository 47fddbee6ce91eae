"""A damaged model file gets one clear message. The files in `stored/` have no checksum."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from pointdrift.errors import InputError
from pointdrift.models.mlp import Mlp, MlpConfig
from pointdrift.models.planar import load_models, save_models
from pointdrift.models.shape_model import load_model, save_model

STORED = Path(__file__).with_name("stored")
NAMES = ["cnf", "mixture", "2d"]


def rewritten(source, target, change=lambda tensors, metadata: None):
    """A copy in format version 1, which has no checksum."""
    with safe_open(source, "pt") as file:
        header = json.loads(file.metadata()["pointdrift"])
    tensors = load_file(source)
    del header["sha256"]
    header["format_version"] = 1
    change(tensors, header["about"])
    save_file(tensors, target, {"pointdrift": json.dumps(header)})
    return target


def load(path):
    return torch.nn.ModuleList(load_models(path)[0]) if path.stem == "2d" else load_model(path)


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new")
    for name in NAMES[:-1]:
        save_model(folder / name, load_model(STORED / f"{name}.safetensors"))
    design = MlpConfig("fourier", "zero", "linear", 1e-4, 0.02)
    save_models(folder / "2d", [Mlp(design, seed) for seed in (5, 6)], {"source": "données", 1: (2.5,)})
    return folder


@pytest.mark.parametrize("name", NAMES)
def test_a_file_loads_alike_with_and_without_its_checksum(new, tmp_path, name):
    for path in (new / name, rewritten(new / name, tmp_path / name)):
        torch.testing.assert_close(load(path).state_dict(), load_file(new / name), rtol=0, atol=0)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("checksum", [True, False])
def test_zeros_in_place_of_the_second_half_are_refused(new, tmp_path, name, checksum):
    whole = (new / name if checksum else rewritten(new / name, tmp_path / name)).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    with pytest.raises(InputError, match=f"{name}: is damaged: .*{'checksum' if checksum else 'zeros'}"):
        load(tmp_path / name)


@given(st.integers(1, 10_000), st.integers(0, 7))
def test_one_flipped_bit_of_a_weight_is_refused(new, place, bit):
    content = bytearray((new / "mixture").read_bytes())
    content[-place] ^= 1 << bit
    (new / "flipped").write_bytes(content)
    with pytest.raises(InputError, match="flipped: is damaged"):
        load_model(new / "flipped")


@pytest.mark.parametrize(
    ("old", "changed", "cause"),
    [
        (b"epsilon", b"epsiloo", "checksum"),
        (b"sha256", b"sha255", "checksum"),
        (b"about", b"aboot", "description"),
        (b'"{\\"', b'"[\\"', "description"),
    ],
)
def test_a_changed_description_is_refused(new, tmp_path, old, changed, cause):
    (tmp_path / "cnf").write_bytes((new / "cnf").read_bytes().replace(old, changed, 1))
    with pytest.raises(InputError, match=f"cnf: is damaged: .*{cause}"):
        load_model(tmp_path / "cnf")


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        (
            "cnf",
            lambda tensors, metadata: tensors.pop("prior.shift"),
            r"missing the tensor\(s\) prior\.shift",
        ),
        ("2d", lambda tensors, metadata: tensors.pop("1.layers.0"), r"missing the tensor\(s\) 1\.layers\.0"),
        ("cnf", lambda tensors, metadata: tensors.update(center=torch.ones(2)), r"center has shape \(2,\)"),
        ("cnf", lambda tensors, metadata: tensors.update(more=torch.ones(2)), "more .* no such tensor"),
        ("cnf", lambda tensors, metadata: metadata.pop("config"), "'config' is missing"),
        (
            "cnf",
            lambda tensors, metadata: metadata["config"]["prior"].update(kind="new"),
            "'new' is .*unknown",
        ),
        ("cnf", lambda tensors, metadata: metadata["config"].update(latent=-1), "no network"),
        ("cnf", lambda tensors, metadata: metadata["config"].update(sampler_steps=0), "no network"),
    ],
)
def test_tensors_that_do_not_fit_the_description_are_named(new, tmp_path, name, change, cause):
    with pytest.raises(InputError, match=f"{name}: is damaged: .*{cause}"):
        load(rewritten(new / name, tmp_path / name, change))


CAPPED = """
import os, resource, sys
from pathlib import Path
from pointdrift.errors import InputError
from pointdrift.models.shape_model import load_model
from pointdrift.models.planar import load_models

memory = int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGE_SIZE") + 2**29
resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
resource.setrlimit(resource.RLIMIT_CPU, (int(os.times().user) + 20,) * 2)
for path in sys.argv[1:]:
    try:
        (load_models if "2d" in Path(path).name else load_model)(path)
    except InputError as error:
        print(error)
"""
ABSURD = [
    ("cnf", ["config", "latent"], 10**9, "latent is 1,000,000,000"),
    ("cnf", ["config", "schedule", "steps"], 10**10, "steps is 10,000,000,000"),
    ("cnf", ["config", "encoder_points"], 1e12, "encoder_points is 1,000,000,000,000"),
    ("cnf", ["config", "encoder", "blocks", 0, 1], 2000, "2,000 voxels"),
    ("cnf", ["config", "denoiser", "anchors"], 60_000, "anchors is 60,000"),
    ("mixture", ["config", "prior", "width"], 10_000, "far more weights"),
    ("mixture", ["config", "denoiser", "depth"], 60_000, "far more weights"),
    ("2d", ["seeds"], 60_000, "far more weights"),
]


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_absurd_sizes_are_refused_under_a_cap_on_memory_and_time(new, tmp_path):
    def setting(keys, value):
        def change(tensors, metadata):
            for key in keys[:-1]:
                metadata = metadata[key]
            metadata[keys[-1]] = value

        return change

    paths = [
        rewritten(new / name, tmp_path / f"{name}-{row}", setting(keys, value))
        for row, (name, keys, value, _) in enumerate(ABSURD)
    ]
    done = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    for line, path, (*_, cause) in zip(done.stdout.splitlines(), paths, ABSURD, strict=True):
        assert line.startswith(f"{path}: is damaged") and cause in line

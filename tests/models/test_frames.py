from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from pointdrift.data.builtin.generate import builtin_cloud
from pointdrift.data.names import BUILTIN_CATEGORIES
from pointdrift.data.readers.cloudsets import CloudSet
from pointdrift.errors import InputError
from pointdrift.models.shape_model import load_model, untrained
from pointdrift.sampling.frames import require_model_frame
from pointdrift.training.recipes import recipe
from pointdrift.training.shapes import train


def shapes(category, count=2, split="val"):
    return np.stack([builtin_cloud(category, split, index, 1024) for index in range(count)])


def trained(clouds, steps, folder):
    options = {"seed": 0, "device": torch.device("cpu"), "checkpoint_folder": folder}
    return train(recipe("tuned", "small", steps), [clouds], {"up": "y"}, checkpoint_seconds=99, **options)[0]


def check(model, clouds):
    require_model_frame(model, CloudSet([str(row) for row in range(len(clouds))], list(clouds)), "scans")


@pytest.fixture(scope="module")
def airplanes(tmp_path_factory):
    """Like a file of the first release, it knows its training shapes only by their centre and scale."""
    model = trained(shapes("airplane", 40, "train"), 200, tmp_path_factory.mktemp("checkpoints"))
    del model.metadata["placement"]
    return model


@pytest.mark.parametrize("category", BUILTIN_CATEGORIES)
def test_any_category_is_accepted_in_the_models_frame_and_refused_in_inches(airplanes, category):
    check(airplanes, clouds := shapes(category, 1))
    with pytest.raises(InputError, match=r"scans: is 2\.[45]\d* across.*other units"):
        check(airplanes, 2.54 * clouds)


@pytest.mark.parametrize("factor", [1e-90, 0.001, 0.3, 10, 764, 1e90])
def test_one_shape_in_other_units_is_named(airplanes, factor):
    with pytest.raises(InputError, match=r"scans: shape 1 is .*other units"):
        check(airplanes, shapes("airplane") * np.array([1, factor])[:, None, None])


@pytest.mark.parametrize("shift", [[0.5, 0.5, 0.5], [0, 0, 1e6]])
def test_another_origin_is_refused(airplanes, shift):
    with pytest.raises(InputError, match=r"another frame.*Move it"):
        check(airplanes, shapes("airplane") + shift)


def test_another_up_axis_is_refused_with_the_turn_that_mends_it(airplanes):
    with pytest.raises(InputError, match=r"another frame.* to \(x, z, -y\)"):
        check(airplanes, shapes("airplane")[..., [0, 2, 1]] * [1, -1, 1])


def test_sizes_and_places_that_the_model_was_trained_on_are_accepted(tmp_path):
    clouds = shapes("chair", 12) * np.geomspace(1, 30, 12)[:, None, None]
    clouds[3] += 20
    check(model := trained(clouds, 1, tmp_path), clouds)
    with pytest.raises(InputError, match="other units"):
        check(model, 10 * clouds[-1:])


def test_a_model_that_normalises_each_shape_accepts_any_units():
    config, clouds = recipe("joint", "small").config, 764 * shapes("chair") + 5000
    check(untrained(config, 0, {}), clouds)
    with pytest.raises(InputError, match="other units"):
        check(untrained(replace(config, normalise="pooled"), 0, {}), clouds)


@pytest.mark.parametrize("name", ["cnf", "mixture"])
def test_a_stored_model_accepts_its_own_shapes_and_no_other_units(name):
    stored = Path(__file__).with_name("stored") / name
    model, clouds = load_model(f"{stored}.safetensors"), np.load(f"{stored}.npy")
    check(model, clouds)
    with pytest.raises(InputError, match="other units"):
        check(model, 764 * clouds)

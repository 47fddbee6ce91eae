import base64
import json
import zlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from pointdrift.data.planar import Planar, save_planar
from pointdrift.parquet import write_parquet
from pointdrift.report.page.build import PICTURE_BUDGET
from pointdrift.report.page.players import SHAPE_BUDGET, pack, planar_player, shape_detail, shape_player
from pointdrift.trajectories.store import Trajectories, write_trajectories


def unpack(packed):
    changes = np.frombuffer(zlib.decompress(base64.b64decode(packed["data"])), "<i2")
    return changes.reshape(packed["shape"]).cumsum(axis=0) / packed["levels"]


def walk(*shape):
    """As restless as a sampler's points, so as hard to compress."""
    return np.random.default_rng(0).normal(0, 0.15, shape).cumsum(axis=1)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    """At the default run's size, with a drift towards (1, 0)."""
    folder, times = tmp_path_factory.mktemp("dino"), np.arange(51)[::-1]
    metadata = {"name": "dino", "source": "Datasaurus", "epochs": 1, "as_published": False}
    save_planar(folder / "data.parquet", Planar(np.eye(2), np.eye(2), metadata=metadata))
    write_trajectories(
        folder / "a/trajectories.parquet", Trajectories(walk(1, 51, 1000, 2), times, "seed", metadata)
    )
    ticks = np.linspace(-3, 3, 25)
    drift = pd.MultiIndex.from_product([range(50), ticks, ticks], names=["step", "x", "y"]).to_frame(False)
    drift = drift.assign(dx=(1 - drift.x) / (1 + drift.step), dy=-drift.y / (1 + drift.step))
    write_parquet(folder / "a/drift.parquet", drift.sample(frac=1, random_state=0))
    return folder


def category(folder, positions, up="y"):
    metadata = {"category": "chair", "source": "mine", "size": "small", "variant": "cnf", "up": up}
    times = np.arange(positions.shape[1])[::-1]
    write_trajectories(folder / "cnf/trajectories.parquet", Trajectories(positions, times, "shape", metadata))
    return folder / "cnf"


@given(arrays(float, array_shapes(min_dims=2, max_dims=3), elements=st.floats(-1e6, 1e6)))
def test_packing_errs_by_half_a_level_and_only_clips_far_outside_the_view(values):
    np.testing.assert_allclose(unpack(pack(values)), values.clip(-40, 40), rtol=0, atol=0.5001 / 400)


def test_each_point_keeps_its_own_path(dataset):
    shown = unpack(planar_player({dataset: {"a": dataset / "a"}})[0]["models"][0]["clouds"][0])
    paths = walk(1, 51, 1000, 2)[0]
    np.testing.assert_allclose(3 * shown, paths[:, paths[-1, :, 1].argsort()], atol=0.004)


def test_arrows_point_along_the_drift_and_grow_as_its_root(dataset):
    arrows = unpack(planar_player({dataset: {"a": dataset / "a"}})[0]["models"][0]["drift"])
    at_left, near_left, above = arrows[:, 0, 12], arrows[:, 12, 12], arrows[:, 16, 16]
    np.testing.assert_allclose(at_left, 2 * near_left, atol=0.04)
    assert (near_left[:, 0] > 0.4).all() and not near_left[:, 1].any()
    np.testing.assert_allclose(above, -near_left[:, ::-1], atol=0.03)


@pytest.mark.parametrize("up", "xyz")
def test_a_shape_stands_upright_in_the_view_whatever_its_units(tmp_path, up):
    pole = np.random.default_rng(0).uniform(-1, 1, (1, 201, 64, 3)) * np.where([*"xyz"] == np.array(up), 9, 1)
    (model,) = shape_player({"chair": {"cnf": category(tmp_path, 1e7 + 1e-3 * pole, up)}})[0]["models"]
    final = unpack(model["clouds"][0])[-1]
    assert np.ptp(final, axis=0).argmax() == 1
    assert 0.7 < np.abs(final).max() < 1
    assert (model["steps"][0], model["steps"][-1], model["times"][-1], len(model["steps"])) == (0, 200, 0, 51)


def test_the_default_runs_players_leave_room_for_the_pictures_in_15_mb(dataset, tmp_path):
    shapes = category(tmp_path, walk(4, 51, 1024, 3).astype(np.float32))
    players = [
        planar_player({dataset: dict.fromkeys(range(15), dataset / "a")}),
        shape_player({"chair": dict.fromkeys(range(9), shapes)}),
    ]
    tables_and_text = 500_000
    assert len(json.dumps(players)) + PICTURE_BUDGET * 4 / 3 + tables_and_text < 15e6


@given(st.integers(1, 55 * 4))
def test_more_models_share_the_same_room(models):
    assert 3 * models * np.prod(shape_detail(models)) < 1.2 * SHAPE_BUDGET

import numpy as np
import pytest

import pointdrift
from pointdrift import InputError

SHAPES = np.random.default_rng(0).normal(size=(3, 15_000, 3)).astype(np.float32) / 6


def saved(folder):
    folder.mkdir(parents=True)
    for index, shape in enumerate(SHAPES):
        np.save(folder / f"{index}.npy", shape)
    return folder


@pytest.mark.parametrize(
    ("options", "first"),
    [
        ({}, 10_000),
        ({"protocol": "pvd"}, 10_000),
        ({"protocol": "pvd", "convention": "LION"}, 0),
        ({"protocol": "lion-boxed"}, 0),
        ({"protocol": "lion-boxed", "convention": "pointflow"}, 10_000),
    ],
)
def test_pc15k_gives_the_published_points(tmp_path, options, first):
    folder = saved(tmp_path / "ShapeNetCore.v2.PC15k/02691156/val")
    scores = pointdrift.evaluate(SHAPES[:, first : first + 64], folder, "cd", points=64, **options)
    assert scores.mmd_cd == 0
    assert f"points {first:,} to {first + 63:,}" in scores.point_choice


def test_unnamed_shapes_of_15000_points_need_a_convention(tmp_path):
    folder = saved(tmp_path / "val")
    with pytest.raises(InputError, match=r"val: every shape has 15,000 points.*--convention"):
        pointdrift.evaluate(SHAPES, folder, "cd", points=64)
    assert pointdrift.evaluate(SHAPES[:, :64], folder, "cd", points=64, convention="lion").mmd_cd == 0


def test_other_shapes_are_drawn_from_at_random_whatever_their_order():
    lines = np.linspace([0, 0], [1, 0], 5000)[None].repeat(3, axis=0)
    scores = pointdrift.evaluate(lines, lines[:, ::-1], "cd", points=200)
    assert 0 < scores.mmd_cd < 1e-3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"points": 101}, "shape 0 has 100 points, not 101"),
        ({"points": 0}, "from 1 up"),
        ({"convention": "lion"}, "Add --points"),
        ({"points": 50, "convention": "lion"}, "shapes of 15,000"),
        ({"points": 50, "convention": "tiger"}, "no convention 'tiger'"),
    ],
)
def test_a_choice_that_cannot_be_made_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        pointdrift.evaluate(SHAPES[:, :100], SHAPES[:, 100:200], "cd", **options)


def test_lions_box_is_half_of_dpms():
    lion, dpm = (
        pointdrift.evaluate(SHAPES[:, :64], 5 * SHAPES[:, 64:128] + 1, "cd", protocol=name)
        for name in ("lion-boxed", "dpm")
    )
    assert lion.mmd_cd == pytest.approx(dpm.mmd_cd / 4, rel=1e-3)

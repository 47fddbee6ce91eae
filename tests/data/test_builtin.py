import numpy as np
import pytest
import trimesh
from sklearn.svm import LinearSVC

from pointdrift.data.builtin.generate import MAKERS, builtin_cloud, prepare_builtin
from pointdrift.data.builtin.solids import box, slab
from pointdrift.data.names import BUILTIN_CATEGORIES
from pointdrift.data.prepared import open_prepared


def clouds_of(category, split="train", count=40):
    return np.stack([builtin_cloud(category, split, index) for index in range(count)])


def test_solids_have_their_areas():
    assert trimesh.triangles.area(box((0, 1), (1, 3), (-3, 0))).sum() == pytest.approx(22)
    assert trimesh.triangles.area(slab(1, 1, (0, 1))).sum() == pytest.approx(4 * np.pi, rel=0.02)


@pytest.mark.parametrize("category", BUILTIN_CATEGORIES)
def test_shapes_are_framed_alike_and_varied(category):
    clouds = clouds_of(category)
    sizes = np.ptp(clouds, axis=1)
    assert np.abs(clouds.min(axis=1) + clouds.max(axis=1)).max() < 0.08
    assert np.linalg.norm(sizes, axis=1).min() > 0.9 and np.linalg.norm(sizes, axis=1).max() <= 1
    assert (sizes.std(axis=0) / sizes.mean(axis=0)).max() > 0.08


@pytest.mark.parametrize("category", ["airplane", "chair"])
def test_fins_and_backs_are_up_and_behind(category):
    clouds = clouds_of(category)
    highest = clouds[np.arange(len(clouds)), clouds[..., 1].argmax(axis=1)]
    assert (highest[:, 2] > 0).mean() > 0.9


def test_a_prepared_category_is_seeded_and_labelled(tmp_path):
    prepare_builtin("chair", tmp_path / "chair")
    found = open_prepared(tmp_path / "chair")
    assert found.source == "built-in shapes, not ShapeNet"
    assert [clouds.shape for clouds in found.splits.values()] == [(500, 2048, 3), (100, 2048, 3)]
    np.testing.assert_array_equal(found.splits["val"][:3], clouds_of("chair", "val", 3))
    assert len({cloud[0].tobytes() for clouds in found.splits.values() for cloud in clouds}) == 600


def test_classes_are_distinct_but_not_trivially():
    assert tuple(MAKERS) == BUILTIN_CATEGORIES

    def occupancy(split):
        clouds = np.concatenate([clouds_of(category, split) for category in MAKERS])
        return np.sqrt([np.histogramdd(cloud, 4, [(-0.5, 0.5)] * 3)[0].ravel() / 2048 for cloud in clouds])

    labels = np.repeat(list(MAKERS), 40)
    assert 0.6 < LinearSVC().fit(occupancy("train"), labels).score(occupancy("val"), labels) < 0.97

import numpy as np

from pointdrift.data.frames import turn_up
from pointdrift.data.prepared import Category
from pointdrift.measure.diffpcg.classification import classify
from pointdrift.models.shape_model import untrained
from pointdrift.training.recipes import recipe

MODEL = untrained(recipe("joint", "small").config, 0, {"up": "y"})
TALL, LONG = [1, 3, 1], [1, 1, 3]


def category(train, test, up="y"):
    random = np.random.default_rng(sum(train[:2]))
    splits = {
        name: turn_up(random.normal(size=(12, 192, 3)) * sides, "y", up)
        for name, sides in [("train", train), ("test", test)]
    }
    return Category("", "", up, splits, {}, [])


def test_the_test_split_is_what_is_scored():
    assert classify(MODEL, [category(TALL, TALL), category(LONG, LONG)])["accuracy"] == 1
    assert classify(MODEL, [category(TALL, LONG), category(LONG, TALL)])["accuracy"] == 0


def test_shapes_are_turned_to_the_encoders_vertical():
    # As stored, both classes are longest along z.
    assert classify(MODEL, [category(TALL, TALL, up="z"), category(LONG, LONG)])["accuracy"] == 1

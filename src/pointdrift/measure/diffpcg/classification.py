"""Table 4: a linear SVM on an encoder's latents."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from pointdrift.data.frames import turn_up
from pointdrift.data.prepared import Category
from pointdrift.models.encoding import encode
from pointdrift.models.shape_model import ShapeModel


def classify(model: ShapeModel, classes: Sequence[Category]) -> dict[str, Any]:
    """Fit on the training split, and count right answers on `test`, or on `val` where there is none.

    Latents are standardised first. Otherwise the penalty would punish an untrained encoder for their scale.
    """

    def features(splits: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        stacks = [category.splits[split] for category, split in zip(classes, splits, strict=True)]
        clouds = (
            turn_up(cloud, category.up, model.metadata["up"])
            for category, stack in zip(classes, stacks, strict=True)
            for cloud in stack
        )
        labels = np.repeat(np.arange(len(classes)), [len(stack) for stack in stacks])
        return encode(model, clouds, len(labels)).cpu().numpy(), labels

    svm = make_pipeline(StandardScaler(), LinearSVC(random_state=0))
    train, train_labels = features(["train"] * len(classes))
    test, labels = features(["test" if "test" in category.splits else "val" for category in classes])
    accuracy = svm.fit(train, train_labels).score(test, labels)
    return {
        "classes": len(classes),
        "train_shapes": len(train),
        "test_shapes": len(test),
        "accuracy": accuracy,
    }

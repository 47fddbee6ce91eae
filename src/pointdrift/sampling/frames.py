"""Whether shapes are in the units and frame that a model was trained in.

A model answers any input with something like its training shapes, so a wrong frame would go unnoticed.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from pointdrift.data.names import listed
from pointdrift.data.readers.cloudsets import CloudSet
from pointdrift.errors import InputError
from pointdrift.models.encoding import Clouds, placement
from pointdrift.models.shape_model import ShapeModel
from pointdrift.sampling.generation import reconstruct

#: In the model's scale. Shapes with equal diagonals have from 4.3 (a cube's) to 9 (an airplane's).
_USUAL_SIZE, _USUAL_DIAGONAL, _USUAL_OFFSET = (0.6, 1.6), (3.6, 11.0), 1.5
#: How far past the training shapes' own range is still usual.
_MARGIN = 1.25
#: A faithful reconstruction's size and shift, against its input's size. Blur makes it larger.
_KEPT_SIZE, _KEPT_SHIFT = (0.8, 1.5), 0.4
#: `_unfamiliarity` is about 1 for the model's own category, and mostly over 1.2 for others.
_FAMILIAR = 1.1
#: A turn must take the reconstruction's error down to this share.
_TURN_GAIN = 0.75
_PROBED_SHAPES, _PROBE_POINTS, _INPUT_POINTS = 4, 192, 1024
_ANYWAY = "or add --any-frame (any_frame=True in Python) if the frame is right"


def require_model_frame(model: ShapeModel, given: CloudSet, where: object) -> None:
    """Refuse clouds of another scale, place or orientation. `where` names their file."""
    if model.config.normalise == "each" or not model.config.latent:
        return
    clouds = given.clouds
    for name, cloud in zip(given.names, clouds, strict=True):
        if fault := _misplaced(model, cloud):
            raise InputError(
                f"{where}: {'shape ' + name + ' ' if len(clouds) > 1 else ''}{fault}, {_ANYWAY}."
            )
    probed = clouds[:: -(-len(clouds) // _PROBED_SHAPES)]
    if turn := _turn(model, [_thinned(cloud) for cloud in probed]):
        raise InputError(
            f"{where}: seems to be in another frame than the model's training shapes, as it matches them "
            f"only once turned. Take each point (x, y, z) to {turn}, {_ANYWAY}."
        )


def _misplaced(model: ShapeModel, cloud: Clouds) -> str | None:
    """Why the cloud is of an unusual size or place that the model also fails to reproduce, if it is."""
    center, scale = model.center.cpu().numpy(), model.scale.item()
    size, offset = placement(model, cloud)
    middle, diagonal = _box(cloud)
    seen = model.metadata.get("placement", {"least_size": 1, "most_size": 1, "offset": 0})
    least = min(_USUAL_SIZE[0], seen["least_size"] / _MARGIN)
    most = max(_USUAL_SIZE[1], seen["most_size"] * _MARGIN)
    sized = least <= size <= most or _USUAL_DIAGONAL[0] <= diagonal / scale <= _USUAL_DIAGONAL[1]
    offset = min(offset, float(np.linalg.norm(middle - center)) / scale)
    if sized and offset <= max(_USUAL_OFFSET, seen["offset"] * _MARGIN):
        return None
    if 0.01 < size < 100 and offset < 100 and _reproduced(model, cloud):
        return None
    if not sized:
        return (
            f"is {diagonal:.3g} across, {size:.3g} times the size of the model's training shapes, so it "
            "seems to be in other units. Scale it to theirs"
        )
    return (
        f"is in another frame than the model's training data: its centre is at {_point(cloud.mean(0))}, and "
        f"theirs is at {_point(center)}. Move it there"
    )


def _reproduced(model: ShapeModel, cloud: Clouds) -> bool:
    (made,) = reconstruct(model, [cloud], _PROBE_POINTS, 0)
    size = placement(model, cloud)[0]
    growth = placement(model, made)[0] / size, _box(made)[1] / _box(cloud)[1]
    shift = np.linalg.norm(made.mean(0) - cloud.mean(0)) / (size * model.scale.item())
    return bool(_KEPT_SIZE[0] <= min(growth) and max(growth) <= _KEPT_SIZE[1] and shift <= _KEPT_SHIFT)


def _turn(model: ShapeModel, clouds: Sequence[Clouds]) -> str | None:
    """The right-angle turn that makes unfamiliar clouds familiar, if any does.

    A shape of another category may be reconstructed better when turned, but it stays unfamiliar.
    """
    if _unfamiliarity(model, clouds) <= _FAMILIAR:
        return None
    rotations = np.asarray(Rotation.create_group("O").as_matrix()).round()
    turned = [[_turned(cloud, rotation) for cloud in clouds] for rotation in rotations]
    errors = _errors(model, [cloud for row in turned for cloud in row]).reshape(len(turned), -1).mean(1)
    best, as_given = errors.argmin(), rotations.trace(axis1=1, axis2=2).argmax()
    if errors[best] > _TURN_GAIN * errors[as_given] or _unfamiliarity(model, turned[best]) > _FAMILIAR:
        return None
    return f"({listed('-' * int(row.sum() < 0) + 'xyz'[abs(row).argmax()] for row in rotations[best])})"


def _unfamiliarity(model: ShapeModel, clouds: Sequence[Clouds]) -> float:
    """The error of the clouds' reconstructions, over that error for the reconstructions themselves."""
    made = [reconstruct(model, [cloud], len(cloud), 1)[0] for cloud in clouds]
    given, own = _errors(model, [*clouds, *made]).reshape(2, -1).mean(1)
    return float(given / own)


def _errors(model: ShapeModel, clouds: Sequence[Clouds]) -> Clouds:
    """The mean distance to the nearest point between each cloud and its reconstruction, both ways."""
    pairs = zip(clouds, reconstruct(model, clouds, _PROBE_POINTS, 0), strict=True)
    return np.array([KDTree(a).query(b)[0].mean() + KDTree(b).query(a)[0].mean() for a, b in pairs])


def _turned(cloud: Clouds, rotation: Clouds) -> Clouds:
    middle = _box(cloud)[0]
    return middle + (cloud - middle) @ rotation.T


def _thinned(cloud: Clouds) -> Clouds:
    return cloud[np.random.default_rng(0).permutation(len(cloud))[:_INPUT_POINTS]]


def _box(cloud: Clouds) -> tuple[Clouds, float]:
    """The middle and the diagonal of the bounding box."""
    low, high = cloud.min(0).astype(np.float64), cloud.max(0).astype(np.float64)
    return (low + high) / 2, float(np.linalg.norm(high - low))


def _point(point: Clouds) -> str:
    return f"({listed(f'{value:.4g}' for value in point)})"

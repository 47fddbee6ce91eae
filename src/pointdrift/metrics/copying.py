"""Whether samples are copies of training shapes. docs/scoring.md explains the test.

A shape's ratio is its CD to the nearest training shape over its CD to the tenth nearest. The plain distance
would not do, since a smooth, average sample is near every training shape.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, TypedDict

import numpy as np

from pointdrift.errors import InputError
from pointdrift.metrics.distances import Chamfer
from pointdrift.metrics.frames import frame_difference, require_same_frame
from pointdrift.metrics.inputs import Clouds, Mapped, chosen, joined
from pointdrift.metrics.search import fingerprint
from pointdrift.metrics.workers import Workers
from pointdrift.runtime.progress import progress

#: The neighbour that stands for "similar, but another shape".
RANK = 10
#: The most points of a cloud, unseen shapes and fresh draws that the test uses.
_POINTS, _UNSEEN, _FRESH = 1024, 400, 128
#: A shape's CD is computed to so many training shapes, which its distances from so many probes pick out.
_SHORTLIST, _PROBES = 48, 192
#: One-sided p-values under which a difference between two shares is certain, and likely.
_CERTAIN, _LIKELY = 0.01, 0.05
#: Unless the share of fresh draws that look like copies exceeds that of unseen shapes by this, they overlap.
_LEAST_GAP = 0.3
#: Real splits differ a little, so the odds that a sample looks like a copy may be higher by this factor.
_ODDS = 1.3
#: Noise that widens the squared gaps between points by more than this factor can hide a copy.
_MOST_BLUR = 2.2
#: For the time left: what the steps take for each training shape, and for each shape that is judged.
_TRAIN_STEPS = {"distinct": 1, "probes": 4, "pack": 4, "holders": 2, "profiles": 2}
_JUDGED_STEPS = {"probes": 4, "measure": 35, "spacing": 25, "exact": 10}


class CopyTest(TypedDict):
    """The fields of `Scores` that the test fills in."""

    copy_verdict: str
    copying: bool | None
    copy_share: float | None
    copy_measure: float
    copy_summary: str


class _Listed(Chamfer):
    """CD between pairs that are chosen already."""

    least_probed = np.inf


class _Steps:
    """Runs the test's steps under one progress bar."""

    def __init__(self, workers: Workers, bar: Any) -> None:
        self.workers, self.bar = workers, bar

    def each(self, cost: int, work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        results = []
        for result in self.workers.map_brief(work, items, what=""):
            results.append(result)
            self.bar.update(cost)
        return results


def copy_test(samples: Clouds, train: Clouds, reference: Clouds, threads: int | None = None) -> CopyTest:
    """Judge each sample against what fresh draws of training shapes, and the `reference` shapes, score.

    `train` is read cloud by cloud, so it may be memory-mapped.
    """
    require_same_frame(train, reference)
    judged = len(samples) + min(len(reference), _UNSEEN) + min(len(train), _FRESH)
    total = len(train) * sum(_TRAIN_STEPS.values()) + judged * sum(_JUDGED_STEPS.values())
    bar = progress(what="Test for copies", total=total, smoothing=0, bar_format="{l_bar}{bar}| {remaining}")
    with Workers(threads) as workers, bar:
        return _copy_test(samples, train, reference, _Steps(workers, bar))


def _copy_test(samples: Clouds, train: Clouds, reference: Clouds, steps: _Steps) -> CopyTest:
    train = _distinct(train, steps.each(_TRAIN_STEPS["distinct"], _unordered, train))
    unseen = _some(_distinct(reference, list(map(_unordered, reference))), _UNSEEN)
    # Half of a training cloud is kept back, to serve as a fresh draw of the same shape.
    lengths = np.array([len(cloud) for cloud in train])
    points = max(1, min(_POINTS, _usual_length(samples), _usual_length(unseen), int(np.median(lengths)) // 2))
    dense = chosen(train, np.flatnonzero(lengths >= 2 * points))
    fresh = [_part(cloud, points, 1) for cloud in _some(dense, _FRESH)]
    judged = [_part(cloud, points) for cloud in joined(samples, unseen)] + fresh
    group = np.repeat(["sample", "unseen", "fresh"], [len(samples), len(unseen), len(fresh)])
    is_sample, is_fresh = group == "sample", group == "fresh"

    halves = Mapped(lambda cloud: _part(cloud, points), train)
    sources, distances = _neighbours(judged, halves, steps)
    spacing, of_sources = np.transpose(
        steps.each(
            _JUDGED_STEPS["spacing"],
            lambda row: (_spacing(judged[row]), _spacing(halves[sources[row]])),
            range(len(judged)),
        )
    )
    floors, exact = spacing + of_sources, np.zeros(len(judged), bool)
    holders = _holders(judged, train, steps)  # A few points of a dense shape may be nearer to another's half.
    exact[~is_fresh] = steps.each(
        _JUDGED_STEPS["exact"],
        lambda row: _is_part_of(judged[row], train[holders.get(row, sources[row])], spacing[row]),
        range(len(samples) + len(unseen)),
    )
    is_unseen = (group == "unseen") & ~exact
    if not is_unseen.any():
        raise InputError(
            "Every reference shape is also a training shape, so copying cannot be judged. "
            "Give references that were held out of training."
        )
    moved = _are_moved_copies(joined(samples, unseen), train, _usual_length(samples), steps)
    # Where held-out shapes are such copies too, the data is one cloud in many poses, and that proves nothing.
    if not moved[is_unseen[~is_fresh]].any():
        exact[is_sample] |= moved[: len(samples)]

    near, doubt = exact, "There are too few shapes or points to compare."
    if len(fresh) > 1 and is_unseen.sum() > 1 and points > 1:
        # Part of every CD is only the gaps between points. Taking off both clouds' gaps tells very similar
        # shapes apart, but it takes off too much where points are evenly spread. So the data chooses.
        near = exact | max(
            (_near(distances, gaps, is_fresh, is_unseen) for gaps in (spacing, floors)),
            key=lambda near: near[is_fresh].mean() - near[is_unseen].mean(),
        )
        blurred = np.median(spacing[is_sample]) > _MOST_BLUR * np.median(spacing[is_fresh])
        doubt = "The samples are noisy enough to hide a copy." if blurred else ""
        if frame_difference(samples, reference):
            doubt = "The samples are in another frame."
    return _judged(exact[is_sample], near[is_sample], near[is_unseen], near[is_fresh], doubt)


def _near(
    distances: np.ndarray, floors: np.ndarray, is_fresh: np.ndarray, is_unseen: np.ndarray
) -> np.ndarray:
    """Which shapes have a ratio on the fresh draws' side, once `floors` are taken off their distances."""
    first, last = distances[:, 0] - floors, np.maximum(distances[:, -1] - floors, floors / 2)
    ratios = np.divide(first, last, out=np.zeros(len(last)), where=last > 0)
    return ratios < (np.median(ratios[is_fresh]) + np.median(ratios[is_unseen])) / 2


def _judged(
    exact: np.ndarray, samples: np.ndarray, unseen: np.ndarray, fresh: np.ndarray, doubt: str
) -> CopyTest:
    """From which samples are exact copies, and which shapes of each set look like copies."""
    of_samples, of_unseen, of_fresh = (
        float(near.sum() / max(len(near), 1)) for near in (samples, unseen, fresh)
    )
    new = (1 - of_samples) / (1 - of_unseen) if of_unseen < 1 else 1 - exact.mean()
    # Beside the exact copies, count only an excess that chance is unlikely to explain.
    share = float(max(exact.mean(), (1 - new) * (_p_greater(samples[~exact], unseen, _ODDS) < _LIKELY)))
    excess = _p_greater(samples, unseen, _ODDS)
    if not doubt and of_fresh - of_unseen < _LEAST_GAP:
        doubt = "On this data, fresh draws of training shapes and unseen shapes overlap."
    if not doubt and (excess < _LIKELY or _p_greater(fresh, samples) > _LIKELY):
        doubt = "More samples and references are needed."

    if exact.any() or excess < _CERTAIN:
        copying, opening = True, f"About {share:.0%} of the samples are copies of training shapes."
        if exact.any():
            opening += f" Exact copies: {exact.sum()} of {len(exact)}."
    elif doubt:
        copying, opening = None, f"Cannot tell whether samples copy training shapes. {doubt}"
    else:
        copying, opening = False, "No sign of copying."
    return CopyTest(
        copy_verdict={True: "copies", False: "no sign", None: "cannot tell"}[copying],
        copying=copying,
        copy_share=None if copying is None else share,
        copy_measure=float(new),
        copy_summary=f"{opening} Close to a training shape: {of_samples:.0%} of the samples, "
        f"{of_unseen:.0%} of unseen shapes, and {of_fresh:.0%} of fresh draws of training shapes.",
    )


def _p_greater(a: np.ndarray, b: np.ndarray, odds: float = 1) -> float:
    """Fisher's exact test that the odds of True in `a` exceed `odds` times those in `b`."""
    from scipy.stats import nchypergeom_fisher

    if not (a.any() and len(b)):
        return 1.0
    return float(nchypergeom_fisher.sf(a.sum() - 1, len(a) + len(b), len(a), a.sum() + b.sum(), odds))


def _neighbours(clouds: Clouds, train: Clouds, steps: _Steps) -> tuple[np.ndarray, np.ndarray]:
    """Each cloud's nearest training shape, and its CDs to the `RANK` nearest, out of a shortlist."""
    random = np.random.default_rng(0)
    probes = np.array([random.choice(train[row]) for row in random.choice(len(train), _PROBES)], float)
    centre = probes.mean(axis=0)
    probes -= centre

    def from_probes(cloud: np.ndarray) -> np.ndarray:
        axes = cloud.T - centre[:, None]
        squares = -2 * probes @ axes
        squares += np.square(axes).sum(axis=0)
        return np.sqrt(np.abs(squares.min(axis=1) + np.square(probes).sum(axis=1)))

    ours = np.array(steps.each(_JUDGED_STEPS["probes"], from_probes, clouds))
    theirs = np.array(steps.each(_TRAIN_STEPS["probes"], from_probes, train))
    halved, count = np.square(theirs).sum(axis=1) / 2, min(_SHORTLIST, len(train))

    def shortlisted(some: np.ndarray) -> np.ndarray:
        misfits = halved - some @ theirs.T
        best = np.argpartition(misfits, count - 1)[:, :count]
        return np.take_along_axis(best, np.take_along_axis(misfits, best, 1).argsort(), 1)

    shortlists = np.concatenate([shortlisted(ours[start : start + 64]) for start in range(0, len(ours), 64)])
    listed, columns = np.unique(shortlists, return_inverse=True)
    chamfer = _Listed(joined(clouds, chosen(train, listed)), steps.workers)
    steps.bar.update(_TRAIN_STEPS["pack"] * len(train))

    def measured(row: int) -> np.ndarray:
        others = len(clouds) + columns.reshape(shortlists.shape)[row]
        pairs, found = np.column_stack([np.full_like(others, row), others]), np.full(count, np.inf)
        for start in range(0, count, RANK):  # What is beyond the nearest so far stays infinite.
            some, cutoff = pairs[start : start + RANK], np.sort(found)[:RANK][-1]
            found[start : start + RANK] = chamfer.bounds(some, np.full(len(some), cutoff), 0).mean(axis=1)
        return found

    distances = np.array(steps.each(_JUDGED_STEPS["measure"], measured, range(len(clouds))))
    return shortlists[np.arange(len(clouds)), distances.argmin(axis=1)], np.sort(distances)[:, :RANK]


def _spacing(cloud: np.ndarray) -> float:
    """The mean squared distance from a point to the next."""
    from scipy.spatial import KDTree

    return float(np.mean(KDTree(cloud).query(cloud, 2)[0][:, 1] ** 2)) if len(cloud) > 1 else 0.0


def _holders(clouds: Clouds, train: Clouds, steps: _Steps) -> dict[int, int]:
    """By the index of a cloud, a training shape that has its first eight points, if there is one."""

    def keys(cloud: np.ndarray) -> np.ndarray:
        return np.sum([np.pi**power * axis.astype(float) for power, axis in enumerate(cloud.T)], axis=0)

    wanted = np.array([np.resize(keys(cloud[:8]), 8) for cloud in clouds])
    order = wanted[:, 0].argsort()  # Sorted keys are looked up much faster.
    wanted = np.asfortranarray(wanted[order])

    def held_by(cloud: np.ndarray) -> list[int]:
        held, rows = np.sort(keys(cloud)), np.arange(len(clouds))
        for column in wanted.T:
            rows = rows[held.take(held.searchsorted(column[rows]), mode="clip") == column[rows]]
            if not len(rows):
                break
        return order[rows].tolist()

    found = steps.each(_TRAIN_STEPS["holders"], held_by, train)
    return {row: index for index, rows in enumerate(found) for row in rows}


def _is_part_of(cloud: np.ndarray, whole: np.ndarray, spacing: float) -> bool:
    """Whether these are the very points of `whole`, and not merely other points of its surface."""
    from scipy.spatial import KDTree

    distances = np.mean(KDTree(whole).query(cloud[:256], 2)[0] ** 2, axis=0)
    return len(cloud) > 1 and distances[0] < 0.02 * min(spacing, distances[1])


def _are_moved_copies(clouds: Clouds, train: Clouds, points: int, steps: _Steps) -> np.ndarray:
    """Which clouds are the first `points` points of a training shape, in another order, frame or scale."""
    from scipy.spatial import KDTree

    def profile(cloud: np.ndarray) -> np.ndarray:
        axes = np.ascontiguousarray(cloud[:points].T, float)
        radii = np.sort(np.linalg.norm(axes - axes.mean(axis=1, keepdims=True), axis=0))
        return radii[np.linspace(0, len(radii) - 1, 32, dtype=int)] / (radii[-1] or 1)

    known = KDTree(steps.each(_TRAIN_STEPS["profiles"], profile, train))
    gaps, _ = known.query(list(map(profile, clouds)), p=np.inf, distance_upper_bound=1e-4)
    return np.isfinite(gaps) & (points >= 8)


def _unordered(cloud: np.ndarray) -> bytes:
    """A key that is the same whatever the order of the points."""
    return fingerprint(np.sort(cloud.T))


def _distinct(clouds: Clouds, keys: list[bytes]) -> Clouds:
    return chosen(clouds, {key: row for row, key in enumerate(keys)}.values())


def _some(clouds: Clouds, most: int) -> Clouds:
    return chosen(clouds, np.random.default_rng(0).permutation(len(clouds))[:most])


def _usual_length(clouds: Clouds) -> int:
    return int(np.median([len(cloud) for cloud in clouds]))


def _part(cloud: np.ndarray, points: int, which: int = 0) -> np.ndarray:
    """One of a cloud's disjoint random parts. Equally long clouds give the same rows, so a copy stays one."""
    return cloud.take(_shuffled(len(cloud))[which * points :][:points], axis=0)


@lru_cache(4)
def _shuffled(count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(count)

"""Whether two sets of shapes were sampled alike. Dense or evenly spaced points lower every distance."""

import numpy as np

from pointdrift.metrics.inputs import Clouds

#: About how many shapes of a set are looked at, and how many pairs of points in each.
_SHAPES, _PAIRS = 16, 2**17
#: Fewer points than this say too little.
_LEAST_POINTS = 400
#: Random points have an evenness of 2/3 on a surface and 3/4 in a volume, so blur alone stays below this.
_MOST_DIFFERENCE = 0.1
_MOST_COUNT_RATIO = 1.1


def spacing_warnings(samples: Clouds, reference: Clouds) -> list[str]:
    made, real = (np.median([len(cloud) for cloud in clouds]) for clouds in (samples, reference))
    if max(made, real) > _MOST_COUNT_RATIO * min(made, real):
        return [
            f"A typical sample has {made:,.0f} points and a typical reference {real:,.0f}, which changes "
            "every score. Score as many of each, with --points."
        ]
    made, real = evenness(samples), evenness(reference)
    if abs(made - real) > _MOST_DIFFERENCE:
        return [
            f"The samples' points are spaced {'more' if made > real else 'less'} evenly than the references' "
            f"({made:.2f} against {real:.2f}, where random points on a surface have 0.67). Even spacing "
            "alone lowers the distances, so sample both sets in the same way."
        ]
    return []


def evenness(clouds: Clouds) -> float:
    """The mean of a point's distance to its nearest neighbour over that to its second; NaN for few points.

    It depends neither on the units nor on the number of points.
    """
    random, ratios = np.random.default_rng(0), []
    for index in random.permutation(len(clouds))[:_SHAPES]:
        if len(cloud := clouds[index].astype(float)) >= 3 and (cloud != cloud[0]).any():
            chosen = cloud[random.permutation(len(cloud))[: 1 + _PAIRS // len(cloud)]]
            squares = sum(np.square(a[:, None] - b) for a, b in zip(chosen.T, cloud.T, strict=True))
            first, second = np.partition(squares, [1, 2])[:, 1:3].T
            ratios.extend(np.sqrt(first / np.where(second > 0, second, 1)))
    return float(np.mean(ratios)) if len(ratios) >= _LEAST_POINTS else np.nan

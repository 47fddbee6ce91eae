"""A lower bound on CD from probe points that all clouds share, which takes under a microsecond a pair.

A point of A at an offset r from a probe is at least D - r from B, where D is the probe's distance to B.
By Jensen's inequality, the points nearest to one probe can share their mean offset. On real shapes the
bound reaches about half of the CD, and ranks the nearest shape first or nearly.
"""

import numpy as np

from pointdrift.metrics.inputs import Clouds
from pointdrift.metrics.kernels.blocks import FARTHEST
from pointdrift.metrics.kernels.floors import probed_costs
from pointdrift.metrics.kernels.lanes import WIDTH
from pointdrift.metrics.kernels.nearest import build_tree, search_tree
from pointdrift.metrics.workers import Workers

#: The most probes, and the clouds and points of each that they are chosen from.
_PROBES, _CLOUDS, _POINTS = 1024, 128, 64
#: Covers float32's rounding of a reading, and of a sum.
_MARGIN = 1e-5


class Probes:
    def __init__(self, clouds: Clouds, unit: float, workers: Workers) -> None:
        def scaled(cloud: np.ndarray) -> np.ndarray:
            return (cloud.astype(float) / unit).clip(-1e100, 1e100)  # Clipping lengthens no distance.

        random = np.random.default_rng(0)
        rows = random.permutation(len(clouds))[:_CLOUDS]
        pool = np.concatenate([scaled(random.choice(clouds[row], _POINTS)) for row in rows])
        count = min(_PROBES, WIDTH * -(-len(clouds[0]) // 4))
        probes = build_tree(_spread(pool, count), np.float64)
        self._unit, self._readings = unit, np.empty((len(clouds), count // WIDTH, 3, WIDTH), np.float32)

        def read(index: int) -> None:
            cloud = build_tree(scaled(clouds[index]), np.float64)
            squares, homes = search_tree(cloud, probes)
            points = np.bincount(homes, minlength=count)
            distances = np.sqrt(search_tree(probes, cloud)[0]) * (1 - _MARGIN)
            offsets = np.bincount(homes, np.sqrt(squares), count) / points.clip(min=1) * (1 + _MARGIN)
            reading = np.stack([distances, offsets, points / len(homes)]).clip(max=FARTHEST)
            self._readings[index] = reading.reshape(3, -1, WIDTH).swapaxes(0, 1)

        list(workers.map_brief(read, range(len(clouds))))

    def bounds(self, row: int) -> np.ndarray:
        """Lower bounds on the CD from one cloud to each."""
        return np.maximum(probed_costs(self._readings, row) * (1 - _MARGIN) - 1e-30, 0) * self._unit**2


def _spread(points: np.ndarray, count: int) -> np.ndarray:
    """Farthest point sampling."""
    axes, gaps, chosen = np.ascontiguousarray(points.T), np.full(len(points), np.inf), [0]
    while len(chosen) < count:
        np.minimum(gaps, np.square(axes - axes[:, chosen[-1], None]).sum(axis=0), out=gaps)
        chosen.append(int(gaps.argmax()))
    return points[chosen]

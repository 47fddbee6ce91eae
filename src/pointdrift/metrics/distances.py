"""Chamfer and earth mover's distances, as bounds that tighten level by level.

Float32 kernels serve every level but the last. That one is solved exactly in float64, and only
near-ties, very tight tolerances and the EMD of unequally large clouds come to it.
"""

from abc import ABC, abstractmethod

import numpy as np

from pointdrift.errors import InputError
from pointdrift.metrics.inputs import Clouds
from pointdrift.metrics.kernels.blocks import pack
from pointdrift.metrics.kernels.chamfer import block_shares, chamfer_bounds
from pointdrift.metrics.kernels.transport import emd_bounds
from pointdrift.metrics.matching import chamfer_matching, emd_matching
from pointdrift.metrics.probes import Probes
from pointdrift.metrics.slices import profile, sliced_bounds
from pointdrift.metrics.workers import Workers

#: Exact distances this close, relatively, are a tie.
TIE = 1e-12
#: An EMD takes memory, and more than time, in proportion to the square of this.
MOST_EMD_POINTS = 20_000
_NO_PARTNERS = np.empty((0, 0), np.int64)


class Distance(ABC):
    """A distance between any two of `clouds`, which are named by their indices."""

    name: str
    #: Whether the order within a pair matters. A cloud's distance to itself need then not be 0.
    directed = False
    #: The relative gap between the bounds that each level aims at. The exact level follows them.
    #: First levels that give only a lower bound have an infinite gap.
    gaps: tuple[float, ...] = ()
    #: The value reported: from 0, the lower bound, to 1, the upper.
    lean = 0.5
    #: About how many points a kernel call should get, to be brief and yet worth the call.
    batch_points = 2**16

    def __init__(self, clouds: Clouds, workers: Workers) -> None:
        self.clouds, self.last_level = clouds, len(self.gaps)
        self.blocks, self.unit, self.errors, _ = pack(clouds, workers)

    def floors(self, row: int) -> np.ndarray:
        """Cheap lower bounds between one cloud and each, in either order."""
        return np.zeros(len(self.clouds))

    def level_for(self, tolerance: float) -> int:
        """The first level that aims at `tolerance`."""
        return next((level for level, gap in enumerate(self.gaps) if gap <= tolerance), self.last_level)

    def bounds(self, pairs: np.ndarray, cutoffs: np.ndarray, level: int) -> np.ndarray:
        """(lower, upper) for each pair: as tight as the level, or else with lower above the pair's cutoff."""
        if level < self.last_level:
            return self._estimate(pairs, cutoffs, level)
        values = [self._exact(*(self.clouds[index].astype(float) for index in pair)) for pair in pairs]
        return np.outer(values, [1 - TIE / 2, 1 + TIE / 2])

    def _estimate(self, pairs: np.ndarray, cutoffs: np.ndarray, level: int) -> np.ndarray:
        """The bounds at a level that has a gap."""
        raise NotImplementedError

    @abstractmethod
    def _exact(self, a: np.ndarray, b: np.ndarray) -> float: ...


class Chamfer(Distance):
    name = "CD"
    gaps = (0.0,)
    batch_points = 2**21
    #: With fewer clouds, the floors would take longer to set up than they save.
    least_probed: float = 100

    def __init__(self, clouds: Clouds, workers: Workers) -> None:
        super().__init__(clouds, workers)
        # What lies far from a few clouds lies far from most, so adding it first rules a pair out sooner.
        few = np.linspace(0, len(clouds) - 1, min(4, len(clouds) // 16), dtype=int)
        shares = workers.map_brief(lambda index: block_shares(self.blocks, index, few), range(len(clouds)))
        self._order = np.concatenate([np.argsort(-share, kind="stable") for share in shares])
        self._probes = Probes(clouds, self.unit, workers) if len(clouds) >= self.least_probed else None

    def floors(self, row: int) -> np.ndarray:
        return super().floors(row) if self._probes is None else self._probes.bounds(row)

    def _estimate(self, pairs: np.ndarray, cutoffs: np.ndarray, level: int) -> np.ndarray:
        # Rounding moves each of CD's two root mean squares by at most the clouds' errors.
        error, rounding = np.sqrt(2) * self.errors[pairs].sum(axis=1), 5e-7
        limits = ((np.sqrt(cutoffs) + error) * (1 + 2 * rounding) / self.unit) ** 2
        roots = np.sqrt(chamfer_bounds(self.blocks, self._order, pairs, limits)) * self.unit
        return np.maximum(roots * [1 - rounding, 1 + rounding] + np.outer(error, [-1, 1]), 0) ** 2

    def _exact(self, a: np.ndarray, b: np.ndarray) -> float:
        return chamfer_matching(a, b).distance


class EarthMover(Distance):
    name = "EMD"
    # The first auction of all points takes about as long as the rest, so a looser level would save little.
    gaps = (np.inf, 9e-5, 0.0)  # The second meets the default tolerance, rounding included.
    # A good matching is usually much nearer to the optimum than its certificate can show.
    lean = 1.0

    def __init__(self, clouds: Clouds, workers: Workers) -> None:
        super().__init__(clouds, workers)
        self._profiles = np.array(list(workers.map_brief(profile, clouds)))

    def floors(self, row: int) -> np.ndarray:
        return sliced_bounds(self._profiles, row)

    def _estimate(self, pairs: np.ndarray, cutoffs: np.ndarray, level: int) -> np.ndarray:
        error = self.errors[pairs].sum(axis=1)
        limits = (cutoffs + error) * (1 + TIE) / self.unit
        useful = np.equal(*self.blocks.counts[pairs].T) | (level == 0)
        bounds = np.tile([0, np.inf], (len(pairs), 1))
        bounds[useful] = (
            emd_bounds(self.blocks, pairs[useful], limits[useful], self.gaps[level], _NO_PARTNERS) * self.unit
        )
        return np.maximum(bounds * [1 - TIE / 2, 1 + TIE / 2] + np.outer(error, [-1, 1]), 0)

    def _exact(self, a: np.ndarray, b: np.ndarray) -> float:
        return emd_matching(a, b).distance


DISTANCES: dict[str, type[Distance]] = {"cd": Chamfer, "emd": EarthMover}


def distance_named(name: str, *sets: Clouds) -> type[Distance]:
    """The distance of that name, if it can handle these clouds."""
    if (kind := DISTANCES.get(str(name).lower())) is None:
        raise InputError(f"There is no distance {name!r}. Choose from {', '.join(DISTANCES)}.")
    if (
        kind is EarthMover
        and (most := max(len(cloud) for clouds in sets for cloud in clouds)) > MOST_EMD_POINTS
    ):
        raise InputError(
            f"A cloud has {most:,} points, and EMD takes up to {MOST_EMD_POINTS:,}. "
            "Subsample the clouds, or ask for the distance cd alone."
        )
    return kind

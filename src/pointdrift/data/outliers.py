"""Shapes in other units or another frame than the rest of their category."""

import numpy as np

#: An outlier is this many times larger or smaller than the median shape, or this many sizes away from it.
_SIZE_RATIO, _SIZES_AWAY = 5, 2
#: One in other units is also this many times further out than the next. A wide but even spread has no gap.
GAP = 3


def outliers(centres: np.ndarray, extents: np.ndarray, gap: float) -> np.ndarray:
    """Which shapes stand apart, from their boxes' centres, (S, 3), and longest sides, (S,)."""

    def past_a_gap(values: np.ndarray, least: float) -> np.ndarray:
        ordered = np.sort(values)[(len(values) - 1) // 2 :]
        jumps = ordered[1:][(ordered[1:] > least) & (ordered[1:] > gap * ordered[:-1])]
        return values >= jumps.min(initial=np.inf)

    size = np.quantile(extents, 0.5, method="lower")
    away = np.abs(centres - np.quantile(centres, 0.5, axis=0, method="lower")).max(axis=1)
    return (
        past_a_gap(extents / size, _SIZE_RATIO)
        | past_a_gap(size / extents, _SIZE_RATIO)
        | past_a_gap(away / size, _SIZES_AWAY)
    )

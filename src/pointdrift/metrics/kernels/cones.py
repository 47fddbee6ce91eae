"""The c-transform: at each point x, the least |x - y| + h over cones with a tip y and a height h."""

from typing import Any

import numpy as np

from pointdrift.metrics.kernels.blocks import column, columns, squared_distance, squared_gap
from pointdrift.metrics.kernels.compiled import inner, routine
from pointdrift.metrics.kernels.lanes import (
    WIDTH,
    below,
    greatest,
    least,
    load,
    lowest_bit,
    minimum,
    sqrt,
    store,
)

#: The row of `cone_boxes` that follows the two corners.
_LOWEST = 6


@routine
def cone_boxes(tips: np.ndarray, heights: np.ndarray, count: int) -> np.ndarray:
    """(groups, 7, 16): the box of each block of tips, and its least height; infinite for padding."""
    boxes, last = np.empty((len(tips) // WIDTH, _LOWEST + 1, WIDTH), np.float32), (count - 1) // WIDTH
    for block in range(len(tips)):
        group, lane = block // WIDTH, block % WIDTH
        for axis in range(3):
            along = load(tips, (block, axis))
            boxes[group, axis, lane], boxes[group, axis + 3, lane] = least(along), greatest(along)
        boxes[group, _LOWEST, lane] = least(load(heights, (block,))) if block <= last else np.inf
    return boxes


@inner
def floors_in(boxes: np.ndarray, group: int, low: Any, high: Any) -> Any:
    """For each block of a group, a floor under its cones within a box. It rounds as they do."""
    gaps = squared_gap(low, high, columns(boxes, group, 0), columns(boxes, group, 3))
    return sqrt(gaps) + load(boxes, (group, _LOWEST))


@routine
def envelope(points: np.ndarray, count: int, tips: np.ndarray, heights: np.ndarray, cones: int) -> np.ndarray:
    """The lowest cone at each point. Only blocks whose floor allows it are looked at."""
    boxes = cone_boxes(tips, heights, cones)
    values, floors = np.zeros((len(points), WIDTH), np.float32), np.empty((len(boxes), WIDTH), np.float32)
    for block in range(-(-count // WIDTH)):
        here = x, y, z = columns(points, block, 0)
        low, high = (least(x), least(y), least(z)), (greatest(x), greatest(y), greatest(z))
        start, best = 0, np.float32(np.inf)  # A good start rules out most others.
        for group in range(len(boxes)):
            store(floors, (group,), floors_in(boxes, group, low, high))
            misfits = squared_distance(low, columns(boxes, group, 0)) + squared_distance(
                high, columns(boxes, group, 3)
            )
            guesses = sqrt(misfits * 0.5) + load(boxes, (group, _LOWEST))
            guess = least(guesses)
            start = group * WIDTH + lowest_bit(~below(guess, guesses)) if guess < best else start
            best = min(guess, best)

        value = _lowest_in(here, tips, heights, start)
        for offset in range(len(boxes)):
            group = (start // WIDTH + offset) % len(boxes)
            in_reach = below(load(floors, (group,)), greatest(value))
            while in_reach:
                box = group * WIDTH + lowest_bit(in_reach)
                in_reach &= in_reach - 1
                gap = squared_gap(here, here, column(boxes, box, 0), column(boxes, box, 3))
                if box != start and below(sqrt(gap) + boxes[group, _LOWEST, box % WIDTH], value):
                    value = minimum(value, _lowest_in(here, tips, heights, box))
        store(values, (block,), value)
    return values


@inner
def _lowest_in(here: Any, tips: np.ndarray, heights: np.ndarray, block: int) -> Any:
    value = here[0] + np.inf
    for lane in range(WIDTH):
        distance = sqrt(squared_distance(here, column(tips, block * WIDTH + lane, 0)))
        value = minimum(value, distance + heights[block, lane])
    return value

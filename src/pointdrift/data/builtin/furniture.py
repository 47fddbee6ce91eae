"""Chairs, benches, sofas, tables and lamps, in metres. They stand on y = 0 and face -z."""

import math
from typing import NamedTuple

import numpy as np

from pointdrift.data.builtin.solids import Dice, Parts, box, mirrored, rod, slab, spaced, swept


class Top(NamedTuple):
    """A seat or a table top: its half-width, half-depth, and the heights of its two faces."""

    x: float
    z: float
    under: float
    y: float

    def plate(self) -> np.ndarray:
        return box((-self.x, self.x), (self.under, self.y), (-self.z, self.z))


def chair(dice: Dice) -> Parts:
    kind = dice.pick(dining=5.5, office=2, armchair=1.5, cantilever=1)
    if kind == "armchair":
        return _upholstered(dice, dice(0.25, 0.34), dice(0.42, 0.62))
    height = dice(0.4, 0.5)
    seat = Top(dice(0.2, 0.28), dice(0.2, 0.26), height - dice(0.025, 0.08), height)
    plate = seat.plate() if dice.chance(0.55) else slab(seat.x, seat.z, seat[2:], dice.count(3, 5))
    if kind == "office":
        base, back = _swivel(dice, seat), dice.pick(solid=2, raised=1)
    elif kind == "cantilever":
        base, back = _runners(dice, seat, rear_legs=dice.chance(0.4)), dice.pick(solid=1, raised=1)
    else:
        base, back = _legs(dice, seat), dice.pick(solid=3, slats=3, ladder=2.5, raised=1.5)
    arms = _arms(dice, seat) if dice.chance(0.7 if kind == "office" else 0.3) else []
    return [plate, *base, *_back(dice, seat, back, dice(0.38, 0.64)), *arms]


def bench(dice: Dice) -> Parts:
    height = dice(0.38, 0.5)
    seat = Top(dice(0.42, 1), dice(0.18, 0.3), height - dice(0.03, 0.1), height)
    parts = [seat.plate()]
    if dice.chance(0.5):
        planks = dice.count(3, 5)
        half = 0.75 * seat.z / planks
        rows = spaced(-seat.z, seat.z, planks)
        parts = [box((-seat.x, seat.x), (height - 0.03, height), (z - half, z + half)) for z in rows]
    parts += _legs(dice, seat) if dice.chance(0.6) else _panels(dice, seat)
    if dice.chance(0.7):
        parts += _back(dice, seat, dice.pick(ladder=3, slats=2, solid=1, raised=1), dice(0.32, 0.5))
        parts += _arms(dice, seat) if dice.chance(0.55) else []
    return parts


def sofa(dice: Dice) -> Parts:
    return _upholstered(dice, dice(0.36, 1), dice(0.3, 0.52))


def table(dice: Dice) -> Parts:
    height = dice(0.38, 0.5) if dice.chance(0.35) else dice(0.65, 0.8)
    if dice.chance(0.25):
        radius = dice(0.3, 0.6)
        top = Top(0.68 * radius, 0.68 * radius, height - dice(0.02, 0.05), height)
        stand = [slab(0.04, 0.04, (0, top.under)), slab(0.5 * radius, 0.5 * radius, (0, 0.03))]
        return [slab(radius, radius, top[2:]), *(stand if dice.chance(0.6) else _legs(dice, top))]
    top = Top(dice(0.35, 0.95), dice(0.22, 0.48), height - dice(0.025, 0.1), height)
    base = dice.pick(legs=6, panels=2.5, runners=1.5)
    if base == "runners":
        return [top.plate(), *_runners(dice, top, rear_legs=True)]
    parts = [top.plate(), *(_legs(dice, top) if base == "legs" else _panels(dice, top))]
    if dice.chance(0.2):
        parts.append(Top(0.9 * top.x, 0.85 * top.z, 0.3 * height, 0.3 * height + 0.02).plate())
    elif dice.chance(0.2):  # Drawers.
        parts.append(box((0.4 * top.x, top.x), (dice(0.1, 0.6) * height, top.under), (-top.z, top.z)))
    return parts


def lamp(dice: Dice) -> Parts:
    kind = dice.pick(table=4, floor=3, desk=3)
    height = dice(1.1, 1.6) if kind == "floor" else dice(0.3, 0.5)
    foot, shade, depth, reach = dice(0.07, 0.16), dice(0.11, 0.22), dice(0.14, 0.3), 0.0
    parts = [slab(foot, foot, (0, dice(0.015, 0.04)))]
    if kind == "desk":
        shade, depth, reach = 0.55 * shade, 0.55 * depth, dice(0.12, 0.3)
        elbow = (0, 0.65 * height, dice(0, 0.15))
        parts += [rod((0, 0, 0), elbow, 0.01), rod(elbow, (0, height + depth, -reach), 0.01)]
    else:
        belly = dice(0.04, 0.1) if kind == "table" and dice.chance(0.6) else 0.013
        stem = [(0, 0.02), (dice(0.25, 0.5), belly), (0.8, 0.013), (1.1, 0.013)]
        parts.append(swept("y", [(0, share * height, 0, r, r) for share, r in stem], 8))
    rims = [(height, shade), (height + depth, shade * dice(0.3, 1))]
    corners = 4 if dice.chance(0.15) else 14
    return [*parts, swept("y", [(0, y, -reach, r, r) for y, r in rims], corners, capped=False)]


def _legs(dice: Dice, top: Top) -> Parts:
    radius, splay = dice(0.014, 0.028), dice(0.02, 0.08) if dice.chance(0.4) else 0.0
    x, z, taper = top.x - 0.035, top.z - 0.035, dice(0.65, 1)
    side = [rod((x, top.under, z * end), (x + splay, 0, (z + splay) * end), radius, taper) for end in (-1, 1)]
    if dice.chance(0.4):  # Stretchers.
        share = dice(0.25, 0.5)
        x, y, z = x + splay * (1 - share), share * top.under, z + splay * (1 - share)
        side.append(rod((x, y, -z), (x, y, z), 0.011))
        side += [rod((0, y, at), (x, y, at), 0.011) for at in ((-z, z) if dice.chance(0.5) else (0,))]
    return [mirrored(*side)]


def _panels(dice: Dice, top: Top) -> Parts:
    x = top.x * dice(0.75, 1)
    return [mirrored(box((x - dice(0.03, 0.08), x), (0, top.under), (-0.9 * top.z, 0.9 * top.z)))]


def _runners(dice: Dice, top: Top, rear_legs: bool) -> Parts:
    radius, x, z = dice(0.012, 0.02), top.x - 0.02, top.z - 0.02
    side = [rod((x, 0, -z), (x, top.under, -z), radius), rod((x, 0, -z), (x, 0, z), radius)]
    return [mirrored(*side, rod((x, 0, z), (x, top.under, z) if rear_legs else (0, 0, z), radius))]


def _swivel(dice: Dice, seat: Top) -> Parts:
    reach, column = dice(0.25, 0.33), dice(0.022, 0.035)
    if dice.chance(0.2):
        return [slab(column, column, (0, seat.under)), slab(0.75 * reach, 0.75 * reach, (0, 0.02))]
    parts = [slab(column, column, (0.09, seat.under))]
    for angle in spaced(0, 2 * math.pi, 5 if dice.chance(0.75) else 4):
        x, z = reach * math.sin(angle), reach * math.cos(angle)
        parts += [rod((0, 0.12, 0), (x, 0.06, z), 0.018, 0.8), rod((x, 0, z), (x, 0.06, z), 0.02)]
    return parts


def _back(dice: Dice, seat: Top, kind: str, height: float) -> Parts:
    """A back that is built upright at z = 0, then leant and put on the seat's rear edge."""
    x, thick, post = seat.x - 0.02, dice(0.008, 0.02), dice(0.014, 0.022)
    posts = mirrored(rod((x, 0, 0), (x, height, 0), post))
    if kind == "solid":
        widths = [(0, dice(0.8, 1)), (0.5, 1), (0.88, dice(0.85, 1)), (1, dice(0.6, 0.95))]
        thick *= dice(1, 2)
        parts = [swept("y", [(0, share * height, 0, seat.x * width, thick) for share, width in widths], 4)]
    elif kind == "raised":
        parts = [posts, box((-x, x), (dice(0.3, 0.6) * height, height), (-thick, thick))]
    elif kind == "ladder":
        rails = dice.count(2, 4)
        step, filled = height / rails, dice(0.25, 0.5)
        ends = [step * (rail + 1) for rail in range(rails)]
        parts = [posts, *(box((-x, x), (y - filled * step, y), (-0.008, 0.008)) for y in ends)]
    else:
        slats = round(dice(6, 11) * 2 * x)
        half = dice(0.3, 0.5) * x / slats
        parts = [posts, box((-x, x), (height - dice(0.04, 0.1), height), (-thick, thick))]
        parts += [box((at - half, at + half), (0, height), (-0.005, 0.005)) for at in spaced(-x, x, slats)]
    back = np.concatenate(parts)
    back[..., 2] += seat.z - 0.035 + dice(0.03, 0.28) * back[..., 1]
    back[..., 1] += seat.y
    return [back]


def _arms(dice: Dice, seat: Top) -> Parts:
    x, y, front, half = seat.x, seat.y + dice(0.17, 0.25), -seat.z * dice(0.5, 0.95), dice(0.015, 0.035)
    rest = box((x - half, x + half), (y, y + 0.025), (front, seat.z))
    at = front + 0.02 if dice.chance(0.7) else 0.0
    return [mirrored(rest, rod((x - 0.015, seat.under, at), (x, y, at), 0.014))]


def _upholstered(dice: Dice, half_width: float, back_height: float) -> Parts:
    """An armchair or, if wide, a sofa."""
    seat = Top(half_width, dice(0.27, 0.38), dice(0.05, 0.26), dice(0.38, 0.46))
    thick, arm, lean = dice(0.04, 0.09), dice(0.03, 0.1), dice(0.02, 0.16)
    back = [
        (0, seat.under, seat.z, seat.x, thick),
        (0, seat.y + back_height, seat.z + lean, seat.x, 0.7 * thick),
    ]
    parts = [seat.plate(), swept("y", back, 12, 8)]
    x = seat.x
    if dice.chance(0.85):
        x, top = seat.x + arm, seat.y + dice(0.13, 0.26)
        rest = [
            (x, (top + seat.under) / 2, z, arm, (top - seat.under) / 2) for z in (-seat.z, seat.z + thick)
        ]
        parts.append(mirrored(swept("z", rest, 12, 6)))
    if half_width > 0.75 and dice.chance(0.35):  # A chaise at one end.
        parts.append(box((0.35 * seat.x, seat.x), (seat.under, seat.y), (-seat.z - dice(0.4, 0.7), -seat.z)))
    feet = (rod((x - 0.03, seat.under, z), (x - 0.03, 0, z), 0.028, 0.7) for z in (0.04 - seat.z, seat.z))
    return [*parts, mirrored(*feet)]

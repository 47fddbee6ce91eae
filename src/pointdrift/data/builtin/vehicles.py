"""Cars and buses, in metres. The front is at z = 0 and the road at y = 0."""

from collections.abc import Sequence

import numpy as np

from pointdrift.data.builtin.solids import Dice, Parts, box, mirrored, rod, swept

#: Length; height of the window sills and of the cabin; wheel radius; and, as shares of the length, where the
#: windscreen starts, the roof starts, the roof ends and the rear window ends.
_BODIES = {
    "sedan": (4.6, 0.9, 0.52, 0.34, (0.27, 0.42, 0.69, 0.83)),
    "hatchback": (3.9, 0.92, 0.57, 0.32, (0.24, 0.42, 0.85, 0.98)),
    "coupe": (4.4, 0.78, 0.42, 0.34, (0.32, 0.48, 0.63, 0.9)),
    "convertible": (4.3, 0.84, 0.4, 0.34, (0.33, 0.43, 0.43, 0.73)),
    "offroader": (4.5, 1.15, 0.65, 0.43, (0.27, 0.36, 0.94, 0.99)),
    "van": (4.9, 1.12, 0.88, 0.36, (0.1, 0.24, 0.97, 1.0)),
    "pickup": (5.2, 1.12, 0.66, 0.42, (0.24, 0.34, 0.56, 0.59)),
}


def car(dice: Dice) -> Parts:
    kind = dice.pick(sedan=3, hatchback=1.5, coupe=1.5, convertible=0.7, offroader=1.3, van=1, pickup=1.3)
    *sizes, shares = _BODIES[kind]
    length, sill, cabin, wheel = (size * dice(0.92, 1.08) for size in sizes)
    shift = dice(-0.03, 0.01)
    screen, roof, roof_end, rear = (length * (share + shift) for share in shares)
    half, floor, nose = dice(0.84, 0.98), wheel * dice(0.75, 1), dice(0.72, 0.9)
    top = sill + cabin
    # Along the car: where, how high its outline is, and how wide.
    outline = [(0, 0.85 * nose * sill, 0.78), (0.06 * length, nose * sill, 0.96), (screen, sill, 1)]
    outline += [(rear, sill, 1)] if kind != "pickup" else [(rear, sill, 1), (rear + 0.01, 0.6 * sill, 1)]
    outline.append((length, outline[-1][1] * dice(0.88, 1), 1 if kind == "pickup" else 0.88))
    body = swept("z", [(0, (y + floor) / 2, z, half * w, (y - floor) / 2) for z, y, w in outline], 12, 7)
    parts = [body, _wheels(half, wheel, [length * dice(0.16, 0.2), length * dice(0.77, 0.82)])]
    if kind == "convertible":
        glass = swept("y", [(0, sill, screen, 0.9 * half, 0.01), (0, top, roof, 0.75 * half, 0.01)], 4)
        seat = box((0.12, 0.65), (sill, sill + 0.25), (0.6 * length, 0.6 * length + 0.14))
        parts += [glass, mirrored(seat)]
    else:
        parts += _cabin(half, sill, top, (screen, rear), (roof, roof_end), dice(0.7, 0.88))
    if kind == "pickup":
        parts.append(mirrored(box((half - 0.05, half), (0.6 * sill, sill), (rear, length))))
        parts.append(box((-half, half), (0.6 * sill, sill), (length - 0.05, length)))
    if kind == "coupe" and dice.chance(0.5):
        parts.append(box((-0.9 * half, 0.9 * half), (sill + 0.2, sill + 0.23), (length - 0.3, length)))
        parts.append(mirrored(rod((0.5, 0.9 * sill, length - 0.2), (0.5, sill + 0.2, length - 0.15), 0.03)))
    if kind == "offroader" and dice.chance(0.5):
        parts.append(swept("z", [(0, 0.85 * sill, length + z, wheel, wheel) for z in (0, 0.22)]))
    return parts


def bus(dice: Dice) -> Parts:
    kind = dice.pick(city=4, school=2, minibus=2.5, double=1.5)
    length = dice(5.5, 7.5) if kind == "minibus" else dice(9, 12.5)
    half, wheel = dice(1.05, 1.28), dice(0.42, 0.55)
    top = dice(4, 4.4) if kind == "double" else dice(2.4, 3.2)
    bonnet = dice(0.7, 1.5) if kind in ("school", "minibus") else 0.0
    sill = dice(1.3, 1.6)
    axles = [0.9 if bonnet else dice(1.8, 2.4), length * dice(0.72, 0.8)]
    if kind != "minibus" and dice.chance(0.3):
        axles.append(axles[1] + 2.3 * wheel)
    parts = [
        swept("z", [(0, (sill + wheel) / 2, z, half, (sill - wheel) / 2) for z in (0, length)], 12, 12),
        *_cabin(half, sill, top, (bonnet, length), (bonnet + dice(0.1, 0.7), length - 0.1), dice(0.88, 0.97)),
        _wheels(half, wheel, axles),
    ]
    if dice.chance(0.4):
        parts.append(box((-0.7, 0.7), (top, top + 0.25), (0.4 * length, 0.65 * length)))
    return parts


def _cabin(
    half: float, sill: float, top: float, base: Sequence[float], roof: Sequence[float], narrowing: float
) -> Parts:
    """Windows that lean inwards from the z range `base` to the z range `roof`, and the roof itself."""
    low = (0, sill - 0.03, (base[0] + base[1]) / 2, 0.96 * half, (base[1] - base[0]) / 2)
    high = (0, top - 0.04, (roof[0] + roof[1]) / 2, narrowing * half, (roof[1] - roof[0]) / 2)
    crown = [(0, top, high[2], 0.8 * high[3], 0.85 * high[4]), (0, top, high[2], 0, 0)]
    return [swept("y", [low, high, *crown], 16, 8, capped=False)]


def _wheels(half: float, radius: float, axles: Sequence[float]) -> np.ndarray:
    """Tyres with a hollow for the hub, which gives them enough surface to show."""
    profile = [(-0.24, 1), (0.04, 1), (0.04, 0.65), (-0.08, 0.6)]
    wheel = swept("x", [(half + x, radius, 0, r * radius, r * radius) for x, r in profile])
    return mirrored(*(wheel + np.array([0, 0, z]) for z in axles))

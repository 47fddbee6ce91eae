"""Airplanes: airliners, business jets, fighters and propeller planes. The nose is at z = 0, the tail at 1."""

from typing import NamedTuple

import numpy as np

from pointdrift.data.builtin.solids import Dice, Parts, loft, mirrored, swept


class Wing(NamedTuple):
    root: tuple[float, float, float]
    """Where the leading edge starts."""
    span: float
    chord: float
    taper: float
    sweep: float
    """How far back the leading edge goes for a unit of span."""
    rise: float = 0.0

    def edge(self, share: float) -> tuple[float, float, float]:
        """The leading edge at a share of the span."""
        out = share * self.span
        return self.root[0] + out, self.root[1] + out * self.rise, self.root[2] + out * self.sweep

    def skin(self, upright: bool = False) -> np.ndarray:
        section = np.array([[0, 0, 0], [0, 0.04, 0.3], [0, 0, 1], [0, -0.03, 0.3]]) * self.chord
        rings = np.stack([section + self.root, section * self.taper + self.edge(1)])
        if upright:
            rings = (rings - self.root)[..., [1, 0, 2]] + self.root
        return loft(rings)


def airplane(dice: Dice) -> Parts:
    kind = dice.pick(airliner=5, business=1.5, fighter=2, propeller=1.5)
    if kind == "fighter":
        return _fighter(dice)
    return _propeller_plane(dice) if kind == "propeller" else _jet(dice, rear_engines=kind == "business")


def _fuselage(
    radius: float, nose: float, tail: float, end: float, lift: float, width: float = 1
) -> np.ndarray:
    """A tube that rounds off over the length `nose`, and from z = `tail` narrows to `end` of its radius."""
    stations = [(0, -0.2, 0.08), (0.3 * nose, -0.15, 0.55), (nose, 0, 1), (tail, 0, 1), (1, lift, end)]
    return swept("z", [(0, y * radius, z, r * radius * width, r * radius) for z, y, r in stations], 10)


def _pod(x: float, y: float, z: float, radius: float, length: float) -> np.ndarray:
    stations = [(0, 0.9), (0.4, 1), (1, 0.55)]
    return swept("z", [(x, y, z + along * length, r * radius, r * radius) for along, r in stations], 8)


def _jet(dice: Dice, rear_engines: bool) -> Parts:
    radius, chord, high = dice(0.042, 0.066), dice(0.17, 0.26), dice.chance(0.15)
    root = (0.7 * radius, (0.7 if high else -0.45) * radius, dice(0.3, 0.4) + 0.05 * rear_engines)
    rise = dice(-0.06, 0) if high else dice(0.04, 0.13)
    wing = Wing(root, dice(0.36, 0.52), chord, dice(0.18, 0.33), dice(0.25, 0.72), rise)
    fin = Wing((0, 0.6 * radius, dice(0.77, 0.82)), dice(0.15, 0.22), dice(0.14, 0.18), 0.45, dice(0.6, 0.95))
    tail_root = (0.0, 0.6 * radius, 0.87)
    if rear_engines or high:  # A T-tail.
        tail_root = (0.0, fin.root[1] + fin.span, fin.edge(1)[2])
    side = [wing.skin(), Wing(tail_root, dice(0.14, 0.2), dice(0.08, 0.11), 0.4, dice(0.4, 0.7)).skin()]
    size = dice(0.021, 0.032)
    if rear_engines:
        side.append(_pod(radius + size, 0.5 * radius, dice(0.66, 0.72), size, dice(0.12, 0.16)))
    else:
        for share in (0.3, 0.6) if dice.chance(0.35) else (dice(0.25, 0.36),):
            x, y, z = wing.edge(share)
            side.append(_pod(x, y - 1.15 * size, z - 0.07, size, 0.115))
    if dice.chance(0.35):
        side.append(
            Wing(wing.edge(1), dice(0.03, 0.06), chord * wing.taper, 0.4, 0.8, 0.3).skin(upright=True)
        )
    body = _fuselage(radius, dice(0.1, 0.16), dice(0.66, 0.76), 0.2, 0.6)
    return [body, fin.skin(upright=True), mirrored(*side)]


def _fighter(dice: Dice) -> Parts:
    radius, width, delta = dice(0.042, 0.058), dice(1, 1.6), dice.chance(0.45)
    span, chord = dice(0.25, 0.36), dice(0.45, 0.55) if delta else dice(0.28, 0.36)
    sweep = 0.9 * chord / span if delta else dice(0.55, 0.95)
    wing = Wing((0.8 * radius * width, 0, dice(0.39, 0.46)), span, chord, 0.08 if delta else 0.25, sweep)
    side = [wing.skin(), _pod(radius * width, -0.3 * radius, 0.36, 0.55 * radius, 0.3)]
    if not delta or dice.chance(0.5):  # A tailplane, or canards ahead of a delta wing.
        side.append(Wing((wing.root[0], 0, 0.24 if delta else 0.83), dice(0.1, 0.17), 0.14, 0.35, 0.8).skin())
    if dice.chance(0.5):
        x, y, z = wing.edge(dice(0.5, 1))
        side.append(_pod(x, y - 0.02, z - 0.1, 0.011, 0.22))
    fin = Wing((0, 0.6 * radius, dice(0.7, 0.77)), dice(0.15, 0.22), dice(0.18, 0.24), 0.35, dice(0.7, 1))
    twin = fin._replace(root=(radius * width, *fin.root[1:]), rise=dice(0, 0.45))
    fins = mirrored(twin.skin(upright=True)) if dice.chance(0.5) else fin.skin(upright=True)
    canopy = swept(
        "z", [(0, 0.7 * radius, z, 0.025 * r, 0.04 * r) for z, r in [(0.17, 0), (0.27, 1), (0.45, 0)]]
    )
    return [_fuselage(radius, dice(0.3, 0.4), 0.85, 0.7, 0, width), canopy, fins, mirrored(*side)]


def _propeller_plane(dice: Dice) -> Parts:
    radius, kind = dice(0.06, 0.085), dice.pick(low=3, high=3, biplane=1.5, twin=2.5)
    height = (0.9 if kind == "high" else -0.6) * radius
    taper = dice(0.45, 0.7) if kind in ("low", "twin") else dice(0.8, 1)
    wing = Wing(
        (0, height, dice(0.2, 0.3)), dice(0.52, 0.7), dice(0.17, 0.23), taper, dice(0, 0.1), dice(0, 0.09)
    )
    side = [wing.skin(), Wing((0, 0.4 * radius, 0.87), dice(0.17, 0.24), 0.12, 0.65, 0.15).skin()]
    if kind == "biplane":
        side.append(wing._replace(root=(0, 1.7 * radius, wing.root[2] - 0.04)).skin())
    hub = (0.0, 0.0, 0.0)
    if kind == "twin":
        x, y, z = wing.edge(0.33)
        hub = (x, y, z - 0.11)
        side.append(_pod(*hub, 0.036, 0.26))
    elif dice.chance(0.6):
        side.append(swept("x", [(x, -radius - 0.08, 0.24, 0.035, 0.035) for x in (0.11, 0.135)], 8))
    blades = swept("y", [(hub[0], hub[1] + y, hub[2], 0.012, 0.003) for y in (-0.13, 0.13)], 4)
    fin = Wing((0, 0.3 * radius, 0.83), dice(0.15, 0.21), 0.16, 0.55, dice(0.2, 0.5))
    body = _fuselage(radius, dice(0.08, 0.18), dice(0.4, 0.5), 0.2, 0.4, dice(0.8, 1))
    return [body, fin.skin(upright=True), mirrored(*side, blades)]

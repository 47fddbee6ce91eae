"""The cheapest transport plan between clouds of any two sizes, from coarse to fine.

Runs of neighbouring points are pooled. The plan between the pools, with every pool cut in two, is a good
start for the network simplex at the next scale.
"""

import math
from typing import NamedTuple

import numpy as np

from pointdrift.metrics.kernels.blocks import empty_blocks, fill_blocks, in_3d, kd_order
from pointdrift.metrics.kernels.simplex import improve, price, spanning_tree

#: The coarsest problem has up to this many sources.
_COARSEST = 64
#: The relative gap to which all but the finest problem are solved.
_COARSE_GAP = 0.01


class Plan(NamedTuple):
    rows: np.ndarray  #: of the first cloud
    columns: np.ndarray  #: of the second
    flows: np.ndarray


class _Pools(NamedTuple):
    means: np.ndarray
    ends: np.ndarray  #: the mass of each pool and of all before it


def simplex_plan(a: np.ndarray, b: np.ndarray, tolerance: float) -> Plan:
    """A plan for a mass of 1 that is certified to cost within a relative `tolerance` of the least."""
    if len(a) < len(b):  # A source's shortlist is brief, so sources should have few arcs.
        columns, rows, flows = simplex_plan(b, a, tolerance)
        return Plan(rows, columns, flows)
    a, b = in_3d(a, np.float64), in_3d(b, np.float64)
    exponent = min(0, np.frexp(max(np.abs(a).max(), np.abs(b).max()))[1])  # Tiny squares would underflow.
    a, b = np.ldexp(a, -exponent), np.ldexp(b, -exponent)
    order_a, order_b = kd_order(a, 1).astype(int), kd_order(b, 1).astype(int)
    a, b = a[order_a], b[order_b]

    # Masses are whole numbers of units. A crumb more at each source leaves no arc of any basis empty, so
    # pivots cannot cycle, and all the crumbs together round away.
    units, unit = math.lcm(len(a), len(b)), 2 * len(a) + 1
    ends_a = np.arange(1, len(a) + 1) * (units // len(a) * unit + 1)
    ends_b = np.arange(1, len(b) + 1) * (units // len(b) * unit)
    ends_b[-1] = ends_a[-1]

    run = 1 << ((len(a) - 1) // _COARSEST).bit_length()
    sources, sinks = _pooled(a, ends_a, run), _pooled(b, ends_b, run)
    plan = _overlaps(sources.ends, sinks.ends)
    while run > 1:
        plan = _solved(plan, sources, sinks, unit, _COARSE_GAP)
        run //= 2
        sources = _pooled(a, ends_a, run)
        rows, columns, flows = _halved(plan, sources, sinks)
        sinks = _pooled(b, ends_b, run)
        columns, rows, flows = _halved(Plan(columns, rows, flows), sinks, sources)
        plan = Plan(rows, columns, flows)
    rows, columns, flows = _solved(plan, sources, sinks, unit, tolerance)
    used = np.flatnonzero(flows := _in_units(flows, unit))
    return Plan(order_a[rows[used]], order_b[columns[used]], flows[used] / units)


def _solved(plan: Plan, sources: _Pools, sinks: _Pools, unit: int, gap: float) -> Plan:
    count, masses = len(sources.means), np.diff(_in_units(sources.ends, unit), prepend=0)
    lengths = _lengths(sources, plan.rows, sinks, plan.columns)
    basis = spanning_tree(plan.rows, plan.columns + count, plan.flows, lengths)
    points, boxes = empty_blocks(len(sinks.means), np.float64)
    fill_blocks(sinks.means, np.arange(len(sinks.means), dtype=np.uint32), points, boxes)
    while (cost := (_in_units(basis.flows, unit) * basis.costs).sum()) > 0:
        # No better plan moves a unit this far. Longer arcs would only cost the potentials their precision.
        np.minimum(basis.costs, cap := 2 * cost, out=basis.costs)
        mean = cost / masses.sum()
        shortlist, lowest = price(basis, sources.means, points, boxes, mean / 2, cap)
        excess = -(masses * lowest).sum()  # By duality, no plan is cheaper by more than this.
        if excess <= gap * (cost - excess):
            break
        if not improve(basis, shortlist, max(excess / cost / 10, gap / 4) * mean, 1e-13 * mean):
            break
    nodes, parents = np.arange(1, len(basis.parents)), basis.parents[1:]
    return Plan(np.minimum(nodes, parents), np.maximum(nodes, parents) - count, basis.flows[1:])


def _pooled(cloud: np.ndarray, ends: np.ndarray, run: int) -> _Pools:
    starts = np.arange(0, len(cloud), run)
    stops = np.minimum(starts + run, len(cloud))
    return _Pools(np.add.reduceat(cloud, starts) / (stops - starts)[:, None], ends[stops - 1])


def _halved(plan: Plan, halves: _Pools, others: _Pools) -> Plan:
    """Share each row's arcs between its two halves. The first takes those that favour it most."""
    first, second = 2 * plan.rows, np.minimum(2 * plan.rows + 1, len(halves.means) - 1)
    detours = _lengths(halves, first, others, plan.columns) - _lengths(halves, second, others, plan.columns)
    order = np.argsort(plan.rows + detours / (3 * np.abs(detours).max() or 1))
    rows, arcs, flows = _overlaps(halves.ends, plan.flows[order].cumsum())
    return Plan(rows, plan.columns[order[arcs]], flows)


def _overlaps(ends: np.ndarray, other_ends: np.ndarray) -> Plan:
    """Where two divisions of one interval overlap, and by how much: the north-west corner rule."""
    cuts = np.sort(np.concatenate([[0], ends, other_ends]), kind="stable")
    widths = cuts[1:] - cuts[:-1]
    cuts = cuts[1:][widths > 0]
    return Plan(ends.searchsorted(cuts), other_ends.searchsorted(cuts), widths[widths > 0])


def _lengths(a: _Pools, rows: np.ndarray, b: _Pools, columns: np.ndarray) -> np.ndarray:
    moves = a.means.take(rows, axis=0) - b.means.take(columns, axis=0)
    return np.sqrt(np.einsum("ij,ij->i", moves, moves))


def _in_units(flows: np.ndarray, unit: int) -> np.ndarray:
    return (flows + unit // 2) // unit

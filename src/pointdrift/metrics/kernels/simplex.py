"""The network simplex method for the transportation problem, in float64 and in linear memory.

A plan is a spanning tree over the sources (nodes below n) and the sinks. Potentials, which add up to the
cost on each of its arcs, give every other arc a reduced cost, and the plan is optimal if none is negative.
`price` looks at all arcs and shortlists some. `improve` then pivots on the shortlist alone.

Updating the potentials would take far longer than the rest of a pivot. So they are left stale for a while,
and only propose arcs: the cost around the cycle that an arc closes decides whether it enters.
"""

from typing import Any, NamedTuple

import numpy as np

from pointdrift.metrics.kernels.blocks import columns, squared_distance, squared_gap
from pointdrift.metrics.kernels.compiled import inner, kernel, routine
from pointdrift.metrics.kernels.lanes import (
    WIDTH,
    below,
    greatest,
    if_below,
    least,
    load,
    lowest_bit,
    maximum,
    minimum,
    sqrt,
    store,
)

# Nodes are unsigned throughout, which spares the test for a negative index.
_ONE = np.uint64(1)
#: A prime. Sources take their turns this far apart, since a pivot makes its neighbours' potentials stale.
_STRIDE = 1_000_003


class Basis(NamedTuple):
    """A spanning tree. Each node holds the arc to its parent; node 0 is the root, and its own parent."""

    parents: np.ndarray
    flows: np.ndarray  #: whole numbers above 0
    costs: np.ndarray


class Shortlist(NamedTuple):
    """Arcs, source by source."""

    starts: np.ndarray
    sinks: np.ndarray
    costs: np.ndarray


@kernel
def spanning_tree(sources: np.ndarray, sinks: np.ndarray, flows: np.ndarray, costs: np.ndarray) -> Basis:
    """The basis with these arcs, found by cutting off one leaf after another."""
    nodes = len(sources) + 1
    degrees, arcs = np.zeros(nodes, np.int64), np.zeros(nodes, np.int64)  # A leaf's sum is its one arc.
    for arc in range(nodes - 1):
        for node in (sources[arc], sinks[arc]):
            degrees[node] += 1
            arcs[node] += arc
    basis = Basis(np.zeros(nodes, np.uint32), np.zeros(nodes, np.int64), np.zeros(nodes))
    for node in range(1, nodes):
        while node > 0 and degrees[node] == 1:
            arc = arcs[node]
            parent = sources[arc] + sinks[arc] - node
            basis.parents[node], basis.flows[node], basis.costs[node] = parent, flows[arc], costs[arc]
            degrees[node], node = 0, parent
            degrees[parent] -= 1
            arcs[parent] -= arc
    return basis


@kernel
def price(
    basis: Basis, sources: np.ndarray, points: np.ndarray, boxes: np.ndarray, margin: float, cap: float
) -> tuple[Shortlist, np.ndarray]:
    """Up to 16 arcs for each source with a reduced cost below `margin`, and each source's least reduced cost.

    The sinks are given in blocks. An arc costs its length, or `cap` if that is less.
    """
    count, potentials = len(sources), _potentials(basis)
    rebates, highest = np.empty((len(points), WIDTH)), np.empty((len(boxes), WIDTH))
    for block in range(len(points)):
        for lane in range(WIDTH):
            sink = count + block * WIDTH + lane
            rebates[block, lane] = potentials[sink] if sink < len(potentials) else -np.inf
        highest[block // WIDTH, block % WIDTH] = greatest(load(rebates, (block,)))
    starts, sinks, costs = (
        np.empty(count + 1, np.uint32),
        np.empty(count * WIDTH, np.uint32),
        np.empty(count * WIDTH),
    )
    lowest, chosen, listed = np.empty(count), np.empty((2, WIDTH)), 0
    for source in range(count):
        point = sources[source, 0], sources[source, 1], sources[source, 2]
        limit = potentials[source] + margin
        # Each lane keeps its best sink. Neighbours lie in different lanes, so these are about the top 16.
        best = homes = lengths = load(points, (0, 0)) * 0 + limit
        for group in range(len(boxes)):
            gaps = minimum(
                squared_gap(point, point, columns(boxes, group, 0), columns(boxes, group, 3)), cap**2
            )
            reach = maximum(load(highest, (group,)) + limit, 0)
            in_reach = below(gaps, reach * reach)
            while in_reach:
                block = group * WIDTH + lowest_bit(in_reach)
                in_reach &= in_reach - 1
                length = minimum(sqrt(squared_distance(point, columns(points, block, 0))), cap)
                value = length - load(rebates, (block,))
                homes, lengths = if_below(value, best, block, homes), if_below(value, best, length, lengths)
                best = minimum(value, best)
        starts[source], lowest[source] = listed, least(best) - potentials[source]
        store(chosen, (0,), homes)
        store(chosen, (1,), lengths)
        found = below(best, limit)
        while found:
            lane = lowest_bit(found)
            found &= found - 1
            sinks[listed], costs[listed] = count + int(chosen[0, lane]) * WIDTH + lane, chosen[1, lane]
            listed += 1
    starts[count] = listed
    return Shortlist(starts, sinks, costs), lowest


@kernel
def improve(basis: Basis, shortlist: Shortlist, goal: float, noise: float) -> int:
    """Pivot until the sources' least reduced costs average above `-goal`. Returns the number of pivots.

    A reduced cost above `-noise` counts as 0.
    """
    nodes, count = len(basis.parents), len(shortlist.starts) - 1
    visits, sums, paths = np.zeros(nodes, np.int64), np.empty(nodes), np.empty((2, nodes + 1), np.uint32)
    turns = np.arange(count) * _STRIDE % count
    tries, pivots, patience = np.int64(0), 0, int(4 * nodes**0.5)
    while True:
        shortfall, earlier = 0.0, pivots
        potentials, stale_at = _potentials(basis), tries + patience
        for source in turns:
            arc, value = _best_arc(shortlist, source, potentials)
            promised = value - potentials[source]
            if promised < -noise:
                shortfall, tries, cost = shortfall - promised, tries + 1, shortlist.costs[arc]
                apex, detour = _cycle(
                    basis, (np.uint32(source), shortlist.sinks[arc]), tries, visits, sums, paths
                )
                if cost - detour < promised / 2:
                    _pivot(basis, paths, apex, cost)
                    pivots += 1
                if tries == stale_at:
                    potentials, stale_at = _potentials(basis), tries + patience
        if pivots == earlier or shortfall < goal * count:
            return pivots


@inner
def _best_arc(shortlist: Shortlist, source: int, potentials: np.ndarray) -> Any:
    starts, sinks, costs = shortlist
    best: Any = np.uint64(0)
    lowest = np.inf
    for arc in range(np.uint64(starts[source]), np.uint64(starts[source + 1])):
        value = costs[arc] - potentials[sinks[arc]]
        best = arc if value < lowest else best
        lowest = min(lowest, value)
    return best, lowest


@routine
def _potentials(basis: Basis) -> np.ndarray:
    parents, _, costs = basis
    nodes = len(parents)
    children, upwards = np.zeros(nodes, np.uint32), np.empty(nodes + 1, np.uint32)
    for node in range(nodes):
        children[parents[node]] += 1
    end = np.uint64(0)
    for node in range(nodes):  # Leaves first, then each node after its last child, without a branch.
        upwards[end] = node
        end += np.uint64(children[node] == 0)
    for rank in range(nodes - 1):
        upwards[end] = parent = parents[upwards[rank]]
        children[parent] -= 1
        end += np.uint64(children[parent] == 0)
    potentials = np.zeros(nodes)
    for rank in range(nodes - 1):
        node = upwards[np.uint64(nodes - 2 - rank)]
        potentials[node] = costs[node] - potentials[parents[node]]
    return potentials


@inner
def _cycle(
    basis: Basis, ends: Any, stamp: int, visits: np.ndarray, sums: np.ndarray, paths: np.ndarray
) -> Any:
    """Climb from a source and a sink at once, into `paths`. Returns the node where the two paths meet, and
    a lower bound, allowing for rounding, on what moving a unit between them through the tree costs."""
    parents, _, costs = basis
    x, y = ends
    from_x = from_y = rounding = 0.0
    step, sign = np.uint64(0), 1.0
    while True:
        paths[0, step], paths[1, step] = x, y
        if visits[x] == -stamp:
            return x, from_x + sums[x] - rounding * 2.0**-51
        visits[x], sums[x] = stamp, from_x
        if visits[y] == stamp:
            return y, from_y + sums[y] - rounding * 2.0**-51
        visits[y], sums[y] = -stamp, from_y
        from_x, from_y = from_x + sign * costs[x], from_y + sign * costs[y]
        rounding += abs(from_x) + abs(from_y)
        x, y, step, sign = parents[x], parents[y], step + _ONE, -sign


@inner
def _pivot(basis: Basis, paths: np.ndarray, apex: int, cost: float) -> None:
    """Send all that can go along the new arc between the paths' first nodes. The arc that empties leaves."""
    parents, flows, costs = basis
    flow, side, last = np.int64(1 << 62), 0, 0
    for path in range(2):  # On both paths, the arcs at even steps lose flow.
        for step in range(paths.shape[1]):
            node = paths[path, step]
            if node == apex:
                break
            if step % 2 == 0 and flows[node] < flow:
                flow, side, last = flows[node], path, step
    for path in range(2):
        for step in range(paths.shape[1]):
            node = paths[path, step]
            if node == apex:
                break
            flows[node] += flow if step % 2 else -flow
    parent = paths[1 - side, 0]
    for step in range(last + 1):  # What hung from the leaving arc now hangs from the new one.
        node = paths[side, step]
        parents[node], parent = parent, node
        flows[node], flow = flow, flows[node]
        costs[node], cost = cost, costs[node]

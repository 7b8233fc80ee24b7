"""The order in which a diagram joins variables: along a path, or along a tree.

A shape is a postfix program. A tuple of variables pushes a leaf, and None joins the top two tables.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from truedraw.engine.envelopes.diagram.counters import Counters

Shape = list[tuple[int, ...] | None]
Gates = dict[int, set[int]]  # the variables that each gate depends on in the end, parents first
Graph = dict[int, set[int]]

_LEAF = 60
_SHORT_ROW = 3
_MOST_NEIGHBOURS = 24


def path(order: Iterable[int], rows: Counters, gates: Gates, switches: Gates) -> Shape:
    """A switch comes before what it holds, and a gate after its inputs.

    Neighbours that exclude each other share a leaf.
    """
    given = {j: k for k, j in enumerate(order)}
    position: dict[int, float] = {j: k for j, k in given.items() if j not in gates}
    position |= {j: -1 - 1 / (1 + given[j]) for j in switches if j not in gates}
    position |= {gate: max(position[j] for j in inputs) for gate, inputs in gates.items()}
    leaves: list[list[int]] = []
    shared: set[int] = set()
    for j in sorted(position, key=position.__getitem__):
        if (shared := shared & rows.exclusive[j]) and len(leaves[-1]) < _LEAF:
            leaves[-1].append(j)
        else:
            leaves.append([j])
            shared = rows.exclusive[j]
    return [(), *(step for leaf in leaves for step in (tuple(leaf), None))]


def tree(rows: Counters, gates: Gates) -> Shape | None:
    """Minimum-degree elimination on the gates and short rows; long rows just ride along."""
    near = neighbours(len(rows.upper), (s for s in rows.scopes if len(s) <= _SHORT_ROW), gates)
    order = [j for j, _ in minimum_degree(near)]
    if len(order) < len(near) or not any(near.values()):
        return None

    position, ending = {j: k for k, j in enumerate(order)}, defaultdict(list)
    for gate, inputs in gates.items():
        ending[max(inputs, key=position.__getitem__)].append(gate)
    tables: dict[int, Shape] = {}  # by the last variable that each took
    later: dict[int, int] = {}

    def table_of(j: int) -> int:
        while j in later:
            later[j] = later.get(later[j], later[j])
            j = later[j]
        return j

    for j in order:
        below = {table_of(k) for k in near[j] if position[k] < position[j]}
        turns = {j: 0} | {
            k: t for t, k in enumerate(sorted(below, key=lambda k: -len(tables[k])), 1)
        }
        ready: dict[int, Shape] = defaultdict(list)
        for gate in ending[j]:
            ready[max(turns[table_of(k)] for k in gates[gate])] += [(gate,), None]
        shape: Shape = [(j,), *ready[0]]
        for k in list(turns)[1:]:
            shape, later[k] = _join(shape, tables.pop(k)), j
            shape += ready[turns[k]]
        tables[j] = shape
    return [(), *(step for shape in tables.values() for step in (*shape, None))]


def _join(first: Shape, second: Shape) -> Shape:
    """The larger goes first, so that few tables wait at any time."""
    first, second = sorted((first, second), key=len, reverse=True)
    first += [*second, None]
    return first


def neighbours(size: int, scopes: Iterable[Iterable[int]], gates: Gates) -> Graph:
    """The variables that meet in a row or a gate, without the gates. Empty if far too dense."""
    near: Graph = {j: set() for j in range(size) if j not in gates}
    inputs = (set().union(*(gates.get(j, {j}) for j in scope)) for scope in scopes)
    for clique in chain(gates.values(), inputs):
        if len(clique) > _MOST_NEIGHBOURS:
            return {}
        for j in clique:
            near[j] |= clique - {j}
    return near


def minimum_degree(graph: Graph) -> Iterator[tuple[int, set[int]]]:
    """Each variable as it is eliminated, with its neighbours then; stops if all have too many."""
    near = {j: set(others) for j, others in graph.items()}
    heap = sorted((len(others), j) for j, others in near.items())
    while heap and heap[0][0] <= _MOST_NEIGHBOURS:
        degree, j = heapq.heappop(heap)
        if j in near and degree == len(near[j]):
            yield j, (others := near.pop(j))
            for k in others:
                near[k] |= others
                near[k] -= {j, k}
                heapq.heappush(heap, (len(near[k]), k))


def log_edges(shape: Iterable[tuple[int, ...] | None], rows: Counters) -> list[float]:
    """log2 of a bound on the edges of each join, from the rows that are open there."""
    values = [counter.log_values for counter in rows.counters]
    stack: list[tuple[dict[int, int], float, float]] = []  # terms seen, open bits, log2 of states
    sizes = []
    for step in shape:
        if step is None:
            (seen, bits, left), (more, _, right) = sorted(
                (stack.pop(), stack.pop()), key=lambda table: -len(table[0])
            )
            sizes.append(states := left + right)
            terms: Iterable[tuple[int, int]] = more.items()
        else:
            seen, bits, terms = {}, 0.0, [(row, 1) for j in step for row, _ in rows.columns[j]]
            states = float(np.log2(1 + sum(rows.upper[j] for j in step)))
        for row, count in terms:
            bits += 0 if row in seen else values[row]
            seen[row] = seen.get(row, 0) + count
            if seen[row] == len(rows.scopes[row]):
                del seen[row]
                bits -= values[row]
        stack.append((seen, bits, min(bits, states)))
    return sizes

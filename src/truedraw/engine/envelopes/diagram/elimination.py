"""A diagram by variable elimination (Dechter's buckets), for short rows on a tree-like graph.

`Builder` remembers what the variables joined so far add to each open row. Here a state instead
assumes values for the variables still to come, which takes far fewer states where many share the
same few neighbours. An assumption is checked against the variable's leaf when its turn comes, so
every feasible point still has exactly one derivation.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.engine.envelopes.diagram.build import Join, Leaf
from truedraw.engine.envelopes.diagram.shapes import Gates, minimum_degree, neighbours
from truedraw.presolve.determined import Definition
from truedraw.program.program import Program

Scope = tuple[int, ...]  # the variable that is eliminated first comes last


class _Table(NamedTuple):
    scope: Scope
    node: int
    state: NDArray[np.int32]  # of each assignment to the scope; -1 if it has no points


class Elimination:
    """`widest` and `edges` bound the largest join and all of them; inf if there is no order.

    It needs `narrow` variables, which a diagram does not write in digits.
    """

    def __init__(
        self, program: Program, definitions: dict[int, Definition], gates: Gates, narrow: bool
    ) -> None:
        self._program, self._definitions, self._gates = program, definitions, gates
        self._sizes: list[int] = (program.upper + 1).astype(int).tolist()
        self.widest = self.edges = math.inf
        scopes = map(np.ndarray.tolist, np.split(program.A.indices, program.A.indptr[1:-1]))
        near = neighbours(program.size, scopes, gates) if narrow else {}
        bags = dict(minimum_degree(near))
        self._position = {j: k for k, j in enumerate(bags)}
        if near and len(bags) == len(near):
            cells = [math.prod(self._sizes[k] for k in (j, *bag)) for j, bag in bags.items()]
            self.widest, self.edges = max(cells), 2 * sum(cells)

    def nodes(self, limits: Limits) -> Iterator[Leaf | Join]:
        buckets: dict[int | None, list[_Table]] = defaultdict(list)
        leaves: dict[int | None, list[tuple[Scope, Leaf, NDArray[np.int32]]]] = defaultdict(list)
        number = count()
        for scope, leaf, state in self._leaves():
            leaves[scope[-1]].append((scope, leaf, state))
        for j in (*self._position, None):
            tables = buckets.pop(j, [])
            for scope, leaf, state in [*leaves[j], ((), *_leaf({}, np.array(True)))]:
                tables.append(_Table(scope, next(number), state))
                yield leaf
            table, *others = sorted(tables, key=lambda table: table.state.size)
            for other in others:
                limits.check_time()
                closing = j is not None and other is others[-1]
                table, join = self._join(table, other, next(number), closing)
                yield join
            buckets[table.scope[-1] if table.scope else None].append(table)

    def _join(self, left: _Table, right: _Table, node: int, closing: bool) -> tuple[_Table, Join]:
        """With `closing`, the assignments that differ only in the last variable share a state."""
        scope = self._scope({*left.scope, *right.scope})
        a, b = np.broadcast_arrays(*(self._spread(t.state, t.scope, scope) for t in (left, right)))
        alive = (a >= 0) & (b >= 0)
        degree = alive.sum(axis=-1, dtype=np.int8) if closing else alive
        starts = np.r_[np.int32(0), degree[degree > 0].cumsum(dtype=np.int32)]
        table = _Table(scope[: degree.ndim], node, _numbered(degree > 0))
        return table, Join((left.node, right.node), (a[alive], b[alive]), starts)

    def _leaves(self) -> Iterator[tuple[Scope, Leaf, NDArray[np.int32]]]:
        """One for each scope, with the variables that it decides and the rows that it tests."""
        G, h = self._program.inequalities.G, self._program.inequalities.h
        terms = [
            dict(zip(G.indices[start:end].tolist(), G.data[start:end].tolist(), strict=True))
            for start, end in zip(G.indptr, G.indptr[1:], strict=False)
        ]
        scopes = {j: self._scope(self._gates.get(j, [j])) for j in range(len(self._sizes))}
        values: dict[int, NDArray[Any]] = {j: np.arange(self._sizes[j]) for j in self._position}

        def slack(i: int, scope: Scope, without: int = -1) -> Any:
            others = ((k, a) for k, a in terms[i].items() if k != without)
            return h[i] - sum(a * self._spread(values[k], scopes[k], scope) for k, a in others)

        for j in self._gates:  # the most that its rows allow: if that breaks one, any value does
            values[j] = np.full([self._sizes[k] for k in scopes[j]], self._sizes[j] - 1)
            for i in self._definitions[j].rows:
                if terms[i][j] > 0:
                    most = slack(i, scopes[j], without=j) // terms[i][j]
                    values[j] = np.clip(most, 0, values[j])
        decided: dict[Scope, dict[int, NDArray[Any]]] = defaultdict(dict)
        tested: dict[Scope, list[int]] = defaultdict(list)
        for j, scope in scopes.items():
            decided[scope][j] = values[j]
        for i, row in enumerate(terms):
            tested[self._scope({k for j in row for k in scopes[j]})].append(i)
        for scope in decided.keys() | tested.keys():
            alive = np.ones([self._sizes[k] for k in scope], dtype=bool)
            for i in tested[scope]:
                alive &= slack(i, scope) >= 0
            yield scope, *_leaf(decided[scope], alive)

    def _scope(self, variables: Iterable[int]) -> Scope:
        return tuple(sorted(variables, key=self._position.__getitem__, reverse=True))

    def _spread(self, array: NDArray[Any], scope: Scope, wider: Scope) -> NDArray[Any]:
        return array.reshape([self._sizes[j] if j in scope else 1 for j in wider])


def _leaf(values: dict[int, NDArray[Any]], alive: NDArray[Any]) -> tuple[Leaf, NDArray[np.int32]]:
    state = _numbered(alive)
    columns = np.array([value[alive] for value in values.values()], dtype=np.int8)
    return Leaf(list(values), columns.reshape(len(values), alive.sum())), state


def _numbered(alive: NDArray[Any]) -> NDArray[np.int32]:
    if not alive.any():
        raise InfeasibleError
    return np.where(alive, alive.cumsum(dtype=np.int32).reshape(alive.shape) - 1, -1)

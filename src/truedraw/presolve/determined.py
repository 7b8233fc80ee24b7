"""Find the variables that others determine, so that they can be computed instead of drawn.

A *gate* is pinned by inequalities: a product, a logical function, a threshold indicator. Besides
those, an equality determines its widest variable.
"""

from collections import defaultdict
from dataclasses import dataclass
from graphlib import TopologicalSorter

import numpy as np

from truedraw.presolve.proof import MOST_TERMS, Row, single_valued
from truedraw.program.inequalities import entry_rows, row_sums
from truedraw.program.program import Program

_MOST_ROWS = 64
_MOST_ANCESTORS = 2000


@dataclass(frozen=True)
class Definition:
    """`rows` index the program's inequalities. Parents have a lower `level`, or no definition."""

    rows: tuple[int, ...]
    parents: tuple[int, ...]
    is_gate: bool
    level: int = 0


def definitions(program: Program) -> dict[int, Definition]:
    """Definitions by variable, parents first."""
    found = _Acyclic()
    _find_gates(program, found)
    _find_equalities(program, found)
    ordered: dict[int, Definition] = {}
    for j in TopologicalSorter({j: d.parents for j, d in found.by_variable.items()}).static_order():
        if (d := found.by_variable.get(j)) is not None:
            level = max((ordered[p].level + 1 for p in d.parents if p in ordered), default=0)
            ordered[j] = Definition(d.rows, d.parents, d.is_gate, level)
    return ordered


class _Acyclic:
    """Definitions among which no variable depends on itself."""

    def __init__(self) -> None:
        self.by_variable: dict[int, Definition] = {}
        self._parents: set[int] = set()

    def add(self, variable: int, definition: Definition) -> bool:
        waiting = list(definition.parents) if variable in self._parents else []
        seen = set(waiting)
        while waiting:
            if variable in seen or len(seen) > _MOST_ANCESTORS:
                return False
            if earlier := self.by_variable.get(waiting.pop()):
                waiting += set(earlier.parents) - seen
                seen.update(earlier.parents)
        self.by_variable[variable] = definition
        self._parents.update(definition.parents)
        return True


def _find_gates(program: Program, found: _Acyclic) -> None:
    G, h, upper = program.inequalities.G, program.inequalities.h, program.upper
    # A definition has a value for all parents, so its variable alone can satisfy each of its rows.
    row, terms = entry_rows(G), G.data * upper[G.indices]
    switch = np.abs(terms) >= (row_sums(G, np.maximum(terms, 0)) - h)[row]
    switch &= (np.diff(G.indptr) <= MOST_TERMS // 2)[row]
    switch &= np.isin(G.indices, G.indices[switch & (terms > 0)])
    switch &= np.isin(G.indices, G.indices[switch & (terms < 0)])
    rows_of = defaultdict(list)
    for j, i in zip(G.indices[switch].tolist(), row[switch].tolist(), strict=True):
        rows_of[j].append(i)
    entries = list(zip(G.indices.tolist(), G.data.astype(np.int64).tolist(), strict=True))
    ends, tops = G.indptr.tolist(), upper.astype(np.int64).tolist()
    rows: dict[int, Row] = {
        i: (tuple(entries[ends[i] : ends[i + 1]]), int(h[i])) for i in set(row[switch].tolist())
    }
    scopes = {i: frozenset(dict(terms)) for i, (terms, _) in rows.items()}
    for j in sorted(rows_of, key=lambda j: len(rows_of[j])):
        unused = sorted((i for i in rows_of[j] if i in rows), key=lambda i: len(scopes[i]))
        for scope in dict.fromkeys(scopes[i] for i in unused[:_MOST_ROWS]):
            inside = tuple(i for i in unused if scopes[i] <= scope)
            if (
                len({dict(rows[i][0])[j] > 0 for i in inside}) == 2
                and single_valued(j, (rows[i] for i in inside), lambda k: (0, tops[k]))
                and found.add(j, Definition(inside, tuple(sorted(scope - {j})), is_gate=True))
            ):
                for i in inside:
                    del rows[i]
                break


def _find_equalities(program: Program, found: _Acyclic) -> None:
    A, sides = program.A, defaultdict(list)
    for i, row in enumerate(program.sides.tolist()):
        sides[row].append(i)
    uses = np.bincount(A.indices, minlength=program.size)
    used = {i for definition in found.by_variable.values() for i in definition.rows}
    for row in np.flatnonzero(program.row_lower == program.row_upper).tolist():
        if used.isdisjoint(sides[row]):
            scope = A.indices[A.indptr[row] : A.indptr[row + 1]]
            ranked = scope[np.lexsort((-scope, uses[scope], -program.upper[scope]))].tolist()
            for j in [j for j in ranked if j not in found.by_variable][:3]:
                parents = tuple(k for k in ranked if k != j)
                if found.add(j, Definition(tuple(sides[row]), parents, is_gate=False)):
                    break

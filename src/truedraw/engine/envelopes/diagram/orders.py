"""Orders of the variables that tend to keep few rows open at once."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy.sparse import block_array, csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from truedraw._limits import Limits
from truedraw.engine.envelopes.diagram.counters import Counters
from truedraw.engine.envelopes.diagram.shapes import Gates, Shape, log_edges, path, tree
from truedraw.model import Bools, Floats
from truedraw.program.inequalities import Matrix, with_data
from truedraw.program.program import Program

Sized = tuple[Shape, Floats]  # with log2 of a bound on the edges of each join

_MOST_PAIRS = 10_000_000
_MOST_ROWS = 20_000


def ranked_shapes(
    program: Program, rows: Counters, gates: Gates, switches: Gates, few_edges: int, limits: Limits
) -> tuple[list[Sized], list[Sized]]:
    """The likeliest shapes, and the rest. The bound is rough, so the written order gets a bonus."""

    def along(order: Iterable[int]) -> Shape:
        limits.check_time()
        return path(order, rows, gates, switches)

    written = tuple(along(range(program.size)))
    sizes = {written: np.array(log_edges(written, rows))}
    if sizes[written].max(initial=0) > np.log2(few_edges / 2):
        found = [along(order) for order in _orders(program, rows)]
        for shape in map(tuple, filter(None, [*found, tree(rows, gates)])):
            limits.check_time()
            if shape not in sizes:
                sizes[shape] = np.array(log_edges(shape, rows))
    scores = {s: np.logaddexp2.reduce(bits) - (s is written) for s, bits in sizes.items()}
    ranked = [(list(s), sizes[s]) for s in sorted(scores, key=scores.__getitem__)]
    likely = min(3, sum(score <= 1.5 * min(scores.values()) + 1 for score in scores.values()))
    return ranked[: max(likely, 1)], ranked[max(likely, 1) :]


def _orders(program: Program, rows: Counters) -> Iterator[list[int]]:
    """Candidates besides the order as written."""
    A = program.A
    pattern = with_data(A, np.ones(A.nnz))
    if (np.bincount(A.indices) ** 2).sum() <= _MOST_PAIRS and A.shape[0] <= _MOST_ROWS:
        touching = (pattern @ pattern.T).tocsr()
        equal = program.row_lower == program.row_upper
        if equal.any() and not equal.all():
            yield _row_closing(touching, rows, first=equal)
        yield _row_closing(touching, rows, first=np.ones(len(equal), dtype=bool))
    yield _barycentres(pattern)
    # Large terms first: what is left soon cannot change a row's fate, and its states merge.
    largest = np.zeros(program.size)
    np.maximum.at(largest, A.indices, np.abs(A.data))
    if largest.max() > 1:
        yield np.argsort(-largest, kind="stable").tolist()


def _row_closing(touching: Matrix, rows: Counters, first: Bools) -> list[int]:
    """Keep finishing the row that opens the fewest bits. Ties go to the recently opened."""
    bits = np.array([counter.log_values for counter in rows.counters])
    ends, near = touching.indptr, touching.indices
    left = [len(scope) for scope in rows.scopes]
    score = with_data(touching, np.ones(touching.nnz)) @ bits - bits + 1e9 * ~first
    score += 1e-3 * np.array(left)
    order: dict[int, None] = {}
    while score[best := int(score.argmin())] < np.inf:
        fresh = [j for j in rows.scopes[best] if j not in order]
        for j in sorted(fresh, key=lambda j: sorted(left[row] for row, _ in rows.columns[j])):
            order[j] = None
            for row, _ in rows.columns[j]:
                if left[row] == len(rows.scopes[row]):
                    score[near[ends[row] : ends[row + 1]]] -= bits[row] * (1 + 1e-9 * len(order))
                left[row] -= 1
                score[row] = score[row] - 1e-3 if left[row] else np.inf
    return list(order | dict.fromkeys(range(len(rows.upper))))


def _barycentres(pattern: Matrix) -> list[int]:
    """Smooth a breadth-first order towards the spectral one, by averaging over rows."""
    n = pattern.shape[1]
    blocks: Any = [[None, pattern.T], [pattern, None]]
    graph = csr_array(block_array(blocks))
    position = np.argsort(reverse_cuthill_mckee(graph, symmetric_mode=True))[:n].astype(float)
    columns, weight = pattern.T.tocsr(), 1 / np.diff(pattern.indptr) ** 2
    pull = columns @ (weight * np.diff(pattern.indptr)) + 1e-9
    for _ in range(40):
        position = columns @ (weight * (pattern @ position)) / pull
        position = (position - position.mean()) / (position.std() + 1e-9)
    return np.argsort(position, kind="stable").tolist()  # type: ignore[no-any-return]

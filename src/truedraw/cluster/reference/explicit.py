"""The two algorithms that keep every possible clustering in memory.

V is the version space: the clusterings that fit the answers so far, as one array row of labels
each.
"""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from truedraw._errors import LimitError, ModelError
from truedraw.cluster.answers import Accept, Answer, Merge
from truedraw.cluster.errors import NoFitError
from truedraw.cluster.partition import labels_of
from truedraw.cluster.reference.loop import Result, User, buckets, consult
from truedraw.cluster.table import as_count
from truedraw.model.core import Bools, Ints

_MAX_ROWS, _MAX_CLUSTERINGS, _MAX_TRIES = 64, 100_000, 10**7
_TOO_LARGE = "too large for an explicit version space: use InteractiveClustering, which samples"


def version_space(concepts: ArrayLike, k: int) -> Ints:
    """The labels of every partition into at most k concepts, given as booleans (concepts, rows)."""
    table = np.asarray(concepts, dtype=bool)
    if table.ndim != 2 or not table.size:
        raise ModelError("concepts must be booleans of shape (concepts, rows)")
    m = table.shape[1]
    tries = 0
    if m > _MAX_ROWS:
        raise LimitError(f"more than {_MAX_ROWS} rows are {_TOO_LARGE}")
    # A set of rows is a bit mask, and `c & -c` is its lowest bit. `starting` lists the concepts by
    # their first row, so that each partition is found once.
    bits = np.uint64(1) << np.arange(m, dtype=np.uint64)
    masks = set((table @ bits).tolist())
    starting = {bit: sorted(c for c in masks if c & -c == bit) for bit in bits.tolist()}

    def covers(left: int, parts: int) -> Iterator[list[int]]:
        """Each partition of the rows `left` into at most `parts` concepts, padded with zeros."""
        nonlocal tries
        if left in masks:
            yield [left] + [0] * (parts - 1)
        for first in starting[left & -left] if parts > 1 else ():
            if (tries := tries + 1) > _MAX_TRIES:
                raise LimitError(f"{len(masks)} concepts are {_TOO_LARGE}")
            is_proper_subset = (first & left) == first and first != left
            if is_proper_subset:
                yield from ([first, *rest] for rest in covers(left ^ first, parts - 1))

    found = list(islice(covers(2**m - 1, min(as_count(k, "k", 1), m)), _MAX_CLUSTERINGS + 1))
    if len(found) > _MAX_CLUSTERINGS:
        raise LimitError(f"more than {_MAX_CLUSTERINGS} clusterings are {_TOO_LARGE}")
    if not found:
        raise NoFitError(f"no {k} of these concepts partition the rows")
    parts = np.array(found, dtype=np.uint64)
    return np.column_stack([(parts & bit).argmax(axis=1) for bit in bits])


def balcan_blum(space: Ints, user: User) -> Result:
    """Balcan and Blum (2008): each answer removes 1/k² of the version space."""
    k = max(2, int(space.max()) + 1)
    points = [[row] for row in range(space.shape[1])]
    return _narrow(space, user, lambda V: buckets(points, k, lambda S: _joined(V, S).mean()))


def awasthi_zadeh(space: Ints, user: User) -> Result:
    """Awasthi and Zadeh (2010): each answer removes half of the version space."""

    def question(V: Ints) -> list[list[int]]:
        left = list(range(V.shape[1]))
        clusters = []
        while left:
            clusters.append(_largest(V, len(V) / 2, [], left, []))
            left = [row for row in left if row not in clusters[-1]]
        return clusters

    return _narrow(space, user, question)


def _largest(
    V: Ints, half: float, chosen: list[int], candidates: list[int], best: list[int]
) -> list[int]:
    """The largest set that over `half` clusterings keep whole, by branch and bound."""
    best = max(best, chosen, key=len)
    for at, row in enumerate(candidates):
        if len(chosen) + len(candidates) - at <= len(best):
            break
        kept = V[_joined(V, [*chosen[:1], row])]
        later = [j for j in candidates[at + 1 :] if _joined(kept, [row, j]).sum() > half]
        best = _largest(kept, half, [*chosen, row], later, best)
    return best


def _joined(V: Ints, rows: list[int] | Ints) -> Bools:
    """Which clusterings have all these rows in one cluster."""
    return np.asarray((V[:, rows] == V[:, rows[:1]]).all(axis=1))


def _narrow(V: Ints, user: User, question: Callable[[Ints], list[list[int]]]) -> Result:
    """Ask until the user accepts. The last clustering left is shown too, in case it is wrong."""
    answers: list[Answer] = []
    while not isinstance(answer := consult(user, question(V)), Accept):
        answers.append(answer)
        # A merge keeps the clusterings that join its rows, and a split those that do not.
        kept = _joined(V, np.concatenate(answer.rows)) == isinstance(answer, Merge)
        if not kept.any():
            raise NoFitError(f"no clustering in the version space fits the {len(answers)} answers")
        if kept.all():
            raise LimitError(f"no progress: {answer} rules out none of {len(V)} clusterings")
        V = V[kept]
    return Result(labels_of(answer.rows), answers)

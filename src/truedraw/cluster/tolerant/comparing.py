"""The pair most worth asking about, when the clusters on show are the best guess."""

from collections.abc import Iterator
from itertools import chain, combinations

import numpy as np

from truedraw.cluster.board import Board
from truedraw.cluster.guess.naming import doubtful_row
from truedraw.cluster.guess.opinion import Opinion
from truedraw.cluster.guess.presume import by_overlap, proofs_owed
from truedraw.cluster.guess.questions import Pair
from truedraw.cluster.history import History
from truedraw.cluster.partition import clusters_of

_EXAMPLES = 3  # typical rows of a cluster that are tried, when a person cannot tell


def pair_to_compare(opinion: Opinion, board: Board, history: History) -> Pair | None:
    """Two typical rows of clusters that may be one, or a doubtful row and a typical one."""
    known = history.evidence
    labels = board.labels
    skipped = {frozenset(pair) for pair in history.skipped}
    is_placed = np.isin(np.arange(len(labels)), history.placed)
    typical = opinion.own + is_placed
    examples = [
        rows[np.argsort(-typical[rows], kind="stable")[:_EXAMPLES]].tolist()
        for rows in clusters_of(labels)
    ]
    column = np.searchsorted(opinion.ids, labels)
    differing = {
        (column[group], column[rival])
        for group, rivals in known.rivals.items()
        for rival in rivals
        if group in known.group[examples[column[group]]]
        and rival in known.group[examples[column[rival]]]
    }
    open_pairs = [pair for pair in combinations(range(len(examples)), 2) if pair not in differing]

    def proofs() -> Iterator[Pair]:
        for a, b in by_overlap(open_pairs, opinion.chances):
            yield from zip(examples[a], examples[b], strict=False)

    def placings() -> Iterator[Pair]:
        closed = is_placed.copy()
        closed[[rows[0] for rows in examples] + [i for i, _ in history.skipped]] = True
        begun = [row for row in known.rivals if not closed[row]]
        while not closed.all():
            row = begun.pop() if begun else doubtful_row(opinion, closed)
            closed[row] = True
            yield from ((row, other) for other in examples[column[row]])

    def is_open(pair: Pair) -> bool:
        first, second = known.group[list(pair)].tolist()
        is_settled = first == second or second in known.rivals.get(first, ())
        return not is_settled and frozenset(pair) not in skipped

    # The closest clusters are compared first, and the others at a steady share of the questions.
    is_due = len(differing) / 2 < proofs_owed(len(examples), int(is_placed.sum()))
    candidates = chain(proofs(), placings()) if is_due else chain(placings(), proofs())
    return next(filter(is_open, candidates), None)

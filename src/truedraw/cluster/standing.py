"""Which answers about clusters still count, when a person has since said otherwise.

With a tolerance, an answer about a set of rows may overlook that share of *strays*, rows of another
kind. So two answers contradict each other only if they do after that allowance. `board` is the
clustering on show.
"""

from collections.abc import Sequence

import numpy as np

from truedraw.cluster.answers import Answer, Different, Label, Merge, Move, Name, Same, Split
from truedraw.cluster.board import Board
from truedraw.cluster.validity import max_strays
from truedraw.model.core import Ints


def not_overruled(answers: Sequence[Answer], board: Board, tolerance: float) -> list[Answer]:
    """All the answers but those about clusters that a later answer contradicts."""
    return [
        answer
        for at, answer in enumerate(answers)
        if not _is_overruled(answer, answers[at + 1 :], board, tolerance)
    ]


def _is_overruled(answer: Answer, later: Sequence[Answer], board: Board, tolerance: float) -> bool:
    """Whether `later` answers contradict this one. Only those about clusters, and moves, can be."""
    if isinstance(answer, Split):
        joins = (other for other in later if isinstance(other, Merge | Name))
        return any(_contradicts(join, answer, tolerance) for join in joins)
    if isinstance(answer, Move):
        has_left = board.labels[answer.row] != board.majority_id(answer.rows[1])
        return bool(has_left and answer.row in _mentioned(later))
    if not isinstance(answer, Merge | Name):
        return False
    if any(_contradicts(answer, other, tolerance) for other in later if isinstance(other, Split)):
        return True
    home = board.majority_id(np.concatenate(answer.rows))
    if isinstance(answer, Name) and board.id_of_name(answer.name) != home:
        renames = (other for other in later if isinstance(other, Name | Merge))
        if any(
            np.isin(answer.rows[0], np.concatenate(other.rows)).mean() > 0.5 for other in renames
        ):
            return True
    # Otherwise it falls once more of its rows were taken out one by one than it may overlook.
    mentioned = _mentioned(later)
    taken_out = mentioned[board.labels[mentioned] != home]
    return any(np.isin(taken_out, rows).sum() > max_strays(rows, tolerance) for rows in answer.rows)


def _contradicts(join: Merge | Name, split: Split, tolerance: float) -> bool:
    """Whether a cluster that holds the joined rows must hold those that were split, too."""
    [mixed] = split.rows
    held = sum(
        max(0, int(np.isin(rows, mixed).sum()) - max_strays(rows, tolerance)) for rows in join.rows
    )
    return held >= len(mixed) - max_strays(mixed, tolerance)


def _mentioned(answers: Sequence[Answer]) -> Ints:
    """The rows that these answers speak of one by one."""
    rows = [answer.row for answer in answers if isinstance(answer, Label | Move)]
    rows += [row for a in answers if isinstance(a, Same | Different) for row in (a.i, a.j)]
    return np.unique(np.array(rows, dtype=np.int64))

"""Answers about clusters, restated about their typical rows, so that recutting cannot undo them.

`concepts/shape.py` recuts the *board*, the clustering on show, into boxes or convex regions. It
honours only `Evidence`: hard constraints on rows. With a tolerance, an answer about clusters puts
no hard constraint on any one row, so a merged cluster could be cut in two again. An *anchor* is a
made-up answer about typical rows that prevents this.
"""

from collections.abc import Sequence

import numpy as np

from truedraw._arrays import Ints
from truedraw.cluster.answers import Answer, Different, Label, Merge, Move, Name, Split, name_key
from truedraw.cluster.board import Board
from truedraw.cluster.evidence import Evidence
from truedraw.cluster.inference.model import LabelModel


def anchored(
    evidence: Evidence, board: Board, answers: Sequence[Answer], model: LabelModel
) -> Evidence:
    """`evidence`, plus anchors for the names, merges and splits that `board` still shows."""
    anchors: list[Answer] = []
    # A name given by `Label` is tied to its rows already. One given to a whole cluster is tied to
    # that cluster's most typical row.
    named_by_rows_only = evidence.named.keys() - {
        name_key(a.name) for a in answers if isinstance(a, Name)
    }
    for id, name in board.names.items():
        if name_key(name) not in named_by_rows_only:
            typical = model.geometry.typical_rows(board.members(id), model.initial_labels)[:1]
            anchors.append(Label(int(typical[0]), name, rows=(typical,)))
    for answer in answers:
        if isinstance(answer, Merge | Move):
            anchors += _still_joined(answer, board, model)
        elif isinstance(answer, Split):
            anchors += _still_parted(answer, board, model)
    return evidence.given(anchors)


def _still_joined(answer: Merge | Move, board: Board, model: LabelModel) -> list[Answer]:
    """A merge of the central majority of each side, if both sides are still in one cluster."""
    first_home, second_home = (board.majority_id(rows) for rows in answer.rows)
    if first_home != second_home:
        return []
    sides = [_central_half(rows[board.labels[rows] == first_home], model) for rows in answer.rows]
    # Evidence reads only the rows, so the positions 0 and 1 are placeholders.
    return [Merge(0, 1, rows=tuple(sides))]


def _still_parted(answer: Split, board: Board, model: LabelModel) -> list[Answer]:
    """A `Different` of the most typical rows of the split set's two largest clusters, if any."""
    [rows] = answer.rows
    ids, sizes = np.unique(board.labels[rows], return_counts=True)
    if len(ids) < 2:
        return []
    largest = ids[np.argsort(-sizes, kind="stable")[:2]]
    first, second = (_central_half(rows[board.labels[rows] == id], model)[:1] for id in largest)
    return [Different(int(first[0]), int(second[0]), rows=(first, second))]


def _central_half(rows: Ints, model: LabelModel) -> Ints:
    """Over half of the rows, the nearest to their mean first."""
    return model.geometry.typical_rows(rows, pieces=np.zeros_like(model.initial_labels))

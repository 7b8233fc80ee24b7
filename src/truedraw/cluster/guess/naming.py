"""The row most worth naming."""

import numpy as np

from truedraw.cluster.board import Board
from truedraw.cluster.guess.opinion import Opinion
from truedraw.model.core import Bools

_SHORTLIST = slice(0, 100, 4)  # every fourth, since the top of the list is mostly near neighbours


def row_to_name(opinion: Opinion, board: Board, closed: Bools) -> int:
    """An open row: a typical one of the largest cluster with no name, or else a doubtful one."""
    labels = board.labels
    unnamed = ~closed & ~np.isin(labels, list(board.names))
    if not unnamed.any():
        return doubtful_row(opinion, closed)
    ids, sizes = np.unique(labels[unnamed], return_counts=True)
    candidates = unnamed & (labels == ids[sizes.argmax()])
    return int(np.where(candidates, opinion.own, -1).argmax())


def doubtful_row(opinion: Opinion, closed: Bools) -> int:
    """The open row whose cluster, once known, would settle the most doubt about the others."""
    rows, own = opinion.sketch.rows, opinion.own
    is_open = ~closed[rows]
    if not is_open.any():
        return int(np.where(closed, np.inf, own).argmin())
    doubt = (1 - own[rows] + 1e-6) * is_open
    novelty = np.maximum(1 - opinion.graph.reach, 1e-3)
    worth = doubt * novelty**2 * opinion.graph.field.spread(doubt)
    best = np.argsort(-np.where(is_open, worth, -1), kind="stable")[: is_open.sum()][_SHORTLIST]
    fall = doubt[best] * (opinion.graph.influence(best) ** 2).sum(axis=1)
    return int(rows[best[fall.argmax()]])

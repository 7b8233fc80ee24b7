"""The row most worth naming."""

import numpy as np

from truedraw.cluster.board import Board
from truedraw.cluster.guess.graph import SHORTLIST
from truedraw.cluster.guess.opinion import Opinion
from truedraw.model.core import Bools

_LEAST_DOUBT = 1e-6  # so that rows can be ranked when all look certain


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
    rows = opinion.sketch.rows
    own = opinion.own
    is_open = ~closed[rows]
    if not is_open.any():
        return int(np.where(closed, np.inf, own).argmin())
    doubt = (1 - own[rows] + _LEAST_DOUBT) * is_open
    novelty = opinion.graph.novelty
    worth = doubt * novelty**2 * opinion.graph.field.spread(doubt)
    best = np.argsort(-np.where(is_open, worth, -1), kind="stable")[: is_open.sum()][SHORTLIST]
    fall = doubt[best] * (opinion.graph.influence(best) ** 2).sum(axis=1)
    return int(rows[best[fall.argmax()]])

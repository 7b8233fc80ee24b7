"""After an answer about a row, the other rows follow the posterior."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from truedraw.cluster.answers import Answer, Different, Label, Same, Unsure, name_key
from truedraw.cluster.board import Board
from truedraw.cluster.evidence import Evidence, accepted_rows, placed_rows
from truedraw.cluster.inference.model import LabelModel
from truedraw.cluster.inference.repair import constrained_labels
from truedraw.cluster.partition import nearest_rows
from truedraw.model.core import Ints

_INERTIA = 5.0  # the odds that draw a row out of a person's cluster, while no placed row shows it
# Once the typical rows of so many first clusters have names, and so few of those came only once,
# the next cluster is unlikely to be of a new kind (Good, 1953).
_SURVEYED, _NEW_KINDS = 6, 0.2
_MOST_PASSES = 3


def relabelled(
    model: LabelModel, board: Board, answers: Sequence[Answer], known: Evidence
) -> Board:
    """Every row with its likeliest label, among the labellings that honour the answers.

    The learners are taught from the board. If honouring the answers starts a cluster, or moves
    several of the rows that they speak of, that lesson was wrong, and it is given again.
    """
    spoken_of = np.union1d(placed_rows(answers), list(known.rivals)).astype(np.int64)
    for _ in range(_MOST_PASSES):
        before = board.labels
        board = _likeliest(model, board, answers, known)
        moved = spoken_of[before[spoken_of] != board.labels[spoken_of]]
        if len(np.unique(known.group[moved])) < 2 and np.isin(board.labels[moved], before).all():
            break
    return board


def _likeliest(
    model: LabelModel, board: Board, answers: Sequence[Answer], known: Evidence
) -> Board:
    about_clusters = [a for a in answers if not isinstance(a, Label | Same | Different | Unsure)]
    persons = _clusters_named_by(about_clusters, board)
    if model.settings.init is not None:
        persons = np.unique(board.labels)
    board = _without_surplus_clusters(model, board, answers, persons)
    posterior = model.given(board, answers, known)
    each = np.arange(len(board.labels))
    own = np.searchsorted(posterior.ids, board.labels)
    scores = posterior.joint.chances.copy()
    is_kept = posterior.examples.presumed & np.isin(posterior.ids, persons)
    scores[each, own] *= np.where(is_kept[own], _INERTIA, 1)
    accepted = accepted_rows(answers)
    scores[accepted, own[accepted]] += 1  # more than any chance: only an answer moves these
    # Where two must part, a named row outweighs any placed ones, and a placed one any leaders.
    named = np.array(list(known.named.values()), dtype=np.int64)
    for rank, rows in enumerate([posterior.examples.leaders, placed_rows(answers), named]):
        scores[rows, own[rows]] += (_INERTIA + 1) * float(len(each)) ** rank
    labels = constrained_labels(scores, known.together, known.apart)
    ids = np.r_[posterior.ids, board.new_id() + np.arange(labels.max())]
    return board.moved(each, ids[labels])


def _without_surplus_clusters(
    model: LabelModel, board: Board, answers: Sequence[Answer], persons: Ints
) -> Board:
    """Once typical rows bring no new names, a cluster that nobody spoke of is given up."""
    labels = [answer for answer in answers if isinstance(answer, Label)]
    compared = _clusters_named_by([a for a in answers if isinstance(a, Same | Different)], board)
    rows = np.flatnonzero(~np.isin(board.labels, [*board.names, *persons, *compared]))
    if len(labels) < _SURVEYED or not len(rows):
        return board
    names = {model.first[a.row]: name_key(a.name) for a in labels if model.is_typical[a.row]}
    counts = list(Counter(names.values()).values())
    if len(names) < _SURVEYED or len(counts) == 1 or counts.count(1) > _NEW_KINDS * len(names):
        return board
    named = np.array([answer.row for answer in labels])
    nearest = nearest_rows(model.geometry.points[rows], model.geometry.points[named])
    return board.moved(rows, board.labels[named[nearest]])


def _clusters_named_by(answers: Sequence[Answer], board: Board) -> Ints:
    rows = [part for answer in answers for part in answer.rows]
    return np.unique(board.labels[np.concatenate([np.arange(0), *rows])])

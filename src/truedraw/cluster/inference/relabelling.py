"""After an answer about a row, giving the other rows their likeliest labels under the posterior.

`board` is the clustering on show. A row is *placed* if an answer about that row put it in its
cluster, and a cluster's *leader* is its best training example.
"""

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
_MIN_SURVEYED, _MAX_SINGLETON_SHARE = 6, 0.2
_MAX_PASSES = 3


def relabelled(
    model: LabelModel, board: Board, answers: Sequence[Answer], evidence: Evidence
) -> Board:
    """Every row with its likeliest label, among the labellings that honour the answers.

    The learners are trained on the board's labels. If honouring the answers starts a cluster, or
    moves several of the rows that they mention, those labels were wrong, and the pass is repeated.
    """
    spoken_of = np.union1d(placed_rows(answers), list(evidence.rivals)).astype(np.int64)
    for _ in range(_MAX_PASSES):
        before = board.labels
        board = _likeliest(model, board, answers, evidence)
        moved = spoken_of[before[spoken_of] != board.labels[spoken_of]]
        if len(np.unique(evidence.group[moved])) < 2 and np.isin(board.labels[moved], before).all():
            break
    return board


def _likeliest(
    model: LabelModel, board: Board, answers: Sequence[Answer], evidence: Evidence
) -> Board:
    """One pass: score the labels by the posterior, and pick the best that fit the answers."""
    about_clusters = [a for a in answers if not isinstance(a, Label | Same | Different | Unsure)]
    user_clusters = _clusters_mentioned(about_clusters, board)
    if model.settings.init is not None:
        user_clusters = np.unique(board.labels)
    board = _without_surplus_clusters(model, board, answers, user_clusters)
    posterior = model.posterior(board, answers, evidence)
    all_rows = np.arange(len(board.labels))
    current = np.searchsorted(posterior.ids, board.labels)
    scores = posterior.joint.chances.copy()
    # A cluster is `presumed` if its leader is not placed, but only typical.
    is_kept = posterior.examples.presumed & np.isin(posterior.ids, user_clusters)
    scores[all_rows, current] *= np.where(is_kept[current], _INERTIA, 1)
    accepted = accepted_rows(answers)
    scores[accepted, current[accepted]] += 1  # more than any chance: only an answer moves these
    # Where two must part, a named row outweighs any placed ones, and a placed one any leaders.
    named = np.array(list(evidence.named.values()), dtype=np.int64)
    for rank, rows in enumerate([posterior.examples.leaders, placed_rows(answers), named]):
        scores[rows, current[rows]] += (_INERTIA + 1) * float(len(all_rows)) ** rank
    labels = constrained_labels(scores, evidence.together, evidence.apart)
    # A label past the posterior's columns is a new cluster.
    ids = np.r_[posterior.ids, board.new_id() + np.arange(labels.max())]
    return board.moved(all_rows, ids[labels])


def _without_surplus_clusters(
    model: LabelModel, board: Board, answers: Sequence[Answer], user_clusters: Ints
) -> Board:
    """The board without the clusters that no answer mentions, once new names have become rare.

    Each of their rows joins the nearest labelled row. `user_clusters` are always kept.
    """
    labels = [answer for answer in answers if isinstance(answer, Label)]
    compared = _clusters_mentioned([a for a in answers if isinstance(a, Same | Different)], board)
    rows = np.flatnonzero(~np.isin(board.labels, [*board.names, *user_clusters, *compared]))
    if len(labels) < _MIN_SURVEYED or not len(rows):
        return board
    names = {
        model.initial_labels[a.row]: name_key(a.name) for a in labels if model.is_typical[a.row]
    }
    counts = list(Counter(names.values()).values())
    if (
        len(names) < _MIN_SURVEYED
        or len(counts) == 1
        or counts.count(1) > _MAX_SINGLETON_SHARE * len(names)
    ):
        return board
    named = np.array([answer.row for answer in labels])
    nearest = nearest_rows(model.geometry.points[rows], model.geometry.points[named])
    return board.moved(rows, board.labels[named[nearest]])


def _clusters_mentioned(answers: Sequence[Answer], board: Board) -> Ints:
    """The ids of the clusters that hold some row of these answers."""
    rows = [part for answer in answers for part in answer.rows]
    return np.unique(board.labels[np.concatenate([np.arange(0), *rows])])

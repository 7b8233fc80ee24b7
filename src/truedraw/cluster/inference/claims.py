"""The answers in terms of the clusters on show: examples for learners, claims for `joint.py`.

`board` has those clusters. A row is *placed* if an answer about that row put it in its cluster, and
a cluster's *leader* is its best example.

The examples are the placed rows, a few random rows of each set that was merged or named, and the
most typical row of any cluster that those do not show. Their number is capped, evenly over the
clusters. Only the latest answers become claims, but the earlier ones still give examples.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from truedraw.cluster.answers import (
    Answer,
    Different,
    Label,
    Merge,
    Move,
    Name,
    Same,
    Split,
    Unsure,
    numbers,
)
from truedraw.cluster.board import Board
from truedraw.cluster.evidence import placed_rows
from truedraw.cluster.inference.geometry import Geometry
from truedraw.cluster.partition import clusters_of, thinned
from truedraw.model.core import Bools, Floats, Ints

_REPRESENTATIVES = 4  # rows that stand for a set
_MIN_PLACED_ROWS = 3  # a cluster with fewer takes its leader from among its typical rows
_MAX_EXAMPLES = 400
# How many of the latest answers become claims. These bounds keep the program quick to compile.
_MAX_ROW_ANSWERS = 300
_MAX_CLUSTER_ANSWERS = 6


@dataclass(frozen=True)
class Claim:
    """The answer at `position` says that most of these rows have the label, or that they do not."""

    position: int
    rows: tuple[int, ...]
    label: int
    holds: bool


@dataclass(frozen=True, eq=False)
class Examples:
    """The learners' training rows, with their `labels`, counted from 0 in the order of ids.

    `is_placed` marks the rows that the person put in their cluster. `leaders` has the best example
    of each cluster, and `presumed` marks the clusters whose leader is not placed but only typical.
    """

    rows: Ints
    labels: Ints
    is_placed: Bools
    presumed: Bools
    leaders: Ints

    @property
    def indicators(self) -> Floats:
        """The labels, one-hot."""
        return np.eye(len(self.leaders))[self.labels]

    @property
    def has_company(self) -> Bools:
        """Whether each example shares its label. A lone one cannot be predicted from others."""
        return np.bincount(self.labels)[self.labels] > 1

    @property
    def new_kinds(self) -> float:
        """The Good–Turing chance that the next row is of a new cluster; 1 if none is placed."""
        placed = np.bincount(self.labels[self.is_placed])
        return float((np.sum(placed == 1) + 1) / (placed.sum() + 1))


def examples_of(
    geometry: Geometry, initial_labels: Ints, board: Board, answers: Sequence[Answer], group: Ints
) -> Examples:
    """The training set that the board and the answers give.

    `initial_labels` is the clustering before any answer. Rows with one `group` label are known to
    share a cluster.
    """
    labels = np.unique(board.labels, return_inverse=True)[1]
    size = np.bincount(group)[group]
    is_placed = size > 1
    is_placed[placed_rows(answers)] = True
    # A row that has been compared stays its cluster's leader, unless it only drew "can't tell".
    clarity = np.zeros(len(labels))
    for kind, value in ((Unsure, -1), (Different, 1)):
        clarity[[row for a in answers if isinstance(a, kind) for row in numbers(a)]] = value
    leaders, presumed = [], []
    for rows in clusters_of(labels):
        if is_placed[rows].sum() < _MIN_PLACED_ROWS:
            rows = geometry.typical_rows(rows, initial_labels)
        # The leader is in the largest group, then placed, then clearest: lexsort's last key leads.
        leaders.append(rows[np.lexsort((-clarity[rows], ~is_placed[rows], -size[rows]))[0]])
        presumed.append(not is_placed[leaders[-1]])
    is_taught = is_placed.copy()
    is_taught[leaders] = True
    for answer in answers:
        if isinstance(answer, Merge | Name | Move):
            for part in answer.rows:
                seen = geometry.random_subset(part, _REPRESENTATIVES)
                is_taught[seen[board.labels[seen] == board.majority_id(part)]] = True
    rows = np.union1d(thinned(np.where(is_taught, labels, -1), _MAX_EXAMPLES), leaders)
    return Examples(
        rows=rows,
        labels=labels[rows],
        is_placed=is_placed[rows],
        presumed=np.array(presumed),
        leaders=np.array(leaders),
    )


def claims_of(geometry: Geometry, board: Board, answers: Sequence[Answer]) -> tuple[Claim, ...]:
    """The latest answers, each as claims about one label.

    A pair becomes a claim that its first row has, or lacks, the label of its second.
    """
    ids, labels = np.unique(board.labels, return_inverse=True)
    about_rows, about_clusters = [], []
    for position, answer in enumerate(answers):
        if isinstance(answer, Label | Move):
            about_rows.append(
                Claim(position, rows=(int(answer.row),), label=int(labels[answer.row]), holds=True)
            )
        elif isinstance(answer, Same | Different):
            holds = isinstance(answer, Same)
            about_rows.append(
                Claim(position, rows=(int(answer.i),), label=int(labels[answer.j]), holds=holds)
            )
        elif isinstance(answer, Merge | Name | Split):
            about_clusters.append((position, answer))
    claims = about_rows[-_MAX_ROW_ANSWERS:]
    for position, answer in about_clusters[-_MAX_CLUSTER_ANSWERS:]:
        label = int(np.searchsorted(ids, board.majority_id(np.concatenate(answer.rows))))
        for part in answer.rows:
            seen = tuple(geometry.random_subset(part, _REPRESENTATIVES).tolist())
            claims.append(
                Claim(position, rows=seen, label=label, holds=not isinstance(answer, Split))
            )
    return tuple(claims)

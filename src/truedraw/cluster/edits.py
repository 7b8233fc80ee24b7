"""What each answer does to the clusters that the user sees.

A *board* is a clustering as it is shown: a cluster id for each row, and names for some ids.
A row is *placed* if an answer put it in a cluster by itself, and rows are *tied* if they are known
to share a cluster.

An answer about clusters changes only those that it names. An answer about a row puts that row in
its place, and `inference/relabelling.py` must then update the other rows. Three things hold
afterwards: rows known to be together share a cluster, rows known to differ do not, and a labelled
row is in the cluster of its name.

- A merge, or an equal name, gives the union, less the rows that answers about rows keep out.
- A split cuts as `splits.py` says, and the larger part keeps the id.
- A move takes the row, and those known to be with it.
- After `Label` or `Same`, a typical row takes along a cluster of which nothing else is known.
- After `Different`, the less settled row goes to its next likeliest cluster. A row known to
  differ from three clusters starts its own; with `max_clusters`, it must differ from all.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from truedraw.cluster.answers import (
    Accept,
    Answer,
    ClusterName,
    Different,
    Label,
    Merge,
    Move,
    Name,
    Same,
    Split,
    name_key,
)
from truedraw.cluster.board import Board
from truedraw.cluster.evidence import Evidence, accepted_rows, placed_rows
from truedraw.cluster.inference.model import LabelModel
from truedraw.cluster.partition import carry_ids
from truedraw.cluster.splits import rows_to_split_off
from truedraw.model.core import Ints

_REFUSALS_FOR_NEW_CLUSTER = 3  # clusters that a row must be known to differ from


@dataclass(eq=False)
class Editor:
    """Applies answers to a board, one at a time.

    `board` follows from `answers`, and `evidence` has the hard constraints among them.
    `obstacles` collects the earlier answers that kept a new one from taking effect.
    """

    model: LabelModel
    board: Board
    answers: list[Answer]
    evidence: Evidence
    obstacles: list[Answer] = field(default_factory=list)

    @property
    def tolerance(self) -> float:
        return self.model.settings.tolerance

    def apply(self, answer: Answer) -> None:
        match answer:
            case Label() | Same():
                self._place(answer)
            case Different():
                self._separate(answer)
            case Split():
                self._split(self._cluster_of(answer.rows[0]))
            case Merge():
                self._merge(*answer.rows)
            case Name():
                self._name(self._cluster_of(answer.rows[0]), answer.name)
            case Move():
                self._move(answer.row, self.board.majority_id(answer.rows[1]))
            case Accept():
                self._accept(answer.rows)
        self.answers.append(answer)

    # Answers about clusters

    def _split(self, id: int) -> None:
        """Move part of the cluster to a new one, or note the answers that keep it whole."""
        if len(gone := rows_to_split_off(self.model, self.board, id, self.evidence, self.answers)):
            self.board = self.board.moved(gone, self.board.new_id())
        else:
            self._note_obstacles(self.board.members(id))

    def _merge(self, first: Ints, second: Ints) -> None:
        """Join the clusters of these two sets of rows. If both have names, one name is lost."""
        a, b = self._cluster_of(first), self._cluster_of(second)
        if a == b:
            return
        sizes = {id: len(self.board.members(id)) for id in (a, b)}
        # The side that would have to leave the larger share of its rows behind keeps its name.
        held = {a: self._held_back(a, b), b: self._held_back(b, a)}
        absorbed, absorbing = sorted((a, b), key=lambda id: (len(held[id]) / sizes[id], sizes[id]))
        if absorbing in self.board.names and absorbed in self.board.names:
            lost = name_key(self.board.names[absorbed])
            self.obstacles += [
                earlier
                for earlier in self.answers
                if isinstance(earlier, Name) and name_key(earlier.name) == lost
            ]
        self._join(absorbed, absorbing)

    def _name(self, id: int, name: ClusterName) -> None:
        """Name the cluster, or join it to the one that has the name already.

        Rows that were labelled with its former name keep that name, in a cluster of their own.
        """
        namesake = self.board.id_of_name(name)
        if namesake == id:
            return
        rows = self.board.members(id)
        labelled = self._labelled_rows(id)
        if len(labelled) > self.tolerance * len(rows):
            self._note_obstacles(labelled)
        if len(labelled) == len(rows):
            return
        former = self.board.names.get(id)
        self.board = self.board.unnamed(id)
        if former is not None and len(labelled):
            new = self.board.new_id()
            self.board = self.board.moved(labelled, new).named(new, former)
        if namesake is None:
            self.board = self.board.named(id, name)
        else:
            self._join(id, namesake)

    def _join(self, absorbed: int, absorbing: int) -> None:
        """`_unite` two clusters, and note the obstacles if too many rows must stay behind."""
        held = self._held_back(absorbed, absorbing)
        if len(held) > self.tolerance * len(self.board.members(absorbed)):
            self._note_obstacles(held)
        self._unite(absorbed, absorbing, held)

    def _unite(self, absorbed: int, absorbing: int, held: Ints) -> None:
        """Move all but the `held` rows of one cluster into another.

        The union takes the id of the one that has a name, or else of the larger. The held rows keep
        their cluster's name only if one of them was labelled with it.
        """
        board = self.board
        rows = np.setdiff1d(board.members(absorbed), held)
        if not len(rows):
            return
        keeps_name = np.isin(self._labelled_rows(absorbed), held).any()
        name = None if keeps_name else board.names.get(absorbed)
        # A name gives the stronger claim to keep an id, and size breaks ties.
        claim = {id: (id in board.names, len(board.members(id))) for id in (absorbed, absorbing)}
        if name is not None:
            board = board.unnamed(absorbed)
            board = board if absorbing in board.names else board.named(absorbing, name)
        board = board.moved(rows, absorbing)
        if claim[absorbed] > claim[absorbing] and not len(held):
            name = board.names.get(absorbing)
            board = board.moved(board.members(absorbing), absorbed)
            board = board if name is None else board.named(absorbed, name)
        self.board = board

    def _held_back(self, absorbed: int, absorbing: int) -> Ints:
        """The rows of one cluster that answers about rows keep out of another."""
        evidence = self.evidence
        labels = self.board.labels
        barred = {
            group
            for group, rivals in evidence.rivals.items()
            if labels[group] == absorbed and (labels[list(rivals)] == absorbing).any()
        }
        held = np.flatnonzero(np.isin(evidence.group, list(barred)))
        if absorbing in self.board.names:
            return np.union1d(held, self._labelled_rows(absorbed))
        return held

    def _accept(self, clusters: Sequence[Ints]) -> None:
        """Make the board show these clusters, which lack any rows added to the table since."""
        rows = np.concatenate(clusters)
        labels = np.repeat(np.arange(len(clusters)), list(map(len, clusters)))
        rows, labels = np.sort(rows), labels[np.argsort(rows)]
        before = self.board.labels[rows]
        after = carry_ids(labels, before, self.board.new_id())
        moves = (after != before) & ~np.isin(rows, self._pinned_rows())
        self.board = self.board.moved(rows[moves], after[moves])

    def _cluster_of(self, rows: Ints) -> int:
        """The id of the cluster that an answer about these rows refers to. May change the board.

        The rows are one cluster already, unless the answer was made for another question. Then they
        are gathered into one, but an earlier merge of them stands.
        """
        home = self.board.majority_id(rows)
        members = self.board.members(home)
        if np.array_equal(members, rows):
            return home
        is_meant = np.isin(np.arange(len(self.board.labels)), rows)
        for earlier in reversed(self.answers):
            if isinstance(earlier, Merge) and any(is_meant[s].mean() > 0.5 for s in earlier.rows):
                is_meant[np.concatenate(earlier.rows)] = True
        is_named = home in self.board.names and any(
            isinstance(earlier, Name) and is_meant[earlier.rows[0]].mean() > 0.5
            for earlier in self.answers
        )
        free = np.setdiff1d(rows, self._pinned_rows())
        if len(free) and is_meant[members].mean() < 1 - self.tolerance and not is_named:
            home = self.board.new_id()
        self.board = self.board.moved(free, home)
        return home

    # Answers about rows

    def _move(self, row: int, id: int) -> None:
        """Put the row and those tied to it in this cluster, or note the answers that forbid it."""
        if self.board.labels[row] == id:
            return
        is_labelled = row in self._labelled_rows(int(self.board.labels[row]))
        if is_labelled or (self.board.labels[self.evidence.rival_rows(row)] == id).any():
            self._note_obstacles(np.array([row]) if is_labelled else self.evidence.tied_to(row))
        else:
            self.board = self.board.moved(self.evidence.tied_to(row), id)

    def _place(self, answer: Label | Same) -> None:
        """Put the row in the cluster of its name, or a pair's less settled row with the other.

        A typical row takes its whole cluster along, if nothing else is known of that.
        """
        if isinstance(answer, Label):
            row = answer.row
            target = self.board.id_of_name(answer.name)
        else:
            staying, row = sorted((answer.j, answer.i), key=self._settledness, reverse=True)
            target = int(self.board.labels[staying])
        home = int(self.board.labels[row])
        if target is None and home not in self.board.names and row in accepted_rows(self.answers):
            target = home
        if target != home and self._speaks_for_cluster(row, may_be_inner=isinstance(answer, Label)):
            if target is None:
                target = home
            else:
                member = self.board.members(target)[0]
                self._unite(home, target, self._held_back(home, target))
                target = int(self.board.labels[member])
        if target is None:
            target = self.board.new_id()
        self.evidence = self.evidence.given([answer])
        self.board = self.board.moved(self.evidence.tied_to(row), target)
        if isinstance(answer, Label) and target not in self.board.names:
            self.board = self.board.named(target, answer.name)

    def _separate(self, answer: Different) -> None:
        """Record that two rows differ. The less settled starts a cluster if enough refuse it."""
        self.evidence = self.evidence.given([answer])
        labels = self.board.labels
        if labels[answer.i] == labels[answer.j]:
            row = min(answer.i, answer.j, key=self._settledness)
            clusters = len(np.unique(labels))
            needed = clusters if self.model.settings.k else min(_REFUSALS_FOR_NEW_CLUSTER, clusters)
            if len(np.unique(labels[self.evidence.rival_rows(row)])) >= needed:
                self.board = self.board.moved(self.evidence.tied_to(row), self.board.new_id())

    def _settledness(self, row: int) -> tuple[bool, bool, int, bool]:
        """A sort key for how settled the row's place is, with the weightiest reason first."""
        id = int(self.board.labels[row])
        tied = self.evidence.tied_to(row)
        is_moved = any(isinstance(answer, Move) and answer.row in tied for answer in self.answers)
        return row in self._labelled_rows(id), is_moved, len(tied), id in self.board.names

    def _speaks_for_cluster(self, row: int, may_be_inner: bool) -> bool:
        """Whether an answer about this row may be taken to hold for its whole cluster.

        The cluster must have no name, and no placed rows but those tied to this one. The row, or
        one tied to it, must be typical of the cluster. With `may_be_inner`, it is also enough that
        all the row's neighbours lie in the cluster.
        """
        geometry = self.model.geometry
        id = int(self.board.labels[row])
        if id in self.board.names:
            return False
        rows = self.board.members(id)
        placed = np.intersect1d(placed_rows(self.answers), rows)
        tied = self.evidence.tied_to(row)
        if not np.isin(placed, tied).all():
            return False
        # The neighbour graph is over a sample of the rows, the landmarks.
        landmark = geometry.nearest_landmark[row]
        neighbours = geometry.landmarks[geometry.graph[[landmark]].indices]
        is_inner = may_be_inner and (self.board.labels[neighbours] == id).all()
        return bool(
            is_inner or np.isin(tied, geometry.typical_rows(rows, self.model.initial_labels)).any()
        )

    # What the answers so far have settled

    def _labelled_rows(self, id: int) -> Ints:
        """The rows that carry the cluster's name by answers about rows."""
        name = self.board.names.get(id)
        row = None if name is None else self.evidence.named.get(name_key(name))
        return np.arange(0) if row is None else self.evidence.tied_to(row)

    def _pinned_rows(self) -> Ints:
        """The rows that move only when an answer says so."""
        return np.union1d(placed_rows(self.answers), list(self.evidence.rivals)).astype(np.int64)

    def _note_obstacles(self, rows: Ints) -> None:
        """Add to `obstacles` the answers about single rows that mention any of these rows."""
        self.obstacles += [
            earlier
            for earlier in self.answers
            if isinstance(earlier, Label | Same | Different)
            and np.isin(np.concatenate(earlier.rows), rows).any()
        ]

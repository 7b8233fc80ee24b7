"""What each answer does to the clusters on show. It changes only those that it names.

Three things hold before and after: rows known to be together share a cluster, rows known to differ
do not, and a labelled row is in the cluster of its name.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from truedraw.cluster.answers import (
    Accept,
    Answer,
    Different,
    Label,
    Merge,
    Move,
    Name,
    Same,
    Split,
    Title,
    name_key,
)
from truedraw.cluster.board import Board
from truedraw.cluster.evidence import Evidence, placed_rows
from truedraw.cluster.guess.guesser import Guesser
from truedraw.cluster.guess.opinion import Opinion
from truedraw.cluster.partition import carry_ids
from truedraw.cluster.tolerant.splits import leaving
from truedraw.model.core import Ints

_TYPICAL = 0.9  # a row this sure of its cluster may speak for all of it
_FEW = 8  # a cluster of this many rows joins another on the word of one
_PLAUSIBLE = 0.02  # a row is not put in a cluster that it has less chance of


@dataclass(eq=False)
class Editor:
    """`board` follows from `answers`, and `known` is what those about single rows say.

    `obstacles` collects the earlier answers that kept one of the new from taking effect.
    """

    guesser: Guesser
    tolerance: float
    board: Board
    answers: list[Answer]
    known: Evidence
    obstacles: list[Answer] = field(default_factory=list)

    def apply(self, answer: Answer) -> None:
        match answer:
            case Split():
                self._split(self._cluster_of(answer.rows[0]))
            case Merge():
                self._merge(*answer.rows)
            case Name():
                self._name(self._cluster_of(answer.rows[0]), answer.name)
            case Move():
                self._move(answer.row, self.board.home(answer.rows[1]))
            case Label():
                self._label(answer)
            case Same():
                self._same(answer)
            case Different():
                self._different(answer)
            case Accept():
                self._accept(answer.rows)
        self.answers.append(answer)

    # Answers about clusters

    def _split(self, id: int) -> None:
        rows = self.board.members(id)
        gone = leaving(self.guesser.sketch, rows, self.known, self.answers, self._opinion)
        if len(gone):
            self.board = self.board.moved(gone, self.board.new_id())
        else:
            self._note_obstacles(rows)

    def _merge(self, first: Ints, second: Ints) -> None:
        a, b = self._cluster_of(first), self._cluster_of(second)
        if a == b:
            return
        sizes = {id: len(self.board.members(id)) for id in (a, b)}
        # The side that would have to leave the larger share of its rows behind keeps its name.
        held = {a: self._held_back(a, b), b: self._held_back(b, a)}
        loser, winner = sorted((a, b), key=lambda id: (len(held[id]) / sizes[id], sizes[id]))
        if winner in self.board.names and loser in self.board.names:
            lost = name_key(self.board.names[loser])
            self.obstacles += [
                earlier
                for earlier in self.answers
                if isinstance(earlier, Name) and name_key(earlier.name) == lost
            ]
        self._join(loser, winner)

    def _name(self, id: int, name: Title) -> None:
        namesake = self.board.called(name)
        if namesake == id:
            return
        rows = self.board.members(id)
        labelled = self._labelled(id)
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

    def _join(self, loser: int, winner: int) -> None:
        """Unite two clusters, under the id of the one that has a name, or else of the larger."""
        board = self.board
        rows = board.members(loser)
        held = self._held_back(loser, winner)
        if len(held) > self.tolerance * len(rows):
            self._note_obstacles(held)
        if len(held) == len(rows):
            return
        if winner not in board.names and loser in board.names:
            stays_named = np.isin(self._labelled(loser), held).any()
            if not stays_named:
                board = board.unnamed(loser).named(winner, board.names[loser])
        rank = {id: (id in self.board.names, len(board.members(id))) for id in (loser, winner)}
        board = board.moved(np.setdiff1d(rows, held), winner)
        self.board = board.renumbered(winner, loser) if rank[loser] > rank[winner] else board

    def _held_back(self, loser: int, winner: int) -> Ints:
        """The rows of one cluster that answers about rows keep out of another."""
        known = self.known
        labels = self.board.labels
        barred = {
            group
            for group, rivals in known.rivals.items()
            if labels[group] == loser and (labels[list(rivals)] == winner).any()
        }
        held = np.flatnonzero(np.isin(known.group, list(barred)))
        return np.union1d(held, self._labelled(loser)) if winner in self.board.names else held

    def _accept(self, clusters: Sequence[Ints]) -> None:
        """The clusters lack any rows that were added to the table since."""
        rows = np.concatenate(clusters)
        labels = np.repeat(np.arange(len(clusters)), list(map(len, clusters)))
        rows, labels = np.sort(rows), labels[np.argsort(rows)]
        before = self.board.labels[rows]
        after = carry_ids(labels, before)
        moves = (after != before) & ~np.isin(rows, self._fixed())
        self.board = self.board.moved(rows[moves], after[moves])

    def _cluster_of(self, rows: Ints) -> int:
        """The cluster that an answer about these rows is about.

        They are one already, unless the answer was made for another question. Then they become
        one, but an earlier merge of them stands.
        """
        home = self.board.home(rows)
        members = self.board.members(home)
        if np.array_equal(members, rows):
            return home
        meant = np.isin(np.arange(len(self.board.labels)), rows)
        for earlier in reversed(self.answers):
            if isinstance(earlier, Merge) and any(meant[s].mean() > 0.5 for s in earlier.rows):
                meant[np.concatenate(earlier.rows)] = True
        is_named = home in self.board.names and any(
            isinstance(earlier, Name) and meant[earlier.rows[0]].mean() > 0.5
            for earlier in self.answers
        )
        free = np.setdiff1d(rows, self._fixed())
        if len(free) and meant[members].mean() < 1 - self.tolerance and not is_named:
            home = self.board.new_id()
        self.board = self.board.moved(free, home)
        return home

    # Answers about rows

    def _move(self, row: int, id: int) -> None:
        if self.board.labels[row] == id:
            return
        is_labelled = row in self._labelled(int(self.board.labels[row]))
        if is_labelled or (self.board.labels[self.known.rival_rows(row)] == id).any():
            self._note_obstacles(np.array([row]) if is_labelled else self.known.tied_to(row))
        else:
            self.board = self.board.moved(self.known.tied_to(row), id)

    def _label(self, answer: Label) -> None:
        row = answer.row
        home = int(self.board.labels[answer.row])
        target = self.board.called(answer.name)
        is_typical = target != home and self._speaks_for_cluster(row)
        if is_typical and (target is None or self._is_seconded(home, target)):
            self._name(home, answer.name)
            target = self.board.called(answer.name)
        self.known = self.known.given([answer])
        if target is None:
            target = self.board.new_id()
        home = int(self.board.labels[row])
        self._place(row, target)
        if target not in self.board.names:
            self.board = self.board.named(target, answer.name)
        if not is_typical:  # a typical row is no news about where the borders lie
            self._spread(answer, home, target)

    def _same(self, answer: Same) -> None:
        labels = self.board.labels
        if labels[answer.i] == labels[answer.j]:
            self.known = self.known.given([answer])
            self._spread(answer, int(labels[answer.i]), int(labels[answer.i]))
            return
        staying, moving = sorted((answer.j, answer.i), key=self._firmness, reverse=True)
        home, target = int(labels[moving]), int(labels[staying])
        if self._speaks_for_cluster(moving) and not len(self._held_back(home, target)):
            self._join(home, target)
            self.known = self.known.given([answer])
        else:
            self.known = self.known.given([answer])
            self._place(moving, target)
            self._spread(answer, home, target)

    def _different(self, answer: Different) -> None:
        self.known = self.known.given([answer])
        if self.board.labels[answer.i] == self.board.labels[answer.j]:
            # The first row leaves, unless the answers tie it more firmly than the second.
            self._evict(min(answer.i, answer.j, key=lambda row: self._firmness(row)[:2]))

    def _firmness(self, row: int) -> tuple[bool, int, float]:
        """How much speaks for leaving the row where it is."""
        id = int(self.board.labels[row])
        chance = self._opinion().of(np.array([row]), [id]).item()
        return row in self._labelled(id), len(self.known.tied_to(row)), chance

    def _speaks_for_cluster(self, row: int) -> bool:
        """Whether what is said of this row goes for its whole cluster, which has no name yet."""
        id = int(self.board.labels[row])
        if id in self.board.names:
            return False
        if len(rows := self.board.members(id)) == 1:
            return True
        chances = self._opinion().of(rows, [id]).ravel()
        return bool(chances[rows == row].item() >= min(_TYPICAL, float(np.median(chances))))

    def _is_seconded(self, id: int, namesake: int) -> bool:
        """Whether a cluster may join its namesake on the word of one more row.

        If that row is a stray, two true clusters are lost. So a row labelled earlier has to
        look like one of this cluster too, unless there is little to lose.
        """
        if len(self.board.members(id)) <= _FEW:
            return True
        return bool((self._opinion().of(self._labelled(namesake), [id]) > 0.5).any())

    def _place(self, row: int, id: int) -> None:
        """Put the row and those tied to it in the cluster, and turn their rivals out of it."""
        self.board = self.board.moved(self.known.tied_to(row), id)
        for rival in self.known.rival_rows(row).tolist():
            if self.board.labels[rival] == id:
                self._evict(rival)

    def _evict(self, row: int) -> None:
        """Move the row and those tied to it to their likeliest other cluster, or to a new one."""
        rows = self.known.tied_to(row)
        opinion = self._opinion()
        barred = self.board.labels[np.append(self.known.rival_rows(row), row)]
        chances = opinion.of(rows, opinion.ids).mean(axis=0) * ~np.isin(opinion.ids, barred)
        is_plausible = chances.max() >= _PLAUSIBLE
        id = int(opinion.ids[chances.argmax()]) if is_plausible else self.board.new_id()
        self.board = self.board.moved(rows, id)

    def _spread(self, answer: Label | Same, home: int, target: int) -> None:
        """Let rows like the one just placed follow it, from its old cluster or to its new one."""
        if len(self.board.labels) == 1:
            return
        labels = self.board.labels
        opinion = self.guesser.opinion(labels, placed_rows([*self.answers, answer]))
        best = opinion.ids[opinion.sketch.lift(opinion.chances).argmax(axis=1)]
        named = [home, target]
        moves = (best != labels) & (np.isin(labels, named) | np.isin(best, named))
        moves[self._fixed()] = False
        moves[np.concatenate(answer.rows)] = False
        self.board = self.board.moved(np.flatnonzero(moves), best[moves])

    # What the answers so far have settled

    def _opinion(self) -> Opinion:
        return self.guesser.opinion(self.board.labels, placed_rows(self.answers))

    def _labelled(self, id: int) -> Ints:
        """The rows that carry the cluster's name by answers about rows."""
        name = self.board.names.get(id)
        row = None if name is None else self.known.named.get(name_key(name))
        return np.arange(0) if row is None else self.known.tied_to(row)

    def _fixed(self) -> Ints:
        """The rows that move only when an answer says so."""
        return np.union1d(placed_rows(self.answers), list(self.known.rivals)).astype(np.int64)

    def _note_obstacles(self, rows: Ints) -> None:
        """Without the answers that mention these rows, they would be free."""
        self.obstacles += [
            earlier
            for earlier in self.answers
            if isinstance(earlier, Label | Same | Different)
            and np.isin(np.concatenate(earlier.rows), rows).any()
        ]

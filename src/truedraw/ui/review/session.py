"""A run, addressed as a person sees it: clusters by their ids, and rows by their numbers."""

from collections.abc import Sequence

import numpy as np

from truedraw._errors import ModelError
from truedraw._text import counted, listed
from truedraw.cluster import (
    Accept,
    ConflictError,
    Different,
    InteractiveClustering,
    Merge,
    Question,
    Same,
    Split,
    Unsure,
)
from truedraw.data.items import Items
from truedraw.ui.review.summary import Summary, summarise
from truedraw.ui.review.traits import Traits

Answer = Split | Merge | Accept | Same | Different | Unsure


class Contradiction(ModelError):
    """`Session.insist` records the answer all the same."""


class Session:
    """Each answering method returns a sentence that says what was recorded."""

    def __init__(self, run: InteractiveClustering, items: Items, typical: int = 3) -> None:
        self.run, self.items, self.traits = run, items, Traits(items)
        self._typical = typical
        self._shown: tuple[Question, list[Summary]] | None = None
        self._refused: Sequence[Answer] = ()
        self._steps: dict[int, int] = {}  # for a command that left n answers, how many it gave

    def check(self) -> None:
        if (count := len(self.run.labels_)) != len(self.items):
            raise ModelError(f"the run has {count:,} rows, but the data has {len(self.items):,}")

    def clusters(self) -> list[Summary]:
        """The current question."""
        question = self.run.ask()
        if self._shown is None or self._shown[0] is not question:
            self._shown = (
                question,
                summarise(self.items.X, question.clusters, question.ids, self._typical),
            )
        return self._shown[1]

    def guess(self, renumber: bool = True) -> list[Summary]:
        """The best guess, numbered in order of each cluster's first row or as in `labels_`."""
        labels = self.run.labels_
        firsts = np.sort(np.unique(labels, return_index=True)[1])
        clusters = [np.flatnonzero(labels == labels[first]) for first in firsts]
        ids = range(len(clusters)) if renumber else labels[firsts].tolist()
        return summarise(self.items.X, clusters, ids, self._typical)

    def cluster(self, id: int) -> Summary:
        for summary in self.clusters():
            if summary.id == id:
                return summary
        raise ModelError(f"there is no cluster {id}: they are {listed(self.run.ask().ids, 20)}")

    def row(self, number: int) -> int:
        """The row of X that a person calls by this number."""
        if not 1 <= number <= len(self.items.table):
            raise ModelError(f"there is no row {number}: they are 1 to {len(self.items.table)}")
        if number - 1 not in self.items.rows:
            raise ModelError(f"row {number} could not be read, so it is in no cluster")
        return int(np.searchsorted(self.items.rows, number - 1))

    def split(self, *ids: int) -> str:
        for id in ids:
            if len(self.cluster(id).rows) == 1:
                raise ModelError(f"cluster {id} has one row, so it cannot be split")
        self._tell([Split(position) for position in self._positions(ids)])
        return f"Split {listed(dict.fromkeys(ids))}."

    def merge(self, *ids: int) -> str:
        first, *others = self._positions(ids)
        if not others:
            raise ModelError("a merge needs two different clusters")
        self._tell([Merge(first, other) for other in others])
        return f"Merged {listed(dict.fromkeys(ids))}."

    def move(self, row: int, id: int | None) -> str:
        """Tie the row to the cluster's most typical one, or with None part it from its own."""
        own = next(summary for summary in self.clusters() if row in summary.rows)
        if id is None:
            if len(own.rows) == 1:
                raise ModelError(f"row {self.items.number(row)} is alone in its cluster already")
            return self.pair(row, next(at for at in own.typical if at != row), False)
        if id == own.id:
            raise ModelError(f"row {self.items.number(row)} is in cluster {id} already")
        return self.pair(row, self.cluster(id).typical[0], True)

    def pair(self, i: int, j: int, same: bool | None) -> str:
        if i == j:
            raise ModelError("give two different rows")
        self._tell([Unsure(i, j) if same is None else Same(i, j) if same else Different(i, j)])
        return f"Noted: {self._describe(self.run.answers[-1])}."

    def accept(self) -> str:
        count = len(self.clusters())
        self._tell([Accept()])
        return f"Accepted {counted(count, 'cluster')}."

    def undo(self) -> str:
        """Take back the last command, which may have been several answers."""
        if not self.run.answers:
            raise ModelError("there is nothing to undo")
        self._refused = ()
        undone = [self.run.undo() for _ in range(self._steps.pop(len(self.run.answers), 1))]
        return f"Took back: {listed(map(self._describe, undone), 3)}."

    def insist(self) -> str:
        """Record the answer that was just refused, and drop those that it contradicts."""
        if not self._refused:
            raise ModelError("no answer is waiting")
        answers, before = self._refused, len(self.run.answers)
        self._steps.clear()
        self._tell(answers, drop_conflicts=True)
        dropped = before + len(answers) - len(self.run.answers)
        return f"Recorded it, and dropped {counted(dropped, 'earlier answer')}."

    def _positions(self, ids: Sequence[int]) -> list[int]:
        if not ids:
            raise ModelError("name a cluster")
        return [self.run.ask().ids.index(self.cluster(id).id) for id in dict.fromkeys(ids)]

    def _tell(self, answers: Sequence[Answer], drop_conflicts: bool = False) -> None:
        self._refused = ()
        if self.run.done:
            raise ModelError("the clustering is accepted: undo that to go on")
        try:
            self.run.tell(answers, drop_conflicts=drop_conflicts)
        except ConflictError as error:
            if not error.conflicts:
                raise
            self._refused = answers
            earlier = zip(error.positions, error.conflicts, strict=True)
            named = listed((f"answer {at + 1} ({self._describe(a)})" for at, a in earlier), 4)
            raise Contradiction(f"That contradicts {named}.") from None
        self._steps[len(self.run.answers)] = len(answers)

    def _describe(self, answer: Answer) -> str:
        """In terms of rows, since the clusters that it named may be gone."""
        if isinstance(answer, Accept):
            return f"accepting {counted(len(answer.rows), 'cluster')}"
        if isinstance(answer, Split):
            return f"a split of {counted(len(answer.rows[0]), 'row')}"
        if isinstance(answer, Merge):
            return f"a merge of {len(answer.rows[0]):,} and {len(answer.rows[1]):,} rows"
        verdict = {Same: "belong together", Different: "belong apart", Unsure: "are left open"}
        i, j = self.items.number(answer.i), self.items.number(answer.j)
        return f"rows {i} and {j} {verdict[type(answer)]}"

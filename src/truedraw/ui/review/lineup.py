"""The clusters that a person is shown, in an order that stays stable from answer to answer.

A *question* is the clustering that the run asks about. With a *tolerance*, the share of wrong rows
that an answer may overlook, it is the run's best guess. With none, it is drawn afresh after each
answer. A cluster's *id* is the number on the screen, and its *position* is its index in the
question. A cluster is *doubtful* if it is likely to be mixed or to hold misplaced rows.
"""

from collections import Counter

import numpy as np

from truedraw._errors import ModelError
from truedraw._text import excerpt, listed
from truedraw.cluster import InteractiveClustering, Label, Move, Question
from truedraw.cluster.partition import labels_of
from truedraw.data.items import Items
from truedraw.model.core import Ints
from truedraw.ui.review.columns import ColumnOrder
from truedraw.ui.review.summary import Summary, summarise
from truedraw.ui.review.traits import KEYWORDS_PREFIX, TraitDescriber
from truedraw.ui.review.wording import names_of

_MAX_REMINDER_LENGTH = 40  # characters that recall a cluster beside its id
_REMINDER_WORDS = 3


class Lineup:
    """The current question's clusters, the most doubtful first.

    With a tolerance, an answer changes few clusters, so the others keep their places until `sort`.
    """

    def __init__(self, run: InteractiveClustering, items: Items) -> None:
        self.columns = ColumnOrder(run, items)
        self.traits = TraitDescriber(items, self.columns)
        self._run = run
        self._items = items
        self._question: Question | None = None
        self._summaries: dict[int, Summary] = {}
        self._labels = np.empty(0, dtype=np.int64)
        self._order: list[int] = []  # of ids; those merged away stay, for an undo to find them

    def clusters(self) -> list[Summary]:
        """The current question's clusters, in the order in which they are shown."""
        self._refresh()
        if not self._order:
            ids = self._run.ask().ids
            self._order = [ids[position] for position in self._run.review().order]
        return [self._summaries[id] for id in self._order if id in self._summaries]

    def sort(self) -> None:
        """Forget the order, so that `clusters` ranks them by doubt again."""
        self._order = []

    def guess(self) -> list[Summary]:
        """The best guess, in order of id. With a tolerance, these are the question's clusters."""
        run = self._run
        return list(summarise(self._items.X, run.labels_, names_of(run), self.placed()).values())

    def cluster(self, id: int) -> Summary:
        self._refresh()
        if id not in self._summaries:
            raise ModelError(f"there is no cluster {id}: they are {listed(self._summaries, 20)}")
        return self._summaries[id]

    def cluster_of(self, row: int) -> Summary:
        self._refresh()
        return self._summaries[self._labels[row]]

    def placed(self) -> list[int]:
        """The rows that the person has named or moved, the latest first."""
        answers = reversed(self._run.answers)
        return list(dict.fromkeys(int(a.row) for a in answers if isinstance(a, Label | Move)))

    def cluster_titles(self, rows: Ints) -> list[str]:
        """Where the best guess has each row: its cluster's name, or else its id."""
        names = names_of(self._run)
        return [names.get(id, str(id)) for id in self._run.labels_[rows].tolist()]

    def relation(self, summary: Summary) -> str:
        """A phrase on the cluster that the posterior suggests merging with, or else the nearest."""
        ids = self._run.ask().ids
        for first, second in self._run.review().merges:
            if summary.id in (pair := {ids[first], ids[second]}):
                [other] = pair - {summary.id}
                return f"merge with {self._reminder(other, summary)}?"
        if summary.nearest is None:
            return ""
        return f"nearest to {self._reminder(summary.nearest, summary)}"

    def _reminder(self, id: int, beside: Summary) -> str:
        """A cluster's id with its name, or else with what tells it from the cluster `beside`."""
        summary = self.cluster(id)
        if summary.name is None and (traits := self.traits(summary.rows, against=beside.rows)):
            gist = traits[0].removeprefix(KEYWORDS_PREFIX).partition(" (")[0]
            first_words = ", ".join(gist.split(", ")[:_REMINDER_WORDS])
            return f"{id} ({excerpt(first_words, _MAX_REMINDER_LENGTH)})"
        return excerpt(summary.title, _MAX_REMINDER_LENGTH)

    def _refresh(self) -> None:
        """Catch up with the run's question. A new cluster follows the one it mostly came from."""
        question = self._run.ask()
        if question is self._question:
            return
        labels = np.array(question.ids)[labels_of(question.clusters)]
        self._summaries = summarise(self._items.X, labels, self._names(question), self.placed())
        if not self._run.tolerance:
            self.sort()
        elif self._order:
            for id in sorted(set(question.ids) - set(self._order)):
                [(parent, _)] = Counter(self._labels[labels == id].tolist()).most_common(1)
                self._order.insert(self._order.index(parent) + 1, id)
        self._question = question
        self._labels = labels

    def _names(self, question: Question) -> dict[int, str]:
        """The names of the question's clusters.

        With no tolerance, these are not the clusters of the best guess. One then has a name if the
        guess puts all its rows in one named cluster.
        """
        names = names_of(self._run)
        if self._run.tolerance or not names:
            return names
        guess = self._run.labels_
        return {
            id: names[guess[rows[0]]]
            for id, rows in zip(question.ids, question.clusters, strict=True)
            if np.ptp(guess[rows]) == 0 and guess[rows[0]] in names
        }

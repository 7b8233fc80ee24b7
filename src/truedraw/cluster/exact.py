"""The loop that takes every answer for exact. Its questions are drawn from the posterior."""

from collections.abc import Sequence

import numpy as np

import truedraw as td
from truedraw.cluster.answers import Answer, Label, Name, Question, Title, name_key
from truedraw.cluster.board import Board
from truedraw.cluster.cells import cells_of
from truedraw.cluster.concepts.protocol import Encoding
from truedraw.cluster.driver import Cover, propose
from truedraw.cluster.evidence import merges
from truedraw.cluster.guess.best import best_guess
from truedraw.cluster.guess.choose import next_pair
from truedraw.cluster.guess.questions import Pair
from truedraw.cluster.guess.shape import shaped
from truedraw.cluster.loop import QUESTIONS, Loop
from truedraw.cluster.partition import carry_ids, labels_of
from truedraw.model.core import Ints

_FIRST_K = 3  # without max_clusters, the driver starts here and raises it as answers demand
_PIECES = 3  # for each cluster of the guess, when that has to stand in for a question


class ExactLoop(Loop):
    """A question is split on purpose, so the best guess is another partition.

    Each answer is stored with the driver's state, its question and the guess that was last looked
    at. Undoing and resuming then lead to the same question, and to the same ids.
    """

    _cover: Cover | None = None
    _looked_at: Board | None = None
    _asked: Ints | None = None

    def tell(self, new: Sequence[Answer], drop_conflicts: bool) -> None:
        drop = self.history.contradicted(new)
        if not drop_conflicts and not all(map(self.history.is_weakened, drop)):
            raise self.history.refusal(new, drop)
        cover = self._cover
        self.history.tell(new, drop, cover, self._looked_at, self._asked)
        self.forget()
        self._cover = cover

    def forget(self) -> None:
        super().forget()
        self._cover = None
        self._looked_at = None
        self._asked = None

    def question(self) -> Question:
        def draw() -> Question:
            before = self.history.asked
            previous = self.init if before is None else Board(before).extended(self.X).labels
            self._asked = carry_ids(self._propose(), previous)
            return Board(self._asked).question()

        return self.kept("question", draw)

    def board(self) -> Board:
        return self.kept("guess", self._guess)

    def pair(self) -> Pair | None:
        return next_pair(self.guesser, self.history.evidence, self.history.skipped)

    def encoding(self) -> Encoding:
        together = merges(self.history.answers)
        apart = self.history.evidence.apart
        return self.family.encode(together, apart, np.arange(0), False)

    def _propose(self) -> Ints:
        if accepted := self.history.accepted:
            return labels_of(accepted.rows)
        if len(self.X) == 1:
            return np.zeros(1, dtype=np.int64)
        if not self.history.answers and (init := self.init) is not None:
            return init
        k = self.settings.k
        cover = self.history.cover or Cover(min(k or _FIRST_K, len(self.X)))
        options = self.sampling(QUESTIONS)
        try:
            labels, self._cover = propose(self.family, self.history.evidence, cover, k, options)
        except td.LimitError:
            return self._finer_guess()
        return labels

    def _finer_guess(self) -> Ints:
        """A question without draws. It honours every answer, so any answer to it is news."""
        labels = self.board().labels
        group = self.history.evidence.group
        leaders, leader = np.unique(group, return_inverse=True)
        count = _PIECES * len(np.unique(labels))
        return cells_of(self.guesser.sketch.points[leaders], labels[leaders], count).of_row[leader]

    def _guess(self) -> Board:
        known = self.history.evidence
        init = self.init
        if self.history.accepted:
            labels = known.group
        else:
            labels = best_guess(self.guesser, known, init)
            if self.shape is not None:
                labels = shaped(self.shape, labels, known)
        before, _ = self.history.latest_board()
        labels = carry_ids(labels, init if before is None else before.extended(self.X).labels)
        self._looked_at = Board(labels)
        names = {int(labels[known.named[key]]): name for key, name in self._titles().items()}
        return Board(labels, names)

    def _titles(self) -> dict[str, Title]:
        """Each name as it was first spelt, by its key."""
        latest_first = reversed(self.history.answers)
        return {name_key(a.name): a.name for a in latest_first if isinstance(a, Name | Label)}

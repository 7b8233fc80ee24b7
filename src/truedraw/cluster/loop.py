"""What the exact loop and the tolerant one share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from truedraw.cluster.answers import Answer, Question
from truedraw.cluster.board import Board
from truedraw.cluster.concepts.neighbors import Neighbors
from truedraw.cluster.concepts.protocol import Concepts, Encoding, Family, Shaped
from truedraw.cluster.guess.guesser import Guesser
from truedraw.cluster.guess.naming import row_to_name
from truedraw.cluster.guess.opinion import Opinion
from truedraw.cluster.guess.questions import Pair
from truedraw.cluster.history import History
from truedraw.cluster.partition import labels_of
from truedraw.cluster.posterior import Posterior
from truedraw.cluster.review import Review, measures, review
from truedraw.cluster.settings import Settings
from truedraw.model.core import Bools, Floats, Ints

T = TypeVar("T")

QUESTIONS, POSTERIOR, REVIEWS = range(3)  # the streams of random numbers


class Loop(ABC):
    """Questions and a best guess, from the answers in `history`.

    Each is worked out when first wanted, and kept until the answers change.
    """

    def __init__(
        self, history: History, guesser: Guesser, concepts: Concepts, settings: Settings
    ) -> None:
        self.history = history
        self.guesser = guesser
        self.concepts = concepts
        self.settings = settings
        self.X = guesser.X
        self._family: Family | None = None
        self._kept: dict[str, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_kept": {}}  # samplers and factorisations cannot be pickled

    @abstractmethod
    def tell(self, new: Sequence[Answer], drop_conflicts: bool) -> None: ...

    @abstractmethod
    def question(self) -> Question: ...

    @abstractmethod
    def board(self) -> Board:
        """The best guess."""

    @abstractmethod
    def pair(self) -> Pair | None: ...

    @abstractmethod
    def encoding(self) -> Encoding:
        """The posterior as an integer program."""

    def posterior(self) -> Posterior:
        return self.kept("posterior", lambda: Posterior(self.encoding(), self.sampling(POSTERIOR)))

    def confidence(self) -> Floats:
        """The model's, but 1 for a row that was placed, or is tied to most of its cluster."""
        if len(self.X) == 1:
            return np.ones(1)
        labels = self.board().labels
        group = self.history.evidence.group
        column = np.unique(labels, return_inverse=True)[1]
        tied = np.bincount(group)[group]
        is_certain = (tied > 1) & (2 * tied > np.bincount(column)[column])
        is_certain[self.history.placed] = True
        return np.where(is_certain, 1.0, self.opinion().confidence())

    def review(self) -> Review:
        return self.kept("review", self._review)

    def _review(self) -> Review:
        question = self.question()
        if len(question.clusters) == 1:
            return Review((0,), ())
        points = self.guesser.sketch.points
        tolerance = self.settings.tolerance
        measure = measures(question, points, self.standing(), tolerance, self.sampling(REVIEWS))
        return review(question, measure, self.confidence(), self.apart(), tolerance)

    def standing(self) -> list[Answer]:
        """The answers that the posterior heeds."""
        return self.history.answers

    def apart(self) -> Bools:
        """Whether the answers tell each pair of the question's clusters apart."""
        question = self.question()
        position = labels_of(question.clusters)
        apart = np.zeros((len(question.clusters),) * 2, dtype=bool)
        for rows in self.history.evidence.apart:
            if len(sides := np.unique(position[rows])) == 2:
                apart[np.ix_(sides, sides)] = True
        return apart

    def row(self, skip: list[int]) -> int | None:
        known = self.history.evidence
        named = np.isin(known.group, known.group[list(known.named.values())])
        closed = named | np.isin(np.arange(len(self.X)), skip)
        if closed.all():
            return None
        return row_to_name(self.opinion(), self.board(), closed) if len(self.X) > 1 else 0

    def opinion(self) -> Opinion:
        return self.guesser.opinion(self.board().labels, self.history.placed)

    def forget(self) -> None:
        self._kept.clear()

    def use(self, concepts: Concepts) -> None:
        self.concepts = concepts
        self._family = None
        self.forget()

    def kept(self, name: str, make: Callable[[], T]) -> T:
        if name not in self._kept:
            self._kept[name] = make()
        value: T = self._kept[name]
        return value

    def sampling(self, stream: int) -> dict[str, Any]:
        return self.settings.sampling(stream, len(self.history.answers))

    @property
    def family(self) -> Family:
        if self._family is None:
            self._family = self.concepts.over(self.X, self.init)
        return self._family

    @property
    def shape(self) -> Shaped | None:
        """The family, if the best guess is to have its shape."""
        if isinstance(self.concepts, Neighbors):  # it has none, and is slow to lay over a table
            return None
        return self.family if isinstance(self.family, Shaped) else None

    @property
    def init(self) -> Ints | None:
        init = self.settings.init
        return None if init is None else Board(init).extended(self.X).labels

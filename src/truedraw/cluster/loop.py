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
from truedraw.cluster.posterior import Posterior
from truedraw.cluster.review import Review, review
from truedraw.cluster.settings import Settings
from truedraw.model.core import Floats, Ints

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
    def confidence(self) -> Floats: ...

    @abstractmethod
    def pair(self) -> Pair | None: ...

    @abstractmethod
    def encoding(self) -> Encoding:
        """The posterior as an integer program."""

    def posterior(self) -> Posterior:
        return self.kept("posterior", lambda: Posterior(self.encoding(), self.sampling(POSTERIOR)))

    def review(self) -> Review:
        def draw() -> Review:
            answers, tolerance = self.history.answers, self.settings.tolerance
            options = self.sampling(REVIEWS)
            return review(self.question(), self.guesser.sketch, answers, tolerance, options)

        return self.kept("review", draw)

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

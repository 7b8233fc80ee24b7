"""The base class of the exact loop and the tolerant one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from truedraw.cluster import review
from truedraw.cluster.anchors import anchored
from truedraw.cluster.answers import Answer, Question, name_key
from truedraw.cluster.board import Board
from truedraw.cluster.concepts.neighbors import Neighbors
from truedraw.cluster.concepts.protocol import Concepts, Encoding, Family, Shaped
from truedraw.cluster.concepts.shape import shaped
from truedraw.cluster.evidence import Evidence
from truedraw.cluster.history import History
from truedraw.cluster.inference.asking import row_to_name
from truedraw.cluster.inference.calibration import Misplaced, calibrated
from truedraw.cluster.inference.learners import extra_trees
from truedraw.cluster.inference.model import LabelModel, LabelPosterior
from truedraw.cluster.pairs.choosing import PairState
from truedraw.cluster.partition import labels_of
from truedraw.cluster.posterior import Posterior
from truedraw.cluster.settings import POSTERIOR
from truedraw.model.core import Bools, Floats, Ints

T = TypeVar("T")

_IMPORTANCE_ROWS = 500  # random rows, from whose clusters the columns' importance is judged


class Loop(ABC):
    """Questions and a best guess, from the answers in `history`.

    Each is worked out when first wanted, and kept until the answers change.
    """

    def __init__(self, history: History, model: LabelModel, concepts: Concepts) -> None:
        self.history = history
        self.model = model
        self.concepts = concepts
        self.settings = model.settings
        self.X = model.X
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
    def encoding(self) -> Encoding:
        """The posterior as an integer program."""

    def posterior(self) -> Posterior:
        return self.kept("posterior", lambda: Posterior(self.encoding(), self.sampling(POSTERIOR)))

    def ordered(self) -> Board:
        """The best guess, with ids whose order depends on the answers alone, as it breaks ties."""
        return self.board()

    def columns(self) -> Ints:
        """For each row, the column of its cluster in the chances of `labelling`."""
        return np.unique(self.ordered().labels, return_inverse=True)[1]

    def labelling(self) -> LabelPosterior:
        """The posterior over labellings by the clusters of the best guess."""
        history = self.history
        board = self.ordered()
        return self.kept(
            "labels", lambda: self.model.given(board, history.answers, history.evidence)
        )

    def confidence(self) -> tuple[Floats, Misplaced]:
        """Each row's chance of being in the right cluster, and the share that are not.

        A row is certain once it is accepted or placed, or is tied to most of its cluster.
        """
        labels = self.columns()
        group = self.history.evidence.group
        is_certain = 2 * np.bincount(group)[group] > np.bincount(labels)[labels]
        if self.history.accepted:
            is_certain[:] = True
        else:
            is_certain[self.history.placed] = True
        return self.kept("confidence", lambda: calibrated(self.labelling(), labels, is_certain))

    def review(self) -> review.Review:
        question = self.question()
        joint = self.labelling().joint
        confidence, misplaced = self.confidence()
        if self.settings.tolerance:
            step = review.next_step(question, self.history.answers, misplaced)
        else:
            step = "done" if self.history.accepted else "clusters"
        order = review.by_doubt(question, joint, confidence, self.settings.tolerance)
        merges = review.likely_merges(question, joint, self._apart(question))
        return review.Review(order, merges, step, misplaced, review.suspect(joint))

    def _apart(self, question: Question) -> Bools:
        """Whether the answers tell each pair of the question's clusters apart."""
        position = labels_of(question.clusters)
        is_named = np.isin(
            question.ids, list(self.board().names) if self.settings.tolerance else []
        )
        apart = np.outer(is_named, is_named)
        for rows in self.history.evidence.apart:
            if len(sides := np.unique(position[rows])) == 2:
                apart[np.ix_(sides, sides)] = True
        return apart

    def row(self, skip: list[int]) -> int | None:
        """The row most worth naming, or None if every row has a name or is in `skip`."""
        known = self.history.evidence
        is_open = ~np.isin(known.group, known.group[list(known.named.values())])
        is_open[[row for row in skip if 0 <= row < len(is_open)]] = False
        if not is_open.any():
            return None
        turn = len(self.history.answers)
        return row_to_name(self.model, self.labelling(), self.ordered(), is_open, turn)

    def pair_state(self) -> PairState:
        return PairState.of(self.labelling(), self.history.evidence, self.settings.k)

    def importances(self) -> Floats:
        """The importance of each column of X, to trees that are fitted to the best guess."""
        geometry = self.model.geometry
        rows = geometry.random_subset(np.arange(len(self.X)), _IMPORTANCE_ROWS)
        rows = np.union1d(rows, self.labelling().examples.rows)
        labels = self.columns()[rows]
        return extra_trees(geometry.columns, rows, np.eye(labels.max() + 1)[labels])[1]

    def shaped(self, board: Board, known: Evidence, answers: Sequence[Answer] = ()) -> Board:
        """The board recut to the shape of the concept class, such as boxes, if that has one.

        `answers` are those that the cuts should respect although `known` may lack them.
        """
        # Neighbors has none, and is slow to lay over a table.
        if isinstance(self.concepts, Neighbors) or not isinstance(self.family, Shaped):
            return board
        known = anchored(known, board, answers, self.model)
        labels = shaped(self.family, board.labels, known, board.new_id())
        names = {int(labels[known.named[name_key(name)]]): name for name in board.names.values()}
        return Board(labels, names, board.new_id())

    def forget(self) -> None:
        """Drop the cached results, as is needed whenever the answers change."""
        self._kept.clear()

    def use(self, concepts: Concepts) -> None:
        self.concepts = concepts
        self._family = None
        self.forget()

    def kept(self, name: str, make: Callable[[], T]) -> T:
        """The result cached under `name`, which `make` computes on first use."""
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
    def init(self) -> Ints | None:
        """The user's starting labels, extended to any rows added since, or None."""
        return None if self.settings.init is None else self.model.first

"""The base class of the two feedback loops: the exact one, and the one with a tolerance.

A subclass supplies the question and the best guess, a `Board`: a cluster id for each row, and names
for some ids. This class derives the rest from `LabelModel`'s posterior over labellings:
confidences, advice, and the next row to ask about. A `Family` is the concept class, prepared for
this table.
"""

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
from truedraw.cluster.concepts.shape import recut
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
        self._cache: dict[str, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_cache": {}}  # samplers and factorisations cannot be pickled

    @abstractmethod
    def tell(self, new: Sequence[Answer], drop_conflicts: bool) -> None:
        """Record the answers. Earlier ones that contradict them are dropped, or raise an error."""

    @abstractmethod
    def question(self) -> Question:
        """The partition to show next."""

    @abstractmethod
    def board(self) -> Board:
        """The best guess."""

    @abstractmethod
    def encoding(self) -> Encoding:
        """The posterior as an integer program."""

    def posterior(self) -> Posterior:
        """The posterior over single clusters."""
        return self.cached(
            "posterior", lambda: Posterior(self.encoding(), self.sampler_options(POSTERIOR))
        )

    def ordered_board(self) -> Board:
        """The best guess, with ids whose order depends on the answers alone, as it breaks ties."""
        return self.board()

    def label_columns(self) -> Ints:
        """For each row, the column of its cluster in the chances of `labelling`."""
        return np.unique(self.ordered_board().labels, return_inverse=True)[1]

    def labelling(self) -> LabelPosterior:
        """The posterior over labellings by the clusters of the best guess."""
        history = self.history
        board = self.ordered_board()
        return self.cached(
            "labels", lambda: self.model.posterior(board, history.answers, history.evidence)
        )

    def confidence(self) -> tuple[Floats, Misplaced]:
        """Each row's chance of being in the right cluster, and the share that are not.

        A row is certain once it is accepted or placed, or is tied to most of its cluster.
        """
        labels = self.label_columns()
        group = self.history.evidence.group
        is_certain = 2 * np.bincount(group)[group] > np.bincount(labels)[labels]
        if self.history.accepted:
            is_certain[:] = True
        else:
            is_certain[self.history.placed] = True
        return self.cached("confidence", lambda: calibrated(self.labelling(), labels, is_certain))

    def review(self) -> review.Review:
        """The advice on the current question."""
        question = self.question()
        joint = self.labelling().joint
        confidence, misplaced = self.confidence()
        if self.settings.tolerance:
            step = review.next_step(question, self.history.answers, misplaced)
        else:
            step = "done" if self.history.accepted else "clusters"
        order = review.by_doubt(question, joint, confidence, self.settings.tolerance)
        merges = review.likely_merges(question, joint, self._apart(question))
        return review.Review(
            order=order,
            merges=merges,
            next=step,
            misplaced=misplaced,
            suspect=review.suspect(joint),
        )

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

    def next_row(self, skip: list[int]) -> int | None:
        """The row most worth naming, or None if every row has a name or is in `skip`."""
        evidence = self.history.evidence
        # A row is open unless it is known to share a cluster with a named row.
        is_open = ~np.isin(evidence.group, evidence.group[list(evidence.named.values())])
        is_open[[row for row in skip if 0 <= row < len(is_open)]] = False
        if not is_open.any():
            return None
        turn = len(self.history.answers)
        return row_to_name(self.model, self.labelling(), self.ordered_board(), is_open, turn)

    def pair_state(self) -> PairState:
        """What the choice of a pair question needs."""
        return PairState.of(self.labelling(), self.history.evidence, self.settings.k)

    def importances(self) -> Floats:
        """The importance of each column of X, to trees that are fitted to the best guess."""
        geometry = self.model.geometry
        rows = geometry.random_subset(np.arange(len(self.X)), _IMPORTANCE_ROWS)
        rows = np.union1d(rows, self.labelling().examples.rows)
        labels = self.label_columns()[rows]
        one_hot = np.eye(labels.max() + 1)[labels]
        _, importances = extra_trees(geometry.columns, rows, one_hot)
        return importances

    def recut(self, board: Board, evidence: Evidence, answers: Sequence[Answer] = ()) -> Board:
        """The board recut into boxes or convex regions, if the concept class calls for those.

        `answers` are those that the cuts should respect although `evidence` may lack them.
        """
        # Neighbors does not, and is tested first because its `family` is slow to build.
        if isinstance(self.concepts, Neighbors) or not isinstance(self.family, Shaped):
            return board
        evidence = anchored(evidence, board, answers, self.model)
        labels = recut(self.family, board.labels, evidence, fresh=board.new_id())
        names = {int(labels[evidence.named[name_key(name)]]): name for name in board.names.values()}
        return Board(labels, names, unused=board.new_id())

    def clear_cache(self) -> None:
        """Drop the cached results, as is needed whenever the answers change."""
        self._cache.clear()

    def use(self, concepts: Concepts) -> None:
        """Switch to another concept class."""
        self.concepts = concepts
        self._family = None
        self.clear_cache()

    def cached(self, name: str, make: Callable[[], T]) -> T:
        """The result cached under `name`, which `make` computes on first use."""
        if name not in self._cache:
            self._cache[name] = make()
        value: T = self._cache[name]
        return value

    def sampler_options(self, stream: int) -> dict[str, Any]:
        """The sampler's keywords for one of the run's streams of random numbers."""
        return self.settings.sampler_options(stream, len(self.history.answers))

    @property
    def family(self) -> Family:
        if self._family is None:
            self._family = self.concepts.over(self.X, self.init)
        return self._family

    @property
    def init(self) -> Ints | None:
        """The user's starting labels, extended to any rows added since, or None."""
        return None if self.settings.init is None else self.model.initial_labels

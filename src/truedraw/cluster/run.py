"""The feedback loop, as its user sees it.

A *stray* is a row of another kind than most of its cluster.
"""

import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numpy as np

from truedraw._errors import ModelError
from truedraw.cluster.answers import Answer, ClusterName, Question, resolve
from truedraw.cluster.concepts.neighbors import Neighbors
from truedraw.cluster.concepts.protocol import Concepts
from truedraw.cluster.data import Data
from truedraw.cluster.errors import SetAsideWarning
from truedraw.cluster.exact import ExactLoop
from truedraw.cluster.inference.model import LabelModel
from truedraw.cluster.journal import PathLike
from truedraw.cluster.loop import Loop
from truedraw.cluster.novelty import known_neighbours
from truedraw.cluster.opening import Opened, begin, reopen
from truedraw.cluster.pairs.choosing import next_pair
from truedraw.cluster.posterior import Posterior
from truedraw.cluster.records import write_concepts
from truedraw.cluster.review import Review
from truedraw.cluster.settings import TOLERANCE, Default, Settings
from truedraw.cluster.table import as_count, as_rows
from truedraw.cluster.tolerant import TolerantLoop
from truedraw.data.items import Items
from truedraw.model.core import Floats, Ints


class InteractiveClustering:
    """Find the clustering that a person has in mind, from their answers.

    `X` is an array, a DataFrame or `Items`, used as given. `tolerance` is the share of strays that
    an answer about a cluster may overlook. It is the journal's, or else 0.25, which suits a person
    who sees a few rows of each; 0 takes every answer for exact. `concepts` is the shape that a
    cluster may take, `Neighbors()` by default. `max_clusters` is the number of clusters, if known,
    and `init` one label a row to start from. The file `journal` keeps every answer; if it was begun
    with the same arguments, the run goes on from it as `resume` does. `method` and `backend` go to
    the sampler.
    """

    def __init__(
        self,
        X: Any,
        concepts: Concepts | None = None,
        max_clusters: int | None = None,
        init: Any = None,
        seed: int | np.random.Generator | None = 0,
        journal: PathLike | None = None,
        method: str = "auto",
        backend: Any = "highs",
        *,
        tolerance: float = TOLERANCE,
    ) -> None:
        data = Data.of(X)
        concepts = _checked(Neighbors() if concepts is None else concepts)
        m = len(data.X)
        # For the settings that the user left out, an existing journal's values hold.
        unstated = ["seed"] if seed is None else []
        unstated += ["tolerance"] if isinstance(tolerance, Default) else []
        settings = Settings.checked(m, max_clusters, init, seed, method, backend, tolerance)
        self._start(begin(journal, data, concepts, settings, unstated))

    @classmethod
    def resume(
        cls,
        journal: PathLike,
        X: Any,
        *,
        concepts: Concepts | None = None,
        same_rows: bool = False,
    ) -> Self:
        """Go on from a journal. The answers follow their rows through edits, which `changes` lists.

        Where the rows cannot be recognised, `same_rows` is your word that they are the old ones in
        their old order. Only a class of your own needs `concepts`.
        """
        run = cls.__new__(cls)
        concepts = None if concepts is None else _checked(concepts)
        run._start(reopen(journal, Data.of(X), concepts, same_rows=same_rows))
        return run

    def _start(self, opened: Opened) -> None:
        """Set up the run from a new or reopened journal, for both `__init__` and `resume`."""
        if opened.history.set_aside:
            warnings.warn(" ".join(opened.changes), SetAsideWarning, stacklevel=3)
        self._changes = opened.changes
        self._data = opened.data
        self._settings = settings = opened.settings
        self._history = opened.history
        self._question: Question | None = None  # the last one asked, to which positions refer
        loop_class = TolerantLoop if settings.tolerance else ExactLoop
        model = LabelModel(opened.data.X, settings)
        self._loop: Loop = loop_class(self._history, model, opened.concepts)

    def ask(self) -> Question:
        """The partition to show next. It stays the same until the answers change."""
        self._question = self._loop.question()
        return self._question

    def review(self) -> Review:
        """Where to look first, what to do next, and the share of rows likely to be misplaced."""
        return self._loop.cached("review", self._loop.review)

    def ask_pair(self) -> tuple[int, int] | None:
        """The most informative pair of rows, or None when no pair is left to ask about."""
        loop = self._loop
        return (
            None if self.done else next_pair(loop.model, loop.pair_state(), self._history.skipped)
        )

    def ask_row(self, skip: Iterable[int] = ()) -> int | None:
        """The row most worth naming, other than those in `skip`, or None when none is left."""
        return None if self.done else self._loop.next_row(as_rows(skip, "skip"))

    def tell(self, answer: Answer | Sequence[Answer], *, drop_conflicts: bool = False) -> None:
        """Record an answer, or a list of them, all or none. Positions refer to the last `ask`.

        One that contradicts earlier answers raises `ConflictError` and changes nothing, unless
        `drop_conflicts` is set: then those earlier answers are taken back.
        """
        given: Sequence[Any] = answer if isinstance(answer, list | tuple) else [answer]
        resolved = [resolve(one, self._question, len(self._data.X)) for one in given]
        if not resolved:
            raise ModelError("the list of answers is empty: give at least one")
        self._loop.tell(resolved, drop_conflicts)

    def undo(self, index: int = -1) -> Answer:
        """Take back `answers[index]`, and return it. Answers that it dropped come back."""
        answer = self._history.undo(index)
        self._loop.clear_cache()
        return answer

    def continue_with(self, concepts: Concepts) -> None:
        """Go on with another concept class and all the answers, as after a `NoFitError`."""
        self._history.restart({"concepts": write_concepts(_checked(concepts))})
        self._loop.use(concepts)

    def fit(
        self,
        user: Callable[[Question], Answer | Sequence[Answer]],
        max_questions: int | None = None,
    ) -> Self:
        """Ask and tell until the user accepts, or for at most `max_questions` questions."""
        limit = np.inf if max_questions is None else as_count(max_questions, "max_questions", 0)
        asked = 0
        while not self.done and asked < limit:
            self.tell(user(self.ask()))
            asked += 1
        return self

    def predict(self, X_new: Any) -> Ints:
        """For each new row, the label of the nearest row of X, or −1 if it is unlike them all."""
        nearest = known_neighbours(self._data.features_of(X_new), self._data.X)
        return np.where(nearest < 0, -1, self.labels_[nearest])

    def predict_confidence(self, X_new: Any) -> Floats:
        """For each new row, the confidence of the nearest row of X, or 0 where `predict` is −1."""
        nearest = known_neighbours(self._data.features_of(X_new), self._data.X)
        return np.where(nearest < 0, 0.0, self.confidence_[nearest])

    @property
    def tolerance(self) -> float:
        return self._settings.tolerance

    @property
    def items(self) -> Items | None:
        """The items that X came from, if any, with the features that the run uses."""
        return self._data.items

    @property
    def changes(self) -> tuple[str, ...]:
        """How the data differs from what the journal saw last, in sentences."""
        return self._changes

    @property
    def answers(self) -> list[Answer]:
        """The answers that stand, oldest first, each with the `rows` that it was about."""
        return self._history.answers

    @property
    def last_told(self) -> int:
        """How many of the answers came in the latest `tell`."""
        return self._history.last_told

    @property
    def done(self) -> bool:
        """Whether an `Accept` stands."""
        return self._history.accepted is not None

    @property
    def labels_(self) -> Ints:
        """The best guess at each row's cluster. With a tolerance, these are the question's ids."""
        return self._loop.board().labels.copy()

    @property
    def names_(self) -> dict[int, ClusterName | None]:
        """Each label's name, or None."""
        board = self._loop.board()
        return {id: board.names.get(id) for id in np.unique(board.labels).tolist()}

    @property
    def confidence_(self) -> Floats:
        """For each row, the estimated chance that it belongs with the rest of its cluster."""
        return self._loop.confidence()[0].copy()

    @property
    def feature_importances_(self) -> Any:
        """How much each column of the table decides the clusters: a Series that sums to 1."""
        return self._data.by_column(self._loop.cached("importances", self._loop.importances))

    @property
    def posterior(self) -> Posterior:
        """Prior × validity over single clusters, given the answers so far."""
        return self._loop.posterior()


def loop_of(run: InteractiveClustering) -> Loop:
    """The run's answers and its model, for the estimator that asks its own questions of them."""
    return run._loop


def save_changes(run: InteractiveClustering) -> None:
    """Write what has changed in the data to the journal now, and not with the next answer."""
    if journal := run._history.journal:
        journal.append()


def _checked(concepts: Concepts) -> Concepts:
    if isinstance(concepts, type) or not isinstance(concepts, Concepts):
        raise ModelError(f"concepts must be an instance such as Neighbors(), not {concepts!r}")
    return concepts

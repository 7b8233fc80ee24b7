"""Routing each pair question to the default method, to AQM, or to the checker of wrong answers.

AQM is query-augmented metric learning, the published method in `aqm/`.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from truedraw.cluster.answers import Different, Same, Unsure
from truedraw.cluster.inference.geometry import deviations
from truedraw.cluster.inference.repair import constrained_labels
from truedraw.cluster.pairs.aqm.method import AQM
from truedraw.cluster.pairs.checks import Checker
from truedraw.cluster.pairs.choosing import next_pair
from truedraw.cluster.pairs.questions import Pair
from truedraw.cluster.run import InteractiveClustering, loop_of
from truedraw.model.core import Floats, Ints


@dataclass(frozen=True)
class PairOptions:
    """The checked options of `ActiveClustering`. `full` stands for metric="full"."""

    aqm: bool
    strategy: str
    error_rate: float
    full: bool
    augment: bool
    n_penalized: int


class Interview:
    """Asks pair questions of a run, and records the replies.

    Every answer that stands is in `run`, and may be changed there between questions.
    """

    def __init__(self, run: InteractiveClustering) -> None:
        self.run = run
        self._loop = loop_of(run)
        self._history = self._loop.history
        self.X = self._loop.X
        self.k = self._loop.settings.k
        self.asked = sum(isinstance(answer, Same | Different | Unsure) for answer in run.answers)
        self.checker = Checker(run, self.k, self._loop.pair_state)
        self._mean = self.X.mean(axis=0)
        self._deviation = deviations(self.X, constant=1.0)
        self._method: tuple[PairOptions, AQM] | None = None
        self._is_check = False

    @property
    def journal_path(self) -> Path | None:
        journal = self._history.journal
        return journal.path if journal else None

    def standardise(self, table: Floats) -> Floats:
        z_scores: Floats = (table - self._mean) / self._deviation
        return z_scores

    def ask(self, options: PairOptions) -> Pair | None:
        """A check if one is due, or else a new pair of rows. None if there is neither."""
        if self.run.done or len(self.X) == 1:
            return None
        evidence = self._history.evidence
        skipped = self._history.skipped
        check = None
        if options.error_rate:
            check = self.checker.next_check(skipped, options.error_rate)
        self._is_check = check is not None
        if check:
            return check
        if options.aqm:
            return self._aqm(options).next_pair(evidence, skipped)
        wary = options.error_rate > 0
        return next_pair(self._loop.model, self._loop.pair_state(), skipped, options.strategy, wary)

    def tell(self, answer: Same | Different | Unsure, options: PairOptions) -> None:
        """Record the answer to the latest `ask`."""
        if isinstance(answer, Unsure) or not options.error_rate:
            self.run.tell(answer)
        elif self._is_check:
            self.checker.weigh(answer, options.error_rate)
        else:
            self.checker.tell(answer)
        self.asked += 1

    def result(self, options: PairOptions) -> tuple[Ints, Floats]:
        """Labels that honour every answer, and the root of the metric on standardised columns."""
        evidence = self._history.evidence
        if len(self.X) == 1:
            return evidence.group, np.ones(self.X.shape[1])
        if options.aqm:
            chances, factor = self._aqm(options).result(self.run.answers)
        else:
            labels = self._loop.label_columns()
            # Adding 1 puts each row's current label first. Only the k largest clusters are kept.
            chances = self._loop.labelling().joint.chances + np.eye(labels.max() + 1)[labels]
            chances = chances[:, np.argsort(-np.bincount(labels), kind="stable")[: self.k]]
            factor = np.sqrt(self._loop.importances() * self.X.shape[1])
        # With a tolerance, `evidence` lacks the answers about clusters. The run's labels keep them.
        answers = (answer for answer in self.run.answers if not isinstance(answer, Unsure))
        if self.run.done or not all(map(self._history.is_hard, answers)):
            return self.run.labels_, factor
        return constrained_labels(chances, evidence.together, evidence.apart), factor

    def set_error_rate(self, error_rate: float) -> None:
        """Set the rate of wrong answers in the posterior, in place of its default."""
        self._loop.model.error_rate = error_rate
        self._loop.clear_cache()

    def _aqm(self, options: PairOptions) -> AQM:
        """The AQM for these options, which is kept until they change."""
        if self._method is None or self._method[0] != options:
            method = AQM(
                self.standardise(self.X),
                k=self.k or 1,
                seed=self._loop.settings.seed,
                strategy=options.strategy,
                full=options.full,
                augment=options.augment,
                n_penalized=options.n_penalized,
            )
            history = self._history
            method.catch_up(list(filter(history.is_hard, history.answers)), history.skipped)
            self._method = options, method
        return self._method[1]

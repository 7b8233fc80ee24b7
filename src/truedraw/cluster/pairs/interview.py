"""Who asks the next pair of a run, and who labels it: the default, AQM or the checker."""

from dataclasses import dataclass

import numpy as np

from truedraw.cluster.answers import Different, Same, Unsure
from truedraw.cluster.inference.geometry import deviations
from truedraw.cluster.inference.repair import honour
from truedraw.cluster.pairs.aqm.method import AQM
from truedraw.cluster.pairs.checks import Checker
from truedraw.cluster.pairs.choosing import next_pair
from truedraw.cluster.pairs.questions import Pair
from truedraw.cluster.run import InteractiveClustering, workings
from truedraw.model.core import Floats, Ints


@dataclass(frozen=True)
class Settings:
    aqm: bool
    strategy: str
    error_rate: float
    full: bool
    augment: bool
    n_penalized: int


class Interview:
    """Every answer that stands is in `run`, and may be changed there between questions."""

    def __init__(self, run: InteractiveClustering) -> None:
        self.run = run
        self._loop = workings(run)
        self._history = self._loop.history
        self.X = self._loop.X
        self.k = self._loop.settings.k
        self.asked = sum(isinstance(answer, Same | Different | Unsure) for answer in run.answers)
        self.checker = Checker(run, self.k, self._loop.view)
        self._mean = self.X.mean(axis=0)
        self._deviation = deviations(self.X, 1.0)
        self._method: tuple[Settings, AQM] | None = None
        self._is_check = False

    def standardise(self, table: Floats) -> Floats:
        standard: Floats = (table - self._mean) / self._deviation
        return standard

    def ask(self, settings: Settings) -> Pair | None:
        if self.run.done or len(self.X) == 1:
            return None
        known = self._history.evidence
        skipped = self._history.skipped
        check = None
        if settings.error_rate:
            check = self.checker.next_check(skipped, settings.error_rate)
        self._is_check = check is not None
        if check:
            return check
        if settings.aqm:
            return self._aqm(settings).next_pair(known, skipped)
        wary = settings.error_rate > 0
        return next_pair(self._loop.model, self._loop.view(), skipped, settings.strategy, wary)

    def tell(self, answer: Same | Different | Unsure, settings: Settings) -> None:
        """Record the answer to the latest `ask`."""
        if isinstance(answer, Unsure) or not settings.error_rate:
            self.run.tell(answer)
        elif self._is_check:
            self.checker.weigh(answer, settings.error_rate)
        else:
            self.checker.tell(answer)
        self.asked += 1

    def result(self, settings: Settings) -> tuple[Ints, Floats]:
        """Labels that honour every answer, and the root of the metric on standardised columns."""
        known = self._history.evidence
        if len(self.X) == 1:
            return known.group, np.ones(self.X.shape[1])
        if settings.aqm:
            chances, factor = self._aqm(settings).result(self.run.answers)
        else:
            labels = self._loop.columns()
            chances = self._loop.labelling().joint.chances + np.eye(labels.max() + 1)[labels]
            chances = chances[:, np.argsort(-np.bincount(labels), kind="stable")[: self.k]]
            factor = np.sqrt(self._loop.importances() * self.X.shape[1])
        if self.run.done:
            return self.run.labels_, factor
        return honour(chances, known.together, known.apart), factor

    def expect_slips(self, error_rate: float) -> None:
        """In the posterior, which otherwise has a rate of its own."""
        self._loop.model.error_rate = error_rate
        self._loop.forget()

    def _aqm(self, settings: Settings) -> AQM:
        if self._method is None or self._method[0] != settings:
            options = settings.strategy, settings.full, settings.augment, settings.n_penalized
            self._method = (
                settings,
                AQM(self.standardise(self.X), self.k or 1, self._loop.settings.seed, *options),
            )
        return self._method[1]

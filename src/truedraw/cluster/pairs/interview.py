"""Who asks the next pair of a run, and who labels it: the default, AQM or the checker."""

from dataclasses import dataclass

import numpy as np

from truedraw.cluster.answers import Different, Same, Unsure
from truedraw.cluster.guess.choose import next_pair
from truedraw.cluster.guess.guesser import View
from truedraw.cluster.guess.questions import Pair
from truedraw.cluster.guess.repair import honour
from truedraw.cluster.pairs.aqm.method import AQM
from truedraw.cluster.pairs.checks import Checker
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
        self._history, self._guesser = workings(run)
        self.X = self._guesser.X
        self.k = self._guesser.k
        self.asked = sum(isinstance(answer, Same | Different | Unsure) for answer in run.answers)
        self.checker = Checker(run, self.k, self._view)
        self._mean = self.X.mean(axis=0)
        self._deviation = np.where(np.ptp(self.X, axis=0) > 0, self.X.std(axis=0), 1.0)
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
        return next_pair(self._guesser, known, skipped, settings.strategy, wary)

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
            chances = self._guesser.memberships(known, self.k)
            factor = self._view().belief.factor
        if self.run.done:
            return known.group, factor
        return honour(chances, known.together, known.apart), factor

    def _view(self) -> View:
        return self._guesser.view(self._history.evidence, self.k, self._history.skipped)

    def _aqm(self, settings: Settings) -> AQM:
        if self._method is None or self._method[0] != settings:
            options = settings.strategy, settings.full, settings.augment, settings.n_penalized
            self._method = (
                settings,
                AQM(self.standardise(self.X), self.k or 1, self._guesser.seed, *options),
            )
        return self._method[1]

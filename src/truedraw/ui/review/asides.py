"""The undo history of *asides*: actions that leave no answer in the run, such as a skip.

They are kept until the person quits, and not in the journal.
"""

from collections.abc import Callable
from dataclasses import dataclass

from truedraw.cluster import InteractiveClustering
from truedraw.cluster.answers import Answer


@dataclass(frozen=True, eq=False)
class Aside:
    """One such action. `answers` are the run's just after it. `reverse` undoes it, and says so."""

    answers: list[Answer]
    reverse: Callable[[], str]
    is_skip: bool


class Asides:
    """The asides of one run, the oldest first."""

    def __init__(self, run: InteractiveClustering) -> None:
        self._run = run
        self._asides: list[Aside] = []

    def add(self, reverse: Callable[[], str], is_skip: bool = False) -> None:
        self._asides.append(Aside(self._run.answers, reverse, is_skip))

    def latest(self) -> Aside | None:
        """The last one, unless an answer that still stands came after it."""
        answers = self._run.answers
        return next((aside for aside in reversed(self._asides) if aside.answers == answers), None)

    def undo(self, aside: Aside) -> str:
        self._asides.remove(aside)
        return aside.reverse()

"""How good the result is, what is most worth doing next, and an answer that looks wrong."""

from dataclasses import dataclass

from truedraw._errors import LimitError
from truedraw._text import percent
from truedraw.cluster import InteractiveClustering, NoFitError
from truedraw.cluster.review import Step

_STEP_WORDS: dict[Step, str] = {"clusters": "work on clusters", "rows": "name rows", "done": "stop"}


@dataclass(frozen=True)
class Advice:
    """The `quality` of a clustering as a sentence, and the kind of answer to give `next`.

    `suspect` is the number of an answer that looks wrong, counted from 1, or None.
    """

    quality: str
    next: Step
    suspect: int | None

    @classmethod
    def of(cls, run: InteractiveClustering) -> "Advice":
        try:
            review = run.review()
        except (NoFitError, LimitError):  # there is no question, but there is still a guess
            share = percent(1 - run.confidence_.mean())
            return cls(f"Likely misplaced: {share} of rows.", next="rows", suspect=None)
        misplaced = review.misplaced
        interval = f"{percent(misplaced.low)} to {percent(misplaced.high)}"
        quality = f"Likely misplaced: {percent(misplaced.value)} of rows ({interval})."
        if run.done:
            return cls(quality, next="done", suspect=None)
        suspect = None if review.suspect is None else review.suspect + 1
        return cls(quality, next=review.next, suspect=suspect)

    def sentence(self, how: str = "") -> str:
        """The advice in words. `how` says how to take the next step from the current screen."""
        return f"{self.quality} Next: {_STEP_WORDS[self.next]}{f' ({how})' if how else ''}."

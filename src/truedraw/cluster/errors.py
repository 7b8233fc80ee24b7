"""The errors that answers and journals can cause."""

from truedraw._errors import InfeasibleError, ModelError
from truedraw.cluster.answers import Answer


class ConflictError(ModelError):
    """An answer contradicts earlier ones, and was not recorded.

    `conflicts` holds those earlier answers, and `positions` their places in `run.answers`.
    """

    def __init__(
        self, message: str, conflicts: tuple[Answer, ...] = (), positions: tuple[int, ...] = ()
    ) -> None:
        super().__init__(message)
        self.conflicts = conflicts
        self.positions = positions


class NoFitError(InfeasibleError):
    """The answers agree with each other, but no clustering by the concept class fits them."""


class OtherDataError(ModelError):
    """A journal was written for another table."""


class JournalChangedError(ModelError):
    """Something else, such as a second run, has written to the journal. Nothing was recorded."""

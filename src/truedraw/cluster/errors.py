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


class DataMismatchError(ModelError):
    """A journal was written for another table."""


class UnconfirmedRowsError(DataMismatchError):
    """The rows cannot be matched by content. `same_rows=True` would match them by position.

    `reason` is the message without that advice, for a prompt.
    """

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason


class JournalChangedError(ModelError):
    """Something else, such as a second run, has written to the journal. Nothing was recorded."""


class SetAsideWarning(UserWarning):
    """Some of a journal's answers are about rows that the data lacks, and do not count for now."""

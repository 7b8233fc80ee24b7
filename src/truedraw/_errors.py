"""The errors that truedraw raises, and its warnings."""

import sys
import warnings
from pathlib import Path


class TruedrawError(Exception):
    """Base of every error that truedraw raises on purpose."""


class ModelError(TruedrawError, ValueError):
    """The model, a file or an argument cannot be used as given."""


class InfeasibleError(TruedrawError):
    """The model has no feasible point, or fewer than were asked for."""


class LimitError(TruedrawError):
    """Exact results are out of reach within the time or memory allowed."""


class PrecisionError(LimitError):
    """The model's numbers defeat exact arithmetic, whatever the time and memory."""


def explained(outcome: str, cause: LimitError, advice: str) -> LimitError:
    """The error that the user sees. `advice` is about limits, so a PrecisionError goes without."""
    message = f"{outcome}: {cause}"
    return LimitError(message if isinstance(cause, PrecisionError) else f"{message}. {advice}")


def warn(message: str) -> None:
    """Issue a UserWarning, attributed to the first caller outside this package."""
    package = Path(__file__).parent
    frame = sys._getframe()
    level = 1
    while frame.f_back and Path(frame.f_code.co_filename).is_relative_to(package):
        frame = frame.f_back
        level += 1
    warnings.warn(message, stacklevel=level)

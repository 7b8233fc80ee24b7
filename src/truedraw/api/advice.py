"""What to try after a LimitError."""

from truedraw._errors import LimitError
from truedraw.api.options import Options
from truedraw.api.sources import UnsettledError


def advised(error: LimitError, progress: str, options: Options) -> LimitError:
    return type(error)(f"{error}, {progress}. {_advice(error, options)}")


def _advice(error: LimitError, options: Options) -> str:
    if isinstance(error, UnsettledError):
        if error.is_in_sight:
            return "They were on their way, so a longer time_limit should help"
        return (
            "They show no sign of meeting, so a longer time_limit may not help. Fix those "
            "variables with given= and sample each case apart, or loosen the rows that hold them"
        )
    if options.allows_chains:
        return "Try a higher limit"
    other = 'method="auto", ' if options.method != "auto" else ""
    return f"Try {other}a higher limit, or exact=False (--no-exact) for samples from Markov chains"

"""What to try after a LimitError."""

from truedraw._errors import LimitError
from truedraw._limits import Limits
from truedraw.api.options import Options
from truedraw.api.progress import Progress, duration
from truedraw.api.sources import UnsettledError
from truedraw.engine.chain.ensemble import DisagreementError

_MARGIN = 2  # on an estimate of the time, for the limit that is suggested
_EARLY = 0.05  # seconds before the deadline, at which a solver may stop
_BEARABLE = 86400.0  # seconds


def advice(error: LimitError, options: Options, progress: Progress, limits: Limits) -> str:
    """Whether more time would help, and the call that is likeliest to work."""
    if isinstance(error, UnsettledError):
        if error.is_in_sight is None:
            return "Try a longer time_limit, or loosen rows that make feasible points hard to find"
        if error.is_in_sight:
            return "They were on their way, so a longer time_limit should help"
        return (
            "They show no sign of meeting, so a longer time_limit may not help. Try fixing those "
            "variables with given= and sampling each case apart, or loosen the rows that hold them"
        )
    tries = [] if options.method in ("auto", "chain") else ['method="auto"']
    left = progress.seconds_left()
    if isinstance(error, DisagreementError):
        return (
            "Discard those. Call this sampler again, and its chains run longer; or change the seed"
        )
    if limits.seconds_left() > _EARLY:
        outlook = "More time would not help. "
        tries.append("a higher memory_limit")
    elif left is not None and left < _BEARABLE:
        assert options.time_limit is not None
        outlook = f"At this rate the rest takes {duration(left)}. "
        enough = float(f"{max(1, _MARGIN * (options.time_limit + left)):.2g}")
        tries.append(f"time_limit={enough:.0f}")
    elif progress.is_planning:
        pace = "Hardly any proposal was accepted"
        if left is not None:
            pace = f"At this rate the rest takes {duration(left)}"
        outlook = f"{pace}, so a longer limit may not help: `forecast` will tell. "
    else:
        outlook = ""
        tries.append("a longer time_limit")
    if not options.allows_chains:
        chains = "exact=False (--no-exact), which uses Markov chains where exact draws are slow"
        tries.append(chains if options.method == "auto" else f"that with {chains}")
    return f"{outlook}Try {', or '.join(tries)}"

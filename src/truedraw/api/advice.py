"""What to try after a LimitError."""

import time
from contextlib import suppress

import numpy as np

from truedraw._errors import LimitError
from truedraw._limits import Limits
from truedraw.api.costliest_rows import costliest_rows
from truedraw.api.distribution import Distribution
from truedraw.api.options import Options
from truedraw.api.progress import Progress, duration
from truedraw.api.sources import UnsettledError
from truedraw.engine.chain.ensemble import DisagreementError

_MARGIN = 2  # on an estimate of the time, for the limit that is suggested
_BEARABLE = 86400.0  # seconds
# Constraints are named only where that is quick, since the time limit has passed.
_NAMING_SECONDS = 0.25
_MOST_TERMS = 20_000
_NAMED = 3
_WITHOUT_HIDDEN = "stating the rules without the continuous variables, which cost an LP a point"


def advice(
    error: LimitError,
    options: Options,
    progress: Progress,
    limits: Limits,
    distribution: Distribution | None,
) -> str:
    """Whether more time would help, and the call that is likeliest to work on this model."""
    if isinstance(error, UnsettledError):
        return _for_chains(error, options, distribution)
    if isinstance(error, DisagreementError):
        return (
            "Discard those. Call this sampler again, and its chains run longer; or change the seed"
        )
    tries = [] if options.method in ("auto", "chain") else ['method="auto"']
    left = progress.seconds_left()
    is_far_off = False
    if not limits.has_expired:
        outlook = "More time would not help. "
        tries.append("a higher memory_limit")
        is_far_off = True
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
        is_far_off = True
    else:
        outlook = ""
        tries.append("a longer time_limit")
    if _asks_solver(distribution):
        tries.append(_WITHOUT_HIDDEN)
    elif not options.allows_chains:
        chains = "exact=False (--no-exact), which uses Markov chains where exact draws are slow"
        tries.append(chains if options.method == "auto" else f"that with {chains}")
    if is_far_off:
        tries.append(_loosening(distribution))
    return f"{outlook}Try {', or '.join(tries)}"


def _for_chains(error: UnsettledError, options: Options, distribution: Distribution | None) -> str:
    if error.is_in_sight:
        return "They were on their way, so a longer time_limit should help"
    # Models with few, scattered solutions defeat chains, and suit a search.
    tries = ['method="auto" with exact=False'] if options.method == "chain" else []
    if _asks_solver(distribution):
        tries.append(_WITHOUT_HIDDEN)
    if error.is_in_sight is None:
        return f"Try {', or '.join([*tries, 'a longer time_limit', _loosening(distribution)])}"
    tries += ["fixing those variables with given= and sampling each case apart"]
    return (
        "They show no sign of meeting, so a longer time_limit may not help. "
        f"Try {', or '.join([*tries, _loosening(distribution)])}"
    )


def _asks_solver(distribution: Distribution | None) -> bool:
    """Whether each point takes an LP, which makes chains slow too."""
    extensions = [part.target.extension for part in distribution.parts] if distribution else []
    return any(extension and extension.has_continuous for extension in extensions)


def _loosening(distribution: Distribution | None) -> str:
    names = []
    if distribution and distribution.model.A.nnz <= _MOST_TERMS:
        sizes = [float(part.target.program.A.nnz) for part in distribution.parts]
        soon = Limits(time.time() + _NAMING_SECONDS)
        with suppress(LimitError):
            names = costliest_rows(distribution, sizes, np.random.default_rng(0), soon)[:_NAMED]
    examples = f", such as {', '.join(map(repr, names))}" if names else ""
    return f"loosening the constraints that random points break most{examples}"

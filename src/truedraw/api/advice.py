"""Write the advice that follows a LimitError: whether more time would help, and what else to try.

It tells apart chains that did not converge, numbers that are too large, a limit on memory, slow but
steady drawing, and planning that found no usable envelope.
"""

import time
from contextlib import suppress

import numpy as np

from truedraw._errors import LimitError, PrecisionError
from truedraw._limits import Limits
from truedraw.api.costliest_rows import costliest_rows
from truedraw.api.distribution import Distribution
from truedraw.api.options import Options
from truedraw.api.progress import Progress, duration
from truedraw.api.sources import UnsettledError
from truedraw.engine.chain.ensemble import DisagreementError
from truedraw.engine.planner import GaveUpError

_TIME_MARGIN = 2  # the suggested time limit, as a multiple of the estimated time
_MAX_SUGGESTED_WAIT = 86400.0  # seconds
# Constraints are named only where that is quick, since the time limit has passed.
_NAMING_SECONDS = 0.25
_MAX_NAMING_TERMS = 20_000
_MAX_NAMED_ROWS = 3
_WITHOUT_CONTINUOUS = (
    "stating the rules without the continuous variables, which need an LP for each point"
)


def advice(
    error: LimitError,
    options: Options,
    progress: Progress,
    limits: Limits,
    distribution: Distribution | None,
    suggests_chains: bool = True,
) -> str:
    """Whether more time would help, and the call that is likeliest to work on this model."""
    if isinstance(error, PrecisionError):
        return "More time or memory would not help"
    if isinstance(error, UnsettledError):  # the chains never agreed
        return _chain_advice(error, options, distribution)
    if isinstance(error, DisagreementError):  # they agreed at first, and some samples were drawn
        return (
            "Discard those samples. Call this sampler again, and its chains run longer; "
            "or change the seed"
        )
    suggestions = [] if options.method in ("auto", "chain") else ['method="auto"']
    needed = progress.estimated_seconds()  # for the remaining samples
    suggests_loosening = False
    if isinstance(error, GaveUpError):
        outlook = "Planning gave up, as it does when there is no time_limit. "
        suggestions.append("a time_limit of some minutes, for which planning then goes on")
        suggests_loosening = True
    elif not limits.has_expired:  # so the limit that was reached is not the time
        outlook = "More time would not help. "
        suggestions.append("a higher memory_limit")
        suggests_loosening = True
    elif needed is not None and needed < _MAX_SUGGESTED_WAIT:
        assert options.time_limit is not None
        outlook = f"At this rate the rest takes {duration(needed)}. "
        # Rounded to two significant digits.
        enough = float(f"{max(1, _TIME_MARGIN * (options.time_limit + needed)):.2g}")
        suggestions.append(f"time_limit={enough:.0f}")
    elif needed is not None or progress.is_planning:
        pace = "Hardly any proposal was accepted"
        if needed is not None:
            pace = f"At this rate the rest takes {duration(needed)}"
        outlook = f"{pace}, so a longer limit may not help: `forecast` will tell. "
        suggests_loosening = True
    else:
        outlook = ""
        suggestions.append("a longer time_limit")
    if _needs_lp_per_point(distribution):
        suggestions.append(_WITHOUT_CONTINUOUS)
    elif suggests_chains and not options.allows_chains:
        chains = "exact=False (--no-exact), which uses Markov chains where exact draws are slow"
        suggestions.append(chains if options.method == "auto" else f'method="auto" with {chains}')
    if suggests_loosening:
        suggestions.append(_loosening_advice(distribution))
    return f"{outlook}Try {', or '.join(suggestions)}"


def _chain_advice(
    error: UnsettledError, options: Options, distribution: Distribution | None
) -> str:
    """The advice for chains that did not converge, by whether they were converging."""
    if error.is_converging:
        return "They were converging, so a longer time_limit should help"
    # Models with few, scattered solutions defeat chains, and suit a search.
    suggestions = ['method="auto" with exact=False'] if options.method == "chain" else []
    if _needs_lp_per_point(distribution):
        suggestions.append(_WITHOUT_CONTINUOUS)
    if error.is_converging is None:  # too few steps to tell
        suggestions += ["a longer time_limit", _loosening_advice(distribution)]
        return f"Try {', or '.join(suggestions)}"
    suggestions += ["fixing those variables with given= and sampling each case apart"]
    return (
        "They show no sign of converging, so a longer time_limit may not help. "
        f"Try {', or '.join([*suggestions, _loosening_advice(distribution)])}"
    )


def _needs_lp_per_point(distribution: Distribution | None) -> bool:
    """Whether each point takes an LP, which makes chains slow too."""
    extensions = [part.target.extension for part in distribution.parts] if distribution else []
    return any(extension and extension.has_continuous for extension in extensions)


def _loosening_advice(distribution: Distribution | None) -> str:
    """The suggestion to loosen constraints, with examples if they can be found quickly."""
    names = []
    if distribution and distribution.model.A.nnz <= _MAX_NAMING_TERMS:
        # A part's number of terms stands in for its time, which was not measured.
        sizes = [float(part.target.program.A.nnz) for part in distribution.parts]
        soon = Limits(deadline=time.time() + _NAMING_SECONDS)
        with suppress(LimitError):
            rng = np.random.default_rng(0)
            names = costliest_rows(distribution, sizes, rng, soon)[:_MAX_NAMED_ROWS]
    examples = f", such as {', '.join(map(repr, names))}" if names else ""
    return f"loosening the constraints that random points break most{examples}"

"""`forecast`: how many solutions there are, and how long exact samples would take.

It plans exact sampling briefly. It sums the model if that is quick, and otherwise estimates Z from
accepted proposals or, failing that, from chains. Z over the proposals' total weight is their
acceptance rate, even if none was ever accepted, and that gives the time. The *log gap* is
ln(envelope's mass / Z), so a sample takes exp(log gap) proposals.
"""

import math
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from truedraw._errors import LimitError, explained
from truedraw._limits import Limits
from truedraw.api.costliest_rows import costliest_rows
from truedraw.api.distribution import Distribution
from truedraw.api.options import Options, Seed, seed_sequence, whole_number
from truedraw.api.progress import WORK_SECONDS, duration
from truedraw.api.within import Within
from truedraw.engine import estimates, totals
from truedraw.engine.chain.ensemble import CHAINS, Chains
from truedraw.engine.chain.mass import log_mass, visible
from truedraw.engine.chain.space import RowSpace
from truedraw.engine.estimates import Estimate
from truedraw.engine.planner import Planner
from truedraw.engine.rejection import RejectionSampler
from truedraw.model import as_model
from truedraw.program.target import Target

# Budgets of work for the whole model. Parts share them by size, but each gets at least _MIN_SHARE.
_PLANNING_WORK = 1.5e9
_TUNING_WORK = 6e9
_ANNEALING_WORK = 1.5e9
_MIN_SHARE = 0.05
_EARLY_RATIO = 16  # the trend is measured between 1/16 of the planning and all of it
_MAX_PLANNING_WORK = 2e11  # about where envelopes fill the default memory
# The most that the log gap is assumed to fall with each doubling of the planning. A larger fall
# came from a new kind of envelope, and is not a trend.
_MAX_LOG_GAP_FALL = math.log(4)
_MIN_ACCEPTED, _MAX_ACCEPTED = 30, 10_000  # accepted proposals, from which ln Z is estimated
_TIMED_WORK = 2e7  # of the proposals that are timed on the clock
_UNKNOWN = Estimate(value=math.nan, variance=math.inf)
_Z_95 = 1.96
_SLOW_SECONDS = 60  # beyond this, chains are suggested
_MIN_LOG_GAP = 1e-9  # in nats, so that two gaps have a ratio
_ESTIMATING_SHARE = 0.25  # of the planning, for the proposals that estimate ln Z


@dataclass(frozen=True)
class Forecast:
    """`seconds` is for n exact samples, and infinite if none is in sight.

    `log_count` is ln of the number of solutions, within 1.96 `stderr` about 95% of the time; NaN if
    too few were found. `rows` names those that cost exact sampling most, worst first.
    """

    n: int
    seconds: float
    log_count: float
    stderr: float
    rows: list[str]

    def __str__(self) -> str:
        if math.isnan(self.log_count):
            solutions = "too few were found to estimate their number"
        else:
            solutions = f"about {_format_exp(self.log_count)}"
            if self.stderr:
                ends = (
                    _format_exp(self.log_count + sign * _Z_95 * self.stderr) for sign in (-1, 1)
                )
                solutions += f" (95% interval: {' to '.join(ends)})"
        lines = [f"Solutions: {solutions}", f"{self.n:,} exact samples: {duration(self.seconds)}"]
        if self.rows:
            lines.append(f"Costliest rows: {', '.join(self.rows)}")
        if self.seconds > _SLOW_SECONDS:
            lines.append("For samples from Markov chains instead, use exact=False (--no-exact).")
        return "\n".join(lines)


def forecast(
    problem: Any,
    n: int = 100,
    *,
    seed: Seed = None,
    beta: float = 0.0,
    weights: Any = None,
    within: Within = None,
    over: Any = None,
    time_limit: float | None = None,
    memory_limit: float | None = None,
) -> Forecast:
    """Within seconds, estimate what `sample(problem, n)` would take. Keywords are as there."""
    options = Options(
        beta=beta,
        method="auto",
        backend="highs",
        time_limit=time_limit,
        memory_limit=memory_limit,
        within=within,
        over=over,
        weights=weights,
    )
    limits = options.limits()
    n = whole_number(n, "n", least=1)
    model = as_model(problem, limits)
    rng = np.random.default_rng(seed_sequence(seed))
    start = time.time()
    try:
        distribution = Distribution(model, options, limits)
        setup_seconds = time.time() - start
        with distribution.explaining_infeasibility(limits):
            parts = _forecast_parts(distribution, n, rng, limits)
            seconds = [part.seconds for part in parts]
            rows = costliest_rows(distribution, seconds, rng, limits)
            if distribution.log_weight.any():  # Z is the count only without weights
                plain = replace(
                    distribution.user_model, log_weight=0 * distribution.user_model.log_weight
                )
                unweighted = Options(over=distribution.names)
                parts = _forecast_parts(Distribution(plain, unweighted, limits), 1, rng, limits)
    except LimitError as error:
        raise explained("no forecast", error, "Try a higher limit") from None
    log_count = sum((part.log_z for part in parts), Estimate(value=0, variance=0))
    return Forecast(
        n=n,
        seconds=setup_seconds + sum(seconds),
        log_count=log_count.value,
        stderr=math.sqrt(log_count.variance),
        rows=rows,
    )


@dataclass(frozen=True)
class _PartForecast:
    """One part's estimated ln Z, and the time that its samples would take."""

    log_z: Estimate
    seconds: float


def _forecast_parts(
    distribution: Distribution, n: int, rng: np.random.Generator, limits: Limits
) -> list[_PartForecast]:
    sizes = np.array([1 + part.target.program.A.nnz for part in distribution.parts])
    shares = np.maximum(sizes / max(1, sizes.sum()), _MIN_SHARE).tolist()
    pairs = zip(distribution.parts, shares, strict=True)
    return [_forecast_part(part, share, n, rng, limits) for part, share in pairs]


def _forecast_part(
    part: Planner, share: float, n: int, rng: np.random.Generator, limits: Limits
) -> _PartForecast:
    """Plan the part with its `share` of the budget, and extrapolate to n samples."""
    work = share * _PLANNING_WORK
    start = time.time()
    part.plan_within(n, work / _EARLY_RATIO, limits)
    earlier_sampler = part.status.sampler
    part.plan_within(n, work, limits)
    seconds_so_far = time.time() - start
    status = part.status
    sampler = status.sampler
    if earlier_sampler is None or sampler is None:
        raise LimitError("no envelope fits in memory_limit")
    # `is_measured` says that enough proposals were accepted to estimate their rate.
    can_afford_samples = status.is_measured and _MIN_ACCEPTED * sampler.work <= work
    if sampler.envelope.exact or can_afford_samples:
        log_z = _log_z_by_envelope(part, sampler, work, rng, limits)
    else:
        log_z = _log_z_by_chains(part.target, share, rng, limits)
    if math.isnan(log_z.value):
        if not status.is_measured:
            return _PartForecast(log_z, math.inf)
        log_z = Estimate(sampler.envelope.log_mass + math.log(sampler.rate), variance=1)

    # Assume that each doubling of the planning shrinks the log gap by the same factor, and take the
    # number of doublings that gives the least total time.
    log_gap = max(sampler.envelope.log_mass - log_z.value, _MIN_LOG_GAP)
    earlier_log_gap = max(earlier_sampler.envelope.log_mass - log_z.value, _MIN_LOG_GAP)
    shrink_factor = min(1, log_gap / earlier_log_gap) ** (1 / math.log2(_EARLY_RATIO))
    log_seconds_if_all_accepted = math.log(n * _proposal_seconds(sampler, rng, limits))
    doublings = np.arange(1 + math.log2(_MAX_PLANNING_WORK / work))
    planning_seconds = seconds_so_far + work * WORK_SECONDS * (2**doublings - 1)
    log_gaps = np.maximum(
        log_gap * shrink_factor**doublings, log_gap - _MAX_LOG_GAP_FALL * doublings
    )
    with np.errstate(over="ignore"):
        total_seconds = planning_seconds + np.exp(log_seconds_if_all_accepted + log_gaps)
    return _PartForecast(log_z, float(total_seconds.min()))


def _log_z_by_envelope(
    part: Planner, sampler: RejectionSampler, work: float, rng: np.random.Generator, limits: Limits
) -> Estimate:
    """ln Z: the exact sum if that is quick, and otherwise an estimate from the acceptance rate."""
    if not sampler.envelope.exact:
        with suppress(LimitError):
            return Estimate(totals.log_partition(part, limits, work / _EARLY_RATIO), variance=0)
    affordable = _ESTIMATING_SHARE * work / (1 + sampler.work)
    accepted = int(np.clip(affordable, _MIN_ACCEPTED, _MAX_ACCEPTED))
    return estimates.from_acceptance(sampler, accepted, rng, limits)


def _log_z_by_chains(
    target: Target, share: float, rng: np.random.Generator, limits: Limits
) -> Estimate:
    """ln Z from annealed chains, or _UNKNOWN if they are not ready within the budget.

    The chains are tuned, but not run until they agree: their disagreement shows in the error.
    """
    without_hidden = visible(target)
    chains = Chains(RowSpace(without_hidden, limits), rng, limits)
    while not chains.is_tuned and chains.space.spent < share * _TUNING_WORK:
        chains.advance(limits)
    if target.extension:  # with hidden variables, `log_mass` needs chains that do agree
        is_ready = chains.settle(share * _TUNING_WORK, limits)
    else:
        is_ready = len(chains.walkers) == CHAINS  # every chain has started
    if is_ready:
        with suppress(LimitError):
            return log_mass(target, chains, share * _ANNEALING_WORK, rng, limits)
    limits.check_time()
    return _UNKNOWN


def _proposal_seconds(sampler: RejectionSampler, rng: np.random.Generator, limits: Limits) -> float:
    """The measured time of one proposal."""
    max_proposals = 1 + int(_TIMED_WORK / sampler.proposal_work)
    start = time.perf_counter()
    proposed = sampler.accept(max_proposals, _MIN_ACCEPTED, rng, limits).proposed
    return (time.perf_counter() - start) / proposed


def _format_exp(log: float) -> str:
    """exp(log) as text, even where it would overflow a float."""
    if log < math.log(1e6):
        return f"{math.exp(log):,.0f}"
    exponent, fraction = divmod(log / math.log(10), 1)
    digits, _, carry = f"{10**fraction:.1e}".partition("e")  # 9.99 rounds to 1.0e+01
    return f"{digits}e{int(exponent) + int(carry)}"

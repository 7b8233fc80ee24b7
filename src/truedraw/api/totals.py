"""`count` and `log_partition`."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from truedraw._errors import InfeasibleError, LimitError
from truedraw._limits import Limits
from truedraw.api.distribution import Distribution
from truedraw.api.options import Options, Seed, seed_sequence, whole_number
from truedraw.api.sources import Chooser, has_rows
from truedraw.api.within import Within
from truedraw.engine import estimates, totals
from truedraw.engine.chain.ensemble import Chains
from truedraw.engine.chain.mass import log_mass, visible
from truedraw.engine.chain.space import RowSpace
from truedraw.engine.estimates import Estimate
from truedraw.engine.planner import Planner
from truedraw.model import as_model

_AUTO_WORK = 2e10  # "auto" spends this on the exact sum before it turns to an estimate
_MIN_ANNEALING = 5e5  # work for each of the n samples
_OTHER_WAYS = {"compile": 'method="auto"', "chain": "`forecast` for a rough figure"}


@dataclass(frozen=True)
class LogPartition:
    """ln Z. An estimate is within 1.96 `stderr` of the truth about 95% of the time."""

    value: float
    stderr: float
    exact: bool


def count(
    problem: Any,
    *,
    within: Within = None,
    over: Any = None,
    time_limit: float | None = None,
    memory_limit: float | None = None,
) -> int:
    """The exact number of feasible points; 0 if there are none. Keywords are as in `Sampler`."""
    options = Options(time_limit=time_limit, memory_limit=memory_limit, within=within, over=over)
    limits = options.limits()
    model = as_model(problem, limits)
    if model.log_weight.any():
        model = replace(model, log_weight=0 * model.log_weight)
    try:
        limits.check_time()
        parts = Distribution(model, options, limits).parts
        return math.prod(totals.count(part, limits) for part in parts)
    except InfeasibleError:
        return 0
    except LimitError as error:
        raise LimitError(
            f"no exact count: {error}. Try a higher limit, or log_partition for an estimate"
        ) from None


def log_partition(
    problem: Any,
    *,
    beta: float = 0.0,
    weights: Any = None,
    method: str = "auto",
    n: int = 1000,
    seed: Seed = None,
    backend: Any = "highs",
    within: Within = None,
    over: Any = None,
    time_limit: float | None = None,
    memory_limit: float | None = None,
) -> LogPartition:
    """ln of the total weight of the feasible points. Keywords are as in `Sampler`.

    "auto" is exact where the model compiles, and elsewhere estimates from the proposals needed for
    n samples. "compile" is exact or raises LimitError. The Gumbel methods use n perturbed maxima.
    "chain" anneals Markov chains for about as long as n of their samples take.
    """
    options = Options(
        beta, method, backend, time_limit, memory_limit, within, over, weights=weights
    )
    limits = options.limits()
    n = whole_number(n, "n", 10)
    seeds = seed_sequence(seed)
    model = as_model(problem, limits)
    rng = np.random.default_rng(seeds)
    try:
        distribution = Distribution(model, options, limits)
        chooser = Chooser(distribution, seeds)
        with distribution.naming_conflicts(limits):
            # Parts multiply, so each is summed or estimated by itself.
            results = [
                _by_chains(chooser, part, n, rng, limits)
                if method == "chain" and has_rows(part)
                else _without_chains(part, options, n, rng, limits)
                for part in distribution.parts
            ]
    except LimitError as error:
        advice = _OTHER_WAYS.get(method, 'a smaller n, or method="chain"')
        raise LimitError(f"no ln Z: {error}. Try a higher limit, or {advice}") from None
    value = math.fsum([distribution.log_constant, *(result.value for result in results)])
    variance = sum(result.variance for result in results)
    return LogPartition(value, math.sqrt(variance), exact=variance == 0)


def _by_chains(
    chooser: Chooser, part: Planner, n: int, rng: np.random.Generator, limits: Limits
) -> Estimate:
    """ln Z of one part, by annealing. Weights on hidden variables take a second set of chains."""
    chains = chooser.settled(
        part, Chains(RowSpace(visible(part.target), limits), rng, limits), limits
    )
    work = n * max(chains.record_work, _MIN_ANNEALING)
    whole = None
    if part.target.extension and part.target.extension.weight.any():
        whole = chooser.settled(part, Chains(RowSpace(part.target, limits), rng, limits), limits)
    return log_mass(part.target, chains, work, rng, limits, whole)


def _without_chains(
    planner: Planner, options: Options, n: int, rng: np.random.Generator, limits: Limits
) -> Estimate:
    """ln Z of one part: from Gumbel maxima, an exact sum, or an acceptance rate."""
    if options.searches:
        return estimates.from_maxima(options.plan_searches(planner, n, limits), n, rng, limits)
    if options.method == "compile":
        return Estimate(totals.log_partition(planner, limits), 0.0)
    try:
        return Estimate(totals.log_partition(planner, limits, _AUTO_WORK), 0.0)
    except LimitError:
        limits.check_time()  # unless time is up, fall back on an estimate
    return estimates.from_acceptance(planner.plan(n, limits), n, rng, limits)

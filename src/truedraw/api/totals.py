"""`count` and `log_partition`: the number of feasible points, and ln of their total weight, ln Z.

Each independent part is summed exactly if it compiles. Otherwise its ln Z is estimated from the
acceptance rate of proposals, from the maxima of Gumbel searches, or by annealed importance
sampling.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from truedraw._errors import InfeasibleError, LimitError, explained
from truedraw._limits import Limits
from truedraw.api.distribution import Distribution
from truedraw.api.options import Options, Seed, seed_sequence, whole_number
from truedraw.api.sources import SourceChooser, has_rows
from truedraw.api.within import Within
from truedraw.engine import estimates, totals
from truedraw.engine.chain.ensemble import Chains
from truedraw.engine.chain.mass import log_mass, visible
from truedraw.engine.chain.space import RowSpace
from truedraw.engine.estimates import Estimate
from truedraw.engine.planner import Planner
from truedraw.model import as_model
from truedraw.program.target import Target

_AUTO_WORK = 2e10  # "auto" spends this on the exact sum before it turns to an estimate
_MIN_ANNEALING_WORK = 5e5  # work for each of the n samples
_ADVICE_BY_METHOD = {"compile": 'method="auto"', "chain": "`forecast` for a rough figure"}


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
        advice = "Try a higher limit, or log_partition for an estimate"
        raise explained("no exact count", error, advice) from None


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
        beta=beta,
        method=method,
        backend=backend,
        time_limit=time_limit,
        memory_limit=memory_limit,
        within=within,
        over=over,
        weights=weights,
    )
    limits = options.limits()
    n = whole_number(n, "n", least=10)
    seeds = seed_sequence(seed)
    model = as_model(problem, limits)
    rng = np.random.default_rng(seeds)
    try:
        distribution = Distribution(model, options, limits)
        chooser = SourceChooser(distribution, seeds)
        with distribution.explaining_infeasibility(limits):
            # Parts multiply, so each is summed or estimated by itself.
            part_log_zs = [
                _log_z_by_chains(chooser, part, n, rng, limits)
                if method == "chain" and has_rows(part)
                else _log_z_without_chains(part, options, n, rng, limits)
                for part in distribution.parts
            ]
    except LimitError as error:
        advice = _ADVICE_BY_METHOD.get(method, 'a smaller n, or method="chain"')
        raise explained("no ln Z", error, f"Try a higher limit, or {advice}") from None
    value = math.fsum([distribution.log_constant, *(log_z.value for log_z in part_log_zs)])
    variance = sum(log_z.variance for log_z in part_log_zs)
    return LogPartition(value, math.sqrt(variance), exact=variance == 0)


def _log_z_by_chains(
    chooser: SourceChooser, part: Planner, n: int, rng: np.random.Generator, limits: Limits
) -> Estimate:
    """ln Z of one part, by annealing. Weights on hidden variables take a second set of chains."""

    def converged_chains(target: Target) -> Chains:
        return chooser.settle(part, Chains(RowSpace(target, limits), rng, limits), limits)

    without_hidden = visible(part.target)
    chains = converged_chains(without_hidden)
    work_per_sample = max(chains.record_work, _MIN_ANNEALING_WORK)
    chains_with_hidden = None
    if part.target.extension and part.target.extension.weight.any():
        chains_with_hidden = converged_chains(part.target)
    return log_mass(part.target, chains, n * work_per_sample, rng, limits, chains_with_hidden)


def _log_z_without_chains(
    planner: Planner, options: Options, n: int, rng: np.random.Generator, limits: Limits
) -> Estimate:
    """ln Z of one part: from Gumbel maxima, an exact sum, or an acceptance rate."""
    if options.uses_gumbel:
        return estimates.from_maxima(options.plan_searches(planner, n, limits), n, rng, limits)
    if options.method == "compile":
        return Estimate(totals.log_partition(planner, limits), variance=0.0)
    try:
        return Estimate(totals.log_partition(planner, limits, _AUTO_WORK), variance=0.0)
    except LimitError:
        limits.check_time()  # unless time is up, fall back on an estimate
    return estimates.from_acceptance(planner.plan(n, limits), n, rng, limits)

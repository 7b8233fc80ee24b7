"""Choose, for each independent part of a model, where its samples come from."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from truedraw._errors import LimitError
from truedraw._limits import Limits
from truedraw.api.blocks import Source
from truedraw.api.distribution import Distribution
from truedraw.api.options import Options
from truedraw.engine.chain.draws import ChainDraws
from truedraw.engine.chain.ensemble import CHAINS, Chains
from truedraw.engine.planner import Planner

_QUICK_WORK = 5e8  # exact draws that take no more than this are used without a look at chains
_CHAIN_SHARE = 3  # times the work of the exact plan goes to chains, until one of them succeeds
_GROWTH = 2


class UnsettledError(LimitError):
    """Chains did not come to agree. `is_in_sight` tells whether they were on their way."""

    is_in_sight = False


def sources(
    distribution: Distribution,
    options: Options,
    seeds: np.random.SeedSequence,
    n_jobs: int | None,
    limits: Limits,
) -> list[Source]:
    owed, chosen = distribution.asked, list[Source]()
    for part in distribution.parts:
        if options.searches:
            chosen.append(options.plan_searches(part, owed, limits))
        elif options.method == "compile":
            chosen.append(part.compiled(limits))
        elif not options.allows_chains or not has_rows(part):
            chosen.append(part.race(owed, limits))
        elif options.method == "chain":
            chosen.append(ChainDraws(settled_chains(distribution, part, seeds, n_jobs, limits)))
        else:
            chosen.append(_quicker(distribution, part, seeds, n_jobs, limits))
        # Each part may use what the envelopes before it have left.
        limits = limits.less(part.nbytes)
    return chosen


def has_rows(part: Planner) -> bool:
    """Whether a chain would have anything to do. Variables in no row are drawn directly."""
    program = part.target.program
    return bool(program.size and (program.A.nnz or part.target.extension))


def settled_chains(
    distribution: Distribution,
    part: Planner,
    seeds: np.random.SeedSequence,
    n_jobs: int | None,
    limits: Limits,
) -> Chains:
    chains = _chains(distribution, part, seeds, n_jobs, limits)
    with _naming_variables(distribution, part, chains):
        while not chains.settled:
            _check_patience(chains, limits)
            chains.advance(limits)
    return chains


def _quicker(
    distribution: Distribution,
    part: Planner,
    seeds: np.random.SeedSequence,
    n_jobs: int | None,
    limits: Limits,
) -> Source:
    """Exact planning and chains take turns, each with more work than before."""
    owed, work = distribution.asked, _QUICK_WORK
    if race := part.race_within(owed, work, limits):
        return race
    chains = _chains(distribution, part, seeds, n_jobs, limits)
    with _naming_variables(distribution, part, chains):
        while not chains.settle(_CHAIN_SHARE * work, limits):
            work *= _GROWTH
            if race := part.race_within(owed, work, limits):
                return race
            _check_patience(chains, limits)
    # Many samples can pay for an exact plan that a few could not.
    worth = max(owed, CHAINS) * chains.record_work / _CHAIN_SHARE
    return (part.race_within(owed, worth, limits) if worth > work else None) or ChainDraws(chains)


def _chains(
    distribution: Distribution,
    part: Planner,
    seeds: np.random.SeedSequence,
    n_jobs: int | None,
    limits: Limits,
) -> Chains:
    if part not in distribution.chains:
        rng = np.random.default_rng(seeds.spawn(1)[0])
        distribution.chains[part] = Chains(part.target, rng, limits)
    chains = distribution.chains[part]
    if n_jobs != 1:
        from joblib import effective_n_jobs

        chains.threads = effective_n_jobs(n_jobs)
    return chains


def _check_patience(chains: Chains, limits: Limits) -> None:
    if limits.deadline == math.inf and chains.space.spent > chains.patience:
        raise LimitError("the work allowed without a time_limit was spent")


@contextmanager
def _naming_variables(distribution: Distribution, part: Planner, chains: Chains) -> Iterator[None]:
    try:
        yield
    except LimitError as error:
        if chains.agreement is None:
            raise LimitError(f"{error} while {chains.phase}") from None
        columns = distribution.presolved.originals(distribution.parts.index(part), chains.slowest)
        names = ", ".join(dict.fromkeys(repr(distribution.model.names[j]) for j in columns))
        unsettled = UnsettledError(
            f"the chains do not agree on variables such as {names} "
            f"(R-hat {chains.agreement.rhat:.2f}), and {error}"
        )
        unsettled.is_in_sight = chains.agreement.is_in_sight
        raise unsettled from None

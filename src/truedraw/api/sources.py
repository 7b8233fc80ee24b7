"""Choose, for each independent part of a model, where its samples come from.

A *source* is a rejection sampler, a Gumbel search or Markov chains. With exact=False, exact
planning and chains take turns under growing budgets of work, and the first to be ready is used.
Chains have *settled* once they agree. A part's *portfolio* runs its kinds of chain side by side,
and their *patience* is the work after which they are given up if there is no time limit.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import numpy as np

from truedraw._errors import LimitError
from truedraw._limits import Limits
from truedraw.api.blocks import Source
from truedraw.api.distribution import Distribution
from truedraw.api.options import Options
from truedraw.api.progress import Progress
from truedraw.engine.chain.draws import ChainDraws
from truedraw.engine.chain.ensemble import CHAINS, Chains
from truedraw.engine.chain.portfolio import ChainPortfolio
from truedraw.engine.planner import Planner
from truedraw.presolve.sampled import shown_name

# Exact draws that take no more work than this are used without a look at chains.
_QUICK_WORK = 1.5e8
_PROMISING_FACTOR = 8  # on that work, if enough proposals were accepted to measure their rate
# The chains' work for each unit of exact planning. At this share, the whole takes at most twice as
# long as exact samples alone.
_CHAIN_SHARE = 0.75
_CONVERGING_CHAIN_SHARE = 8  # the same, while the chains are converging and no exact plan is near
_BUDGET_GROWTH = 1.25  # of the exact plan's work, at each of its turns
# An exact plan is near if its remaining work is within this many times the chains' work so far.
_HORIZON = 8
# The same with no measured acceptance rate. The work is then a compiler's guess, which tends to
# grow.
_GUESSED_HORIZON = 0.5
_DRAWING_SHARE = 1 / 3  # an exact plan may take this share of the work of drawing from chains
_OUT_OF_WORK = "the work allowed without a time_limit was spent"


class UnsettledError(LimitError):
    """Chains did not come to agree. `is_converging`: whether they were getting closer, if known."""

    is_converging: bool | None = None


@dataclass(frozen=True)
class SourceChooser:
    """Picks each part's source of samples for one call: an envelope, searches or chains."""

    distribution: Distribution
    seeds: np.random.SeedSequence
    n_jobs: int | None = 1
    progress: Progress = field(default_factory=lambda: Progress(0))

    def sources(self, options: Options, limits: Limits) -> list[Source]:
        """A source for each part, planned for all the samples asked so far."""
        n_samples = self.distribution.samples_asked
        chosen: list[Source] = []
        for part in self.distribution.parts:
            self.progress.follow(part)
            if options.uses_gumbel:
                chosen.append(options.plan_searches(part, n_samples, limits))
            elif options.method == "compile":
                chosen.append(part.compiled(limits))
            elif not options.allows_chains or not has_rows(part):
                chosen.append(part.plan(n_samples, limits))
            elif options.method == "chain":
                chosen.append(self._by_chains(part, limits))
            else:
                chosen.append(self._exact_or_chains(part, limits))
            # Each part may use what the envelopes before it have left.
            limits = limits.with_less_memory(part.nbytes)
        self.progress.start_drawing(sum(source.work for source in chosen))
        return chosen

    def settle(self, part: Planner, chains: Chains, limits: Limits) -> Chains:
        """Advance the chains until they agree, and return them."""
        self.progress.follow(chains)
        with self._naming_variables(part, lambda: chains):
            while not chains.settled:
                if limits.deadline == math.inf and chains.space.spent > chains.patience:
                    raise LimitError(_OUT_OF_WORK)
                chains.advance(limits)
        return chains

    def _by_chains(self, part: Planner, limits: Limits) -> ChainDraws:
        """Advance the part's portfolio until its best chains agree, and draw from those."""
        portfolio = self._portfolio(part, limits)
        with self._naming_variables(part, lambda: portfolio.best):
            while not portfolio.best.settled:
                if limits.deadline == math.inf and portfolio.is_out_of_patience:
                    raise LimitError(_OUT_OF_WORK)
                self._advance(portfolio, limits)
        return ChainDraws(portfolio.best)

    def _exact_or_chains(self, part: Planner, limits: Limits) -> Source:
        """An exact sampler or settled chains, whichever is ready first.

        Exact planning and chains take turns, each with more work than before.
        """
        n_samples = self.distribution.samples_asked
        work = _QUICK_WORK
        if sampler := part.plan_within(n_samples, work, limits):
            return sampler
        if part.status.is_measured:  # enough proposals were accepted to estimate their rate
            work *= _PROMISING_FACTOR
            if sampler := part.plan_within(n_samples, work, limits):
                return sampler
        portfolio = self._portfolio(part, limits)
        with self._naming_variables(part, lambda: portfolio.best):
            while not portfolio.best.settled:
                if limits.deadline == math.inf and portfolio.is_out_of_patience:
                    # Slow exact samples are better than none.
                    self.progress.follow(part)
                    with suppress(LimitError):
                        return part.plan(n_samples, limits)
                    raise LimitError(_OUT_OF_WORK)
                horizon = _HORIZON if part.status.is_measured else _GUESSED_HORIZON
                is_exact_near = part.foreseen_work(n_samples) <= horizon * portfolio.spent
                is_converging = portfolio.best.is_converging
                favours_chains = is_converging and not is_exact_near
                chain_share = _CONVERGING_CHAIN_SHARE if favours_chains else _CHAIN_SHARE
                if portfolio.spent < work * chain_share:
                    self._advance(portfolio, limits)
                    continue
                work *= _BUDGET_GROWTH
                if sampler := part.plan_within(n_samples, work, limits):
                    return sampler
        # Many samples can pay for an exact plan that a few could not.
        work_per_sample = portfolio.best.record_work
        affordable = _DRAWING_SHARE * max(n_samples, CHAINS) * work_per_sample
        sampler = part.plan_within(n_samples, affordable, limits) if affordable > work else None
        return sampler or ChainDraws(portfolio.best)

    def _advance(self, portfolio: ChainPortfolio, limits: Limits) -> None:
        self.progress.follow(portfolio.best)
        portfolio.advance(limits)

    def _portfolio(self, part: Planner, limits: Limits) -> ChainPortfolio:
        """The part's chains, which are started once and kept for later calls."""
        started = self.distribution.chains
        if part not in started:
            rng = np.random.default_rng(self.seeds.spawn(1)[0])
            started[part] = ChainPortfolio(part.target, part.structure, rng, limits)
        if self.n_jobs != 1:
            from joblib import effective_n_jobs  # slow to import

            started[part].use_threads(effective_n_jobs(self.n_jobs))
        return started[part]

    @contextmanager
    def _naming_variables(self, part: Planner, best: Callable[[], Chains]) -> Iterator[None]:
        """Turn a LimitError into an UnsettledError, which names the variables in dispute."""
        try:
            yield
        except LimitError as error:
            chains = best()
            if chains.agreement is None:
                raise UnsettledError(f"{error} while {chains.phase}") from None
            distribution = self.distribution
            part_index = distribution.parts.index(part)
            columns = distribution.presolved.originals(part_index, chains.suspects)
            labels = (repr(shown_name(distribution.model, j)) for j in columns)
            names = ", ".join(dict.fromkeys(labels))
            if chains.is_searching_modes:
                examples = f", such as those with other values of {names}" if names else ""
                trouble = f"the chains may have missed solutions{examples}"
            else:
                rhat = chains.agreement.rhat
                trouble = f"the chains do not agree on variables such as {names} (R-hat {rhat:.2f})"
            unsettled = UnsettledError(f"{trouble}, and {error}")
            unsettled.is_converging = chains.agreement.is_converging
            raise unsettled from None


def has_rows(part: Planner) -> bool:
    """Whether a chain would have anything to do. Variables in no row are drawn directly."""
    program = part.target.program
    return bool(program.size and (program.A.nnz or part.target.extension))

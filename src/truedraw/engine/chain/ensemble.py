"""Several chains from independent starts, run until they agree, and then thinned.

Everything is steered by counted work and by the seed, so the clock and the number of threads
never change a sample. Tuning ends before the first sample is taken.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy.sparse import csr_array, vstack

from truedraw._errors import LimitError
from truedraw._limits import Limits
from truedraw.engine.chain.agreement import MOST_RHAT, NAMED, RECORDS, Agreement, Trace
from truedraw.engine.chain.heights import best_height
from truedraw.engine.chain.mode_search import ModeSearch
from truedraw.engine.chain.penalties import Penalties, is_flat
from truedraw.engine.chain.protocol import Moves
from truedraw.engine.chain.repeats import Repeats
from truedraw.engine.chain.space import AnyWalker, Space
from truedraw.engine.chain.starts import Starts
from truedraw.engine.chain.walker import NEVER, Orders, Stretch
from truedraw.model import Ints
from truedraw.program.inequalities import Matrix

CHAINS = 8
HEIGHT = 8  # of the table of penalties, at first
_TUNING_ROUNDS = 12  # at most, before the first record
_LEAST_TUNING_ROUNDS = 3
_LEAST_ROUND = 3e5  # work of each chain in the first round of tuning
_ROUND_GROWTH = 1.3
_ROUNDS_A_DOUBLING = 3  # of the work so far; the penalties are tuned after each
_SAMPLE_CORRELATION = 0.02  # of the slowest statistic, between one chain's successive samples
_MOST_SAMPLE_CORRELATION = 0.2  # above what chance gives, so that samples are thinned further
_LOST = 200  # times the expected work, after which a chain is not coming back
_LEAST_PATIENCE = 1e10
_PATIENT_SWEEPS = 5e4
_HOPE = 8  # times the patience, for chains that are seen to be on their way
_FIRST_TRIAL = 5e8  # work, after which other heights are tried
_TRIAL_SHARE = 0.3  # of the work so far
_LEAST_SPACING = 8  # feasible steps between records
_RECORDS_A_SWEEP = 8  # to begin with; a sweep is a step for each variable
_MODE_SEARCH_PATIENCE = 4  # times the usual work of a record
_WEIGHT_LEVELS = 2**10  # to which the weights are rounded, where their sum is watched


class DisagreementError(LimitError):
    """Chains that had agreed no longer do. They can be settled again."""


class Chains:
    """A source of samples, once `settle` has returned True.

    `correlation` is that of the slowest statistic, between one chain's successive samples.
    """

    def __init__(self, space: Space, rng: np.random.Generator, limits: Limits) -> None:
        moves = space.moves
        if (needed := Trace.nbytes(CHAINS, moves.upper)) > limits.memory:
            raise LimitError(f"comparing chains takes {needed:,} bytes, more than memory_limit")
        self.space = space
        self.walkers: list[AnyWalker] = []
        self.penalties = Penalties.linear(1, HEIGHT)
        self.agreement: Agreement | None = None
        self.settled = False
        self.rhat = math.inf
        self.correlation = 1.0
        self.threads = 1

        self._rng = rng
        self._starts = Starts(self.space)
        self._mode_search: ModeSearch | None = None
        self._tuning_rounds = 0
        self._height_is_open = not self.space.hidden
        self._forms = _forms(moves)
        self._repeats = Repeats()
        self._trace = Trace(CHAINS, moves.upper)
        self._spacing = _LEAST_SPACING + len(moves.free) // _RECORDS_A_SWEEP
        self._step_work = math.inf  # of a feasible step, with the infeasible ones that lead to it
        self._stride = 1  # samples of a chain between records, once settled
        self._rounds = 0  # of samples, one from each chain

    @property
    def is_tuned(self) -> bool:
        return self._tuning_rounds >= _TUNING_ROUNDS

    @property
    def is_in_sight(self) -> bool:
        return self.agreement is not None and self.agreement.is_in_sight

    @property
    def phase(self) -> str:
        if len(self.walkers) < CHAINS:
            return f"starting chain {len(self.walkers) + 1} of {CHAINS}"
        if self.agreement is None:
            return "tuning the chains"
        if self._mode_search:
            return "looking for solutions that the chains have missed"
        return f"waiting for the chains to agree, R-hat {self.agreement.rhat:.2f}"

    @property
    def record_work(self) -> float:
        """The work from one of a chain's records to the next. Once settled, that of a sample."""
        return self._spacing * self._step_work

    @property
    def patience(self) -> float:
        """The work after which chains that do not agree are given up, if no time limit is set."""
        patience = _LEAST_PATIENCE + _PATIENT_SWEEPS * self.space.moves.sweep_work
        return patience * (_HOPE if self.is_in_sight else 1)

    @property
    def is_searching_modes(self) -> bool:
        """Whether they agree, and the search for what they have missed is unfinished."""
        return self._mode_search is not None

    @property
    def suspects(self) -> Ints:
        """Some of the target's variables that keep the chains from settling."""
        if self.agreement is None:
            return np.zeros(0, dtype=np.int64)
        variables = self._mode_search.unchanged if self._mode_search else self.agreement.slowest
        return self.space.coordinates.sources(variables[:NAMED])

    def settle(self, work: float, limits: Limits) -> bool:
        """Go on until the chains agree, or have spent about `work` in all."""
        while not self.settled and self.space.spent < work:
            self.advance(limits)
        return self.settled

    def advance(self, limits: Limits) -> None:
        """The next piece of settling."""
        if len(self.walkers) < CHAINS:
            self._add_walker(limits)
        elif not self.is_tuned:
            self._tune(limits)
        elif self._mode_search:
            self._search_modes(self._mode_search, limits)
        elif not self._trace.is_full:
            self._record(limits)
        else:
            self._judge(limits)

    def sample(self, rounds: int, rng: np.random.Generator, limits: Limits) -> Stretch:
        """`rounds` samples from each chain, in turn. They are watched for disagreement too."""
        orders = Orders(self._spacing, rounds, (rounds + 1) * _LOST * self.record_work)
        stretches = self.walk(self.penalties, [orders] * CHAINS, rng, limits)
        self.space.spent -= sum(stretch.work for stretch in stretches)  # only settling counts
        if any(len(stretch.points) < rounds for stretch in stretches):
            self._trace.clear()
            raise self._unsettled("a chain was caught among infeasible points")
        by_round = np.stack([stretch.points for stretch in stretches], axis=1)
        is_sticky = False
        for points in by_round:
            self._watch(points)
            is_sticky |= self._repeats.are_too_many(points)
        if is_sticky:
            self._spacing *= 2
        whole = Stretch.joined(stretches)
        points = by_round.reshape(rounds * CHAINS, -1)
        return Stretch(points, whole.histogram, whole.work, whole.accepted)

    def walk(
        self, penalties: Penalties, orders: list[Orders], rng: np.random.Generator, limits: Limits
    ) -> list[Stretch]:
        rngs = map(np.random.default_rng, rng.integers(2**63, size=(CHAINS, 2)))

        def walk(walker: AnyWalker, own: Orders, rng: np.random.Generator) -> Stretch:
            return walker.walk(self.space.moves, penalties, own, rng, limits)

        # What is learnt about hidden variables depends on the order of the questions.
        if self.threads == 1 or self.space.hidden:
            stretches = list(map(walk, self.walkers, orders, rngs))
        else:
            with ThreadPoolExecutor(min(self.threads, CHAINS)) as pool:
                stretches = list(pool.map(walk, self.walkers, orders, rngs))
        self.space.spent += sum(stretch.work for stretch in stretches)
        return stretches

    def _add_walker(self, limits: Limits) -> None:
        if walker := self._starts.attempt(self._rng, limits):
            self.walkers.append(walker)
            self.penalties = Penalties.linear(self._starts.slope, HEIGHT)

    def _tune(self, limits: Limits) -> None:
        budget = _LEAST_ROUND + self.space.moves.sweep_work
        budget *= _ROUND_GROWTH**self._tuning_rounds
        stretches = self.walk(
            self.penalties, [Orders(NEVER, 1, budget)] * CHAINS, self._rng, limits
        )
        self._tuning_rounds += 1
        self._retune(stretches)
        is_done = is_flat(_histogram(stretches)) or self.penalties.are_waived
        if self._tuning_rounds >= _LEAST_TUNING_ROUNDS and is_done:
            self._tuning_rounds = _TUNING_ROUNDS

    def _record(self, limits: Limits) -> None:
        budget = self.space.spent / (CHAINS * _ROUNDS_A_DOUBLING)
        orders = [Orders(self._spacing, RECORDS - int(had), budget) for had in self._trace.counts]
        stretches = self.walk(self.penalties, orders, self._rng, limits)
        for chain, stretch in enumerate(stretches):
            self._trace.add(chain, stretch.points)
        work = sum(stretch.work for stretch in stretches)
        self._step_work = work / max(1, _histogram(stretches)[0])
        if not self._trace.is_full:
            self._retune(stretches)

    def _retune(self, stretches: list[Stretch]) -> None:
        self.penalties = self.penalties.flattened(_histogram(stretches))
        if self.space.hidden:
            self.space.hidden.tune(self._spacing)

    def _judge(self, limits: Limits) -> None:
        self.agreement = self._trace.agreement(self._forms)
        if not self.agreement.holds:
            self._trace.halve()
            self._spacing *= 2
            if self.space.spent > _FIRST_TRIAL and self._height_is_open:
                self._try_heights(limits)
            return
        visited = self._trace.visited_region(partial(self.space.log_weights, limits=limits))
        points = self._trace.latest()
        self._mode_search = ModeSearch(self.space, visited, points, self._starts.work)
        self._trace.clear()

    def _search_modes(self, search: ModeSearch, limits: Limits) -> None:
        if elsewhere := search.step(partial(self._next_record, limits), self._rng, limits):
            self.walkers[self._rng.integers(CHAINS)] = elsewhere
            self._spacing *= 2  # in case it was only slow to come back
            self._mode_search = None
        elif search.is_done:
            self._mode_search = None
            self._thin()

    def _thin(self) -> None:
        assert self.agreement is not None
        records = math.log(_SAMPLE_CORRELATION, self.agreement.decay(self.agreement.noise))
        self._spacing = math.ceil(self._spacing * records)
        self.rhat = self.agreement.rhat
        self.correlation = self.agreement.decay(noise=0) ** records
        self.settled = True

    def _try_heights(self, limits: Limits) -> None:
        def walk(penalties: Penalties, orders: Orders) -> list[Stretch]:
            return self.walk(penalties, [orders] * CHAINS, self._rng, limits)

        work = _TRIAL_SHARE * self.space.spent / CHAINS
        height = self.penalties.height
        self.penalties = best_height(self.penalties, walk, work)
        # A trial that was long enough for the chains to forget is not worth repeating.
        self._height_is_open = self.penalties.height != height or not self.is_in_sight

    def _next_record(self, limits: Limits, walker: AnyWalker) -> Ints:
        orders = Orders(self._spacing, 1, _MODE_SEARCH_PATIENCE * self.record_work)
        stretch = walker.walk(self.space.moves, self.penalties, orders, self._rng, limits)
        self.space.spent += stretch.work
        return stretch.points

    def _watch(self, points: Ints) -> None:
        """Take one sample of each chain as further evidence."""
        self._rounds += 1
        if self._rounds % self._stride:
            return
        for chain, point in enumerate(points):
            self._trace.add(chain, point[None])
        if not self._trace.is_full:
            return
        self.agreement = self._trace.agreement(self._forms)
        if self.agreement.rhat > MOST_RHAT:
            raise self._unsettled("the chains stopped agreeing")
        self.rhat = max(self.rhat, self.agreement.rhat)
        if self._stride == 1:
            self.correlation = max(self.correlation, self.agreement.adjacent)
        if self.agreement.adjacent > _MOST_SAMPLE_CORRELATION:
            self._spacing *= 2
        self._trace.halve()
        self._stride *= 2

    def _unsettled(self, why: str) -> DisagreementError:
        self.settled = False
        self._spacing *= self._stride
        self._stride = 1
        return DisagreementError(why)


def _histogram(stretches: list[Stretch]) -> Ints:
    histogram: Ints = np.sum([stretch.histogram for stretch in stretches], axis=0)
    return histogram


def _forms(moves: Moves) -> Matrix:
    """Sums that can drift while no single variable shows it: the weight, the total, long rows."""
    # Whole numbers, so that rounding errors cannot look like a difference between chains.
    weight = np.rint(moves.c * _WEIGHT_LEVELS / (np.abs(moves.c).max() or 1))
    totals = csr_array(np.array([weight, np.ones(len(weight))]))
    return vstack([totals, moves.long_sums], format="csr")

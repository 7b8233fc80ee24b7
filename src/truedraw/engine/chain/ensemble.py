"""Run several Markov chains until they agree by R-hat, and then thin them to give samples.

Chains may break rows at a penalty. A *record* is a chain's point, saved once in so many feasible
steps (the *spacing*), and the *trace* holds the records. A *walker* is one chain, and a *stretch*
is what it did in one run.

*Settling* goes through phases: find a start for each chain, tune the penalties, fill the trace,
judge it, and search for missed modes. If either of the last two fails, the spacing doubles and
recording resumes.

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
from truedraw.engine.chain.agreement import MAX_NAMED_VARIABLES, MAX_RHAT, RECORDS, Agreement, Trace
from truedraw.engine.chain.heights import best_height
from truedraw.engine.chain.mode_search import ModeSearch
from truedraw.engine.chain.penalties import Penalties, is_flat
from truedraw.engine.chain.protocol import Moves
from truedraw.engine.chain.repeats import Repeats
from truedraw.engine.chain.space import AnyWalker, Space
from truedraw.engine.chain.starts import Starts
from truedraw.engine.chain.walker import Stretch, WalkRequest
from truedraw.model import Ints
from truedraw.program.inequalities import Matrix

CHAINS = 8
_FIRST_HEIGHT = 8  # the largest total violation in the table of penalties, at first
_MAX_TUNING_ROUNDS = 12  # before the first record
_MIN_TUNING_ROUNDS = 3
_FIRST_ROUND_WORK = 3e5  # work of each chain in the first round of tuning
_ROUND_GROWTH = 1.3
_ROUNDS_PER_DOUBLING = 3  # rounds of recording in which the work doubles; each ends with tuning
_SAMPLE_CORRELATION = 0.02  # of the slowest statistic, between one chain's successive samples
_MAX_SAMPLE_CORRELATION = 0.2  # above what chance gives, so that samples are thinned further
# After this many times the expected work, a chain counts as stuck among infeasible points.
_STUCK_FACTOR = 200
_MIN_PATIENCE = 1e10  # the work before giving up, plus that of _PATIENT_SWEEPS sweeps
_PATIENT_SWEEPS = 5e4
_CONVERGING_FACTOR = 8  # times that work, for chains whose correlations are seen to decay
_HEIGHT_TRIAL_AFTER = 5e8  # the work after which other heights of the table are tried
_HEIGHT_TRIAL_SHARE = 0.3  # the work of that trial, as a share of the work so far
_MIN_SPACING = 8  # feasible steps between records
_RECORDS_PER_SWEEP = 8  # to begin with; a sweep is a step for each variable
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
        self.penalties = Penalties.linear(slope=1, height=_FIRST_HEIGHT)
        self.agreement: Agreement | None = None
        self.settled = False
        self.rhat = math.inf
        self.correlation = 1.0
        self.threads = 1

        self._rng = rng
        self._starts = Starts(self.space)
        self._mode_search: ModeSearch | None = None
        self._tuning_rounds = 0
        self._may_change_height = not self.space.hidden
        self._watched_sums = _watched_sums(moves)
        self._repeats = Repeats()
        self._trace = Trace(CHAINS, moves.upper)
        self._spacing = _MIN_SPACING + len(moves.free) // _RECORDS_PER_SWEEP
        self._feasible_step_work = math.inf  # includes the infeasible steps that lead to it
        self._stride = 1  # samples of a chain between records, once settled
        self._rounds = 0  # of samples, one from each chain

    @property
    def is_tuned(self) -> bool:
        return self._tuning_rounds >= _MAX_TUNING_ROUNDS

    @property
    def is_converging(self) -> bool:
        """Whether autocorrelations are seen to decay, so that a longer run should agree."""
        return self.agreement is not None and self.agreement.is_converging

    @property
    def phase(self) -> str:
        """What the chains are doing now, in words for the user."""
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
        return self._spacing * self._feasible_step_work

    @property
    def patience(self) -> float:
        """The work after which chains that do not agree are given up, if no time limit is set."""
        patience = _MIN_PATIENCE + _PATIENT_SWEEPS * self.space.moves.sweep_work
        return patience * (_CONVERGING_FACTOR if self.is_converging else 1)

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
        return self.space.coordinates.sources(variables[:MAX_NAMED_VARIABLES])

    def settle(self, work: float, limits: Limits) -> bool:
        """Go on until the chains agree, or have spent about `work` in all."""
        while not self.settled and self.space.spent < work:
            self.advance(limits)
        return self.settled

    def advance(self, limits: Limits) -> None:
        """Do the next piece of work in the present phase of settling."""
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
        budget = (rounds + 1) * _STUCK_FACTOR * self.record_work
        request = WalkRequest(spacing=self._spacing, count=rounds, budget=budget)
        stretches = self.walk(self.penalties, [request] * CHAINS, rng, limits)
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
        self,
        penalties: Penalties,
        requests: list[WalkRequest],
        rng: np.random.Generator,
        limits: Limits,
    ) -> list[Stretch]:
        """Run each chain on its own request, with its own generator."""
        rngs = map(np.random.default_rng, rng.integers(2**63, size=(CHAINS, 2)))

        def walk(walker: AnyWalker, request: WalkRequest, rng: np.random.Generator) -> Stretch:
            return walker.walk(self.space.moves, penalties, request, rng, limits)

        # Chains share what they learn about hidden variables, so they must run in a fixed order.
        if self.threads == 1 or self.space.hidden:
            stretches = list(map(walk, self.walkers, requests, rngs))
        else:
            with ThreadPoolExecutor(min(self.threads, CHAINS)) as pool:
                stretches = list(pool.map(walk, self.walkers, requests, rngs))
        self.space.spent += sum(stretch.work for stretch in stretches)
        return stretches

    def _add_walker(self, limits: Limits) -> None:
        if walker := self._starts.try_start(self._rng, limits):
            self.walkers.append(walker)
            self.penalties = Penalties.linear(self._starts.penalty_weight, _FIRST_HEIGHT)

    def _tune(self, limits: Limits) -> None:
        """One round of flattening the histogram of violations, with no records taken."""
        budget = _FIRST_ROUND_WORK + self.space.moves.sweep_work
        budget *= _ROUND_GROWTH**self._tuning_rounds
        stretches = self.walk(
            self.penalties, [WalkRequest.unrecorded(budget)] * CHAINS, self._rng, limits
        )
        self._tuning_rounds += 1
        self._retune(stretches)
        is_done = is_flat(_histogram(stretches)) or self.penalties.are_waived
        if self._tuning_rounds >= _MIN_TUNING_ROUNDS and is_done:
            self._tuning_rounds = _MAX_TUNING_ROUNDS

    def _record(self, limits: Limits) -> None:
        """One round of filling the trace. The penalties are tuned again unless it is full."""
        budget = self.space.spent / (CHAINS * _ROUNDS_PER_DOUBLING)
        requests = [
            WalkRequest(spacing=self._spacing, count=RECORDS - int(count), budget=budget)
            for count in self._trace.counts
        ]
        stretches = self.walk(self.penalties, requests, self._rng, limits)
        for chain, stretch in enumerate(stretches):
            self._trace.add(chain, stretch.points)
        work = sum(stretch.work for stretch in stretches)
        feasible_steps = _histogram(stretches)[0]
        self._feasible_step_work = work / max(1, feasible_steps)
        if not self._trace.is_full:
            self._retune(stretches)

    def _retune(self, stretches: list[Stretch]) -> None:
        self.penalties = self.penalties.flattened(_histogram(stretches))
        if self.space.hidden:
            self.space.hidden.tune(self._spacing)

    def _judge(self, limits: Limits) -> None:
        """Test the full trace: search for modes if it passes, and double the spacing if not."""
        self.agreement = self._trace.agreement(self._watched_sums)
        if not self.agreement.holds:
            self._trace.halve()
            self._spacing *= 2
            if self.space.spent > _HEIGHT_TRIAL_AFTER and self._may_change_height:
                self._try_heights(limits)
            return
        visited = self._trace.visited_region(partial(self.space.log_weights, limits=limits))
        points = self._trace.latest()
        self._mode_search = ModeSearch(self.space, visited, points, mend_budget=self._starts.budget)
        self._trace.clear()

    def _search_modes(self, search: ModeSearch, limits: Limits) -> None:
        """One step of the search. A trial chain that does not come back replaces a random chain."""
        if stray := search.step(partial(self._next_record, limits), self._rng, limits):
            self.walkers[self._rng.integers(CHAINS)] = stray
            self._spacing *= 2  # in case it was only slow to come back
            self._mode_search = None
        elif search.is_done:
            self._mode_search = None
            self._thin()

    def _thin(self) -> None:
        """Settle, at the spacing at which the slowest correlation decays to _SAMPLE_CORRELATION."""
        assert self.agreement is not None
        decay = self.agreement.decay(self.agreement.noise)
        records_per_sample = math.log(_SAMPLE_CORRELATION, decay)
        self._spacing = math.ceil(self._spacing * records_per_sample)
        self.rhat = self.agreement.rhat
        self.correlation = self.agreement.decay(noise=0) ** records_per_sample
        self.settled = True

    def _try_heights(self, limits: Limits) -> None:
        """Halve or double the largest violation that chains are tuned to visit, if that helps."""

        def walk(penalties: Penalties, request: WalkRequest) -> list[Stretch]:
            return self.walk(penalties, [request] * CHAINS, self._rng, limits)

        work = _HEIGHT_TRIAL_SHARE * self.space.spent / CHAINS
        height = self.penalties.height
        self.penalties = best_height(self.penalties, walk, work)
        # Stop trying once a trial keeps the height, and the chains' correlations are seen to decay.
        self._may_change_height = self.penalties.height != height or not self.is_converging

    def _next_record(self, limits: Limits, walker: AnyWalker) -> Ints:
        """A trial chain's next record as one row, or no row if it takes too long."""
        budget = _MODE_SEARCH_PATIENCE * self.record_work
        request = WalkRequest(spacing=self._spacing, count=1, budget=budget)
        stretch = walker.walk(self.space.moves, self.penalties, request, self._rng, limits)
        self.space.spent += stretch.work
        return stretch.points

    def _watch(self, points: Ints) -> None:
        """Add one sample of each chain to the trace, and test it again whenever it is full."""
        self._rounds += 1
        if self._rounds % self._stride:
            return
        for chain, point in enumerate(points):
            self._trace.add(chain, point[None])
        if not self._trace.is_full:
            return
        self.agreement = self._trace.agreement(self._watched_sums)
        if self.agreement.rhat > MAX_RHAT:
            raise self._unsettled("the chains stopped agreeing")
        self.rhat = max(self.rhat, self.agreement.rhat)
        if self._stride == 1:
            self.correlation = max(self.correlation, self.agreement.lag1)
        if self.agreement.lag1 > _MAX_SAMPLE_CORRELATION:
            self._spacing *= 2
        self._trace.halve()
        self._stride *= 2

    def _unsettled(self, why: str) -> DisagreementError:
        """Go back to settling, and return the error to raise."""
        self.settled = False
        self._spacing *= self._stride
        self._stride = 1
        return DisagreementError(why)


def _histogram(stretches: list[Stretch]) -> Ints:
    """The steps of all chains at each total violation. Entry 0 counts the feasible ones."""
    histogram: Ints = np.sum([stretch.histogram for stretch in stretches], axis=0)
    return histogram


def _watched_sums(moves: Moves) -> Matrix:
    """Sums that can drift while no single variable shows it: log weight, total, long rows."""
    # Whole numbers, so that rounding errors cannot look like a difference between chains.
    log_weight = np.rint(moves.c * _WEIGHT_LEVELS / (np.abs(moves.c).max() or 1))
    totals = csr_array(np.array([log_weight, np.ones(len(log_weight))]))
    return vstack([totals, moves.long_sums], format="csr")

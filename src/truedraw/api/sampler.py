"""`sample`, `marginals` and `Sampler`: the public entry points for drawing samples.

A `Distribution` presolves the model into parts. For each call, `SourceChooser` picks a method for
each part, and `BlockDrawer` draws *blocks*: batches of samples, each from its own seed.
`Conditioner` handles `given`, and `distinct_blocks` handles replace=False.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace as changed
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from truedraw._errors import LimitError, ModelError, TruedrawError
from truedraw._limits import UNLIMITED, Limits
from truedraw.api.advice import advice
from truedraw.api.blocks import Block, BlockDrawer
from truedraw.api.condition import ValueCondition
from truedraw.api.distinct import distinct_blocks
from truedraw.api.distribution import Distribution
from truedraw.api.given import Conditioner
from truedraw.api.marginals import exact_or_sampled
from truedraw.api.match import Match, match
from truedraw.api.options import Options, Seed, whole_number
from truedraw.api.progress import Progress, Show, show_progress
from truedraw.api.samples import Samples, Stats
from truedraw.api.sharing import ForkAwareLock, Seeds
from truedraw.api.sources import SourceChooser
from truedraw.api.within import Within
from truedraw.backends import backend_name
from truedraw.engine.chain.draws import Mixing
from truedraw.engine.chain.ensemble import DisagreementError
from truedraw.engine.envelopes.protocol import Tally
from truedraw.model import Ints, as_model


class Sampler:
    """Draws exact, independent samples from a problem, and keeps its work.

    The problem is a model of PuLP, Pyomo, CP-SAT, CPMpy or gurobipy, a Model or a file. Threads may
    share a sampler, and take turns. A pickled one keeps its work, for the same release only.

    Args:
        seed: An int or a numpy Generator. The same calls with the same seed give the same samples.
        beta: 0 is uniform. Otherwise p(x) ∝ exp(β·objective) when maximising, and
            exp(−β·objective) when minimising. A model's `log_weight` always applies too.
        weights: By variable, a dict from values to weights, or a function of the value. A point's
            weight is multiplied by that of each value. A value that is not listed has 1.
        method: "auto", "compile", "gumbel" and "gumbel-plain" are exact. "chain" is not: it runs
            Markov chains on the same distribution until they agree.
        exact: False lets "auto" use chains for each part of the model where exact draws are slow.
        backend: The LP solver of the Gumbel search: "highs", "cbc", "glpk", "scip", "cplex", or a
            PuLP solver object.
        time_limit: Seconds for each call; past them, LimitError.
        memory_limit: Bytes for the envelopes, and for the samples of one call. 1.5 GB by default.
        within: Only points whose objective is within this gap of the optimum: 3.5, or "2%".
        over: Variables, names or patterns such as "x_*". Sample their assignments that extend to a
            feasible point.
        replace: False makes the samples of each call distinct.
        anytime: True lets a Gumbel search stop at its limit with a result that is not exact.
        n_jobs: Workers, as in joblib; None follows its configuration. The samples do not
            depend on it.
        progress: Whether to show a bar; by default, on a terminal once a run is slow. "lines"
            also prints a line now and then when there is no terminal.
    """

    _suggests_chains = True  # in its advice, since the caller can pass exact=False

    def __init__(
        self,
        problem: Any,
        *,
        seed: Seed = None,
        beta: float = 0.0,
        weights: Any = None,
        method: str = "auto",
        exact: bool = True,
        backend: Any = "highs",
        time_limit: float | None = None,
        memory_limit: float | None = None,
        within: Within = None,
        over: Any = None,
        replace: bool = True,
        anytime: bool = False,
        n_jobs: int | None = 1,
        progress: Show = None,
    ) -> None:
        start = time.time()
        if n_jobs is not None and (not isinstance(n_jobs, Integral) or not n_jobs):
            raise ModelError(f"n_jobs must be a number of workers, or -1 for all, not {n_jobs!r}")
        method = "gumbel" if anytime and method == "auto" else method
        options = Options(
            beta=beta,
            method=method,
            backend=backend,
            time_limit=time_limit,
            memory_limit=memory_limit,
            within=within,
            over=over,
            anytime=anytime,
            exact=exact,
            weights=weights,
        )
        # These two keywords are dropped, as they hold the user's variables, which may not pickle.
        self._options = changed(options, over=None, weights=None)
        self._seeds = Seeds(seed)
        self._lock = ForkAwareLock()
        self._replace = replace
        self._n_jobs = n_jobs
        self._progress = progress
        limits = options.limits()
        model = as_model(problem, limits)
        with self._with_advice(lambda: "while preparing the model", limits):
            self._distribution = Distribution(model, options, limits)
        self._conditioner = Conditioner(self._distribution, must_compile=method == "compile")
        self._unmatched_model = self._distribution.model  # without the weights that `match` adds
        self._setup_seconds = time.time() - start  # counted as part of the next call

    def sample(self, n: int = 1, *, given: Any = None) -> Samples:
        """Draw n samples. `given` has a value, a range or a set for some variables, this once."""
        n = whole_number(n, "n", least=0)
        self._check_memory(n)
        with self._lock:
            start = time.time() - self._setup_seconds
            # With n = 0, the setup time is left to be charged to a later call.
            limits = self._call_limits() if n else UNLIMITED
            block = self._gather(n, lambda: self._blocks(n, given, limits))
            return self._samples(block, time.time() - start)

    def batches(self, n: int, *, given: Any = None) -> Iterator[Samples]:
        """The same samples as `sample(n)`, a batch at a time, in constant memory."""
        start = time.time() - self._setup_seconds
        blocks = self._blocks(whole_number(n, "n", least=0), given, self._call_limits())
        for block in self._lock.iterate_locked(blocks):
            if len(block.gaps):
                yield self._samples(block, time.time() - start)
                start = time.time()
        if n == 0:
            yield self.sample(0)

    def reweight(self, log_weight: Any) -> None:
        """Replace the model's `log_weight`: one number a variable, or a mapping from variables."""
        with self._lock:
            self._distribution.reweight(log_weight, self._options.limits())
            self._unmatched_model = self._distribution.model

    def match(self, targets: Any, *, n: int = 2000) -> Match:
        """Reweight, with the most entropy, until the variables in `targets` have those means.

        A dict beside a variable has the chances of its values. Where the model does not compile,
        each round of the search draws n samples. Targets that cannot be met give the nearest that
        can, and `time_limit` the nearest so far, with a warning.
        """
        n = whole_number(n, "n", least=100)
        self._check_memory(n)
        with self._lock, self._estimating("while matching the means") as limits:
            draw = partial(self._draw_values, limits=limits)
            return match(self._distribution, self._unmatched_model, targets, draw, n, limits)

    def marginals(self, n: int = 2000, confidence: float = 0.95) -> Any:
        """As `Samples.marginals`: exact where the model compiles, and elsewhere from n samples."""
        n = whole_number(n, "n", least=2)
        with self._lock, self._estimating("while finding the means") as limits:

            def draw() -> Samples:
                self._check_memory(n)
                block = Block(self._draw_values(n, limits), gaps=np.zeros(n), tally=Tally())
                return self._samples(block, seconds=0.0)

            return exact_or_sampled(self._distribution, draw, confidence, limits)

    def _call_limits(self) -> Limits:
        """The limits of a call that starts now. The first call is charged the setup time."""
        limits = self._options.limits(self._setup_seconds)
        self._setup_seconds = 0.0
        return limits

    def _gather(self, n: int, draw: Callable[[], Iterator[Block]]) -> Block:
        """All n samples of `draw()` as one block.

        If chains stop agreeing on the way, their samples are dropped and the draw starts again,
        which runs them longer.
        """
        values = np.empty((n, len(self._distribution.names)), dtype=np.int64)
        gaps = np.zeros(n)
        while True:
            tally = Tally()
            mixing = None
            done = 0
            with suppress(DisagreementError):
                for block in draw():
                    rows = slice(done, done + len(block.gaps))
                    done = rows.stop
                    values[rows] = block.values
                    gaps[rows] = block.gaps
                    tally.add(block.tally)
                    mixing = Mixing.worst([mixing, block.mixing])
                return Block(values, gaps, tally, mixing)

    def _blocks(self, n: int, given: Any, limits: Limits) -> Iterator[Block]:
        """The blocks of one call, with its progress shown and advice added to a LimitError."""
        seeds = self._seeds.next()
        progress = Progress(n)
        condition = ValueCondition.of(given, self._distribution)
        if not n:
            return
        with (
            self._with_advice(
                lambda: f"with {progress.done} of {n} samples drawn", limits, progress
            ),
            show_progress(progress, self._progress),
        ):
            for block in self._draw(n, condition, seeds, progress, limits):
                progress.advance(len(block.gaps), block.tally)
                yield block

    def _draw(
        self,
        n: int,
        condition: ValueCondition | None,
        seeds: np.random.SeedSequence,
        progress: Progress,
        limits: Limits,
    ) -> Iterator[Block]:
        """The blocks of n samples under the condition, with or without replacement."""
        log_weight = self._distribution.log_weight

        def check_weights() -> None:
            """Plans that are already made keep their weights, but new ones would not."""
            if not np.array_equal(log_weight, self._distribution.log_weight):
                raise TruedrawError(
                    "the sampler was reweighted between two batches of one call, so the rest would "
                    "come from another distribution: call `batches` again after `reweight` or "
                    "`match`"
                )

        def prepared() -> AbstractContextManager[Distribution]:
            check_weights()
            if condition:
                return self._conditioner.replanned(condition, limits)
            return self._whole_model(limits)

        def independent(n: int) -> Iterator[Block]:
            check_weights()
            # Under a condition, rejection gives what it can cheaply, and new plans give the rest.
            if condition and self._options.method in ("auto", "compile"):
                for block in self._conditioner.draw_by_rejection(n, condition, seeds, limits):
                    n -= len(block.gaps)
                    yield block
            if n:
                with prepared() as distribution:
                    yield from self._independent_blocks(distribution, seeds, progress, limits, n)

        if self._replace:
            return independent(n)
        rng = np.random.default_rng(seeds.spawn(1)[0])
        return distinct_blocks(n, prepared, independent, self._options, rng, limits)

    @contextmanager
    def _whole_model(self, limits: Limits) -> Iterator[Distribution]:
        with self._distribution.explaining_infeasibility(limits):
            yield self._distribution

    def _draw_values(self, n: int, limits: Limits) -> Ints:
        """n draws with replacement, to estimate means from."""
        seeds = self._seeds.next()
        draw = partial(self._independent_blocks, self._distribution, seeds, Progress(n), limits, n)
        return self._gather(n, draw).values

    def _independent_blocks(
        self,
        distribution: Distribution,
        seeds: np.random.SeedSequence,
        progress: Progress,
        limits: Limits,
        n: int,
    ) -> Iterator[Block]:
        """Blocks of n independent samples.

        The plan is for all the samples asked so far, as a sampler in use tends to stay in use.
        """
        distribution.samples_asked += n
        chooser = SourceChooser(distribution, seeds, self._n_jobs, progress)
        sources = chooser.sources(self._options, limits)
        return BlockDrawer(distribution.restorer, sources).blocks(n, seeds, self._n_jobs, limits)

    def _check_memory(self, n: int) -> None:
        size = 8 * n * (len(self._distribution.names) + 1)  # each sample's values, and its gap
        if size > self._options.limits().memory:
            raise LimitError(
                f"{n} samples take {size:,} bytes, more than memory_limit: raise it, or stream "
                "them with Sampler.batches"
            )

    def _samples(self, block: Block, seconds: float) -> Samples:
        """Wrap a block as Samples, with the statistics of how it was drawn."""
        options = self._options
        tally = block.tally
        names = list(self._distribution.names)
        rate = min(1.0, tally.accepted / tally.proposed) if tally.proposed else 1.0
        backend = backend_name(options.backend)
        stats = Stats(
            method=options.method,
            backend=backend,
            seconds=seconds,
            lp_solves=tally.lp_solves,
            nodes=tally.nodes,
            acceptance_rate=rate,
        )
        # With method="chain", even a model that presolve leaves no rows in is not called exact.
        mixing = block.mixing  # the chains' convergence diagnostics
        if mixing is None and options.method == "chain":
            mixing = Mixing()
        if mixing is not None:
            ess = mixing.effective(len(block.gaps))
            stats = changed(stats, method="chain", rhat=mixing.rhat, ess=ess)
        values = np.ascontiguousarray(block.values, dtype=np.int64)
        return Samples(values, names, stats, block.gaps, self._distribution.user_model)

    @contextmanager
    def _estimating(self, where: str) -> Iterator[Limits]:
        """Give the limits of a call that estimates means, and add advice to its LimitError."""
        limits = self._call_limits()
        with self._with_advice(lambda: where, limits):
            yield limits

    @contextmanager
    def _with_advice(
        self, where: Callable[[], str], limits: Limits, progress: Progress | None = None
    ) -> Iterator[None]:
        """Add to a LimitError `where` it happened, and what to try next."""
        try:
            yield
        except LimitError as error:
            distribution = vars(self).get("_distribution")  # unset if preparing the model failed
            progress = progress or Progress(0)
            advised = advice(
                error, self._options, progress, limits, distribution, self._suggests_chains
            )
            kind = DisagreementError if isinstance(error, DisagreementError) else LimitError
            raise kind(f"{error}, {where()}. {advised}") from None


class ExactOnlySampler(Sampler):
    """A Sampler for a function that has no `exact` keyword, so that its errors do not offer one."""

    _suggests_chains = False


def sample(problem: Any, n: int = 1, *, given: Any = None, **keywords: Any) -> Samples:
    """Draw n exact, independent samples. The keywords are those of `Sampler` and its `sample`."""
    return Sampler(problem, **keywords).sample(n, given=given)


def marginals(problem: Any, n: int = 2000, confidence: float = 0.95, **keywords: Any) -> Any:
    """A DataFrame of each variable's `mean`, `low` and `high`. The keywords are `Sampler`'s.

    The three are equal where the mean is exact. Elsewhere they come from n samples.
    """
    return Sampler(problem, **keywords).marginals(n, confidence)

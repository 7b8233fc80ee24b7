"""`sample` and `Sampler`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np

from truedraw._errors import LimitError, ModelError
from truedraw._limits import Limits
from truedraw.api.blocks import Block, Drawer
from truedraw.api.distinct import distinct_blocks
from truedraw.api.distribution import Distribution, naming_conflicts
from truedraw.api.options import Options, Seed, seed_sequence, whole_number
from truedraw.api.progress import progress_bar
from truedraw.api.samples import Samples, Stats
from truedraw.backends import backend_name
from truedraw.engine.envelopes.protocol import Tally
from truedraw.engine.gumbel.searches import Searches
from truedraw.engine.race import Race
from truedraw.model import as_model


class Sampler:
    """Draws exact, independent samples from a PuLP problem, a Model or a file, and keeps its work.

    Args:
        seed: An int or a numpy Generator. The same calls with the same seed give the same samples.
        beta: 0 is uniform. Otherwise p(x) ∝ exp(β·objective) when maximising, and
            exp(−β·objective) when minimising. A model's `log_weight` always applies too.
        method: "auto", "compile", "gumbel" or "gumbel-plain". All are exact.
        backend: The LP solver of the Gumbel search: "highs", "cbc", "glpk", "scip", "cplex", or a
            PuLP solver object.
        time_limit: Seconds for each call; past them, LimitError.
        memory_limit: Bytes for the envelopes, and for the samples of one call. 1.5 GB by default.
        within: Only points whose objective is within this absolute gap of the optimum.
        over: Variables or their names. Sample their assignments that extend to a feasible point.
        replace: False makes the samples of each call distinct.
        anytime: True lets a Gumbel search stop at its limit with a result that is not exact.
        n_jobs: Worker processes, as in joblib. The samples do not depend on it.
        progress: Whether to show a bar; by default, on a terminal once a run is slow.
    """

    def __init__(
        self,
        problem: Any,
        *,
        seed: Seed = None,
        beta: float = 0.0,
        method: str = "auto",
        backend: Any = "highs",
        time_limit: float | None = None,
        memory_limit: float | None = None,
        within: float | None = None,
        over: Any = None,
        replace: bool = True,
        anytime: bool = False,
        n_jobs: int | None = 1,
        progress: bool | None = None,
    ) -> None:
        start = time.time()
        if n_jobs is not None and (not isinstance(n_jobs, Integral) or not n_jobs):
            raise ModelError(f"n_jobs must be a number of workers, or -1 for all, not {n_jobs!r}")
        method = "gumbel" if anytime and method == "auto" else method
        self._options = Options(
            beta, method, backend, time_limit, memory_limit, within, over, anytime
        )
        self._seeds, self._replace = seed_sequence(seed), replace
        self._n_jobs, self._progress, self._asked = n_jobs or 1, progress, 0
        limits = self._options.limits()
        with self._advising(lambda: "while preparing the model"):
            self._distribution = Distribution(as_model(problem), self._options, limits)
        self._setup_seconds = time.time() - start  # counted as part of the next call

    def sample(self, n: int = 1) -> Samples:
        """Draw n samples."""
        n, width = whole_number(n, "n", 0), len(self._distribution.names)
        start, tally, done = time.time() - self._setup_seconds, Tally(), 0
        self._check_room(n)
        values, gaps = np.empty((n, width), dtype=np.int64), np.zeros(n)
        for block in self._blocks(n):
            rows = slice(done, done := done + len(block.gaps))
            values[rows], gaps[rows] = block.values, block.gaps
            tally.add(block.tally)
        return self._samples(Block(values, gaps, tally), time.time() - start)

    def batches(self, n: int) -> Iterator[Samples]:
        """The same samples as `sample(n)`, a batch at a time, in constant memory."""
        start = time.time() - self._setup_seconds
        for block in self._blocks(whole_number(n, "n", 0)):
            if len(block.gaps):
                yield self._samples(block, time.time() - start)
                start = time.time()
        if n == 0:
            yield self.sample(0)

    def reweight(self, log_weight: Any) -> None:
        """Replace the model's `log_weight`: one number a variable, or a mapping from variables."""
        self._distribution.reweight(log_weight, self._options.limits())
        self._asked = 0

    def _blocks(self, n: int) -> Iterator[Block]:
        limits, self._setup_seconds = self._options.limits(self._setup_seconds), 0.0
        seeds, done = self._seeds.spawn(1)[0], 0
        if not n:
            return

        def independent(size: int) -> Iterator[Block]:
            return self._drawer(size, limits).blocks(size, seeds, self._n_jobs, limits)

        with (
            self._advising(lambda: f"with {done} of {n} samples drawn"),
            naming_conflicts(self._distribution.model, limits),
            progress_bar(n, self._progress) as advance,
        ):
            if self._replace:
                blocks = independent(n)
            else:
                rng = np.random.default_rng(seeds.spawn(1)[0])
                blocks = distinct_blocks(
                    n, self._distribution, independent, self._options, rng, limits
                )
            for block in blocks:
                advance(done := done + len(block.gaps))
                yield block

    def _drawer(self, n: int, limits: Limits) -> Drawer:
        """Plan for all the samples asked so far, as a sampler in use tends to stay in use."""
        distribution, options = self._distribution, self._options
        self._asked += n
        sources: list[Race | Searches] = []
        for part in distribution.parts:
            # Each part may use what the envelopes before it have left.
            if options.searches:
                sources.append(options.plan_searches(part, self._asked, limits))
            elif options.method == "compile":
                sources.append(part.compiled(limits))
            else:
                sources.append(part.race(self._asked, limits))
            limits = limits.less(part.nbytes)
        return Drawer(distribution.model, distribution.presolved, sources)

    def _check_room(self, n: int) -> None:
        size = 8 * n * (len(self._distribution.names) + 1)
        if size > self._options.limits().memory:
            raise LimitError(
                f"{n} samples take {size:,} bytes, more than memory_limit: raise it, or stream "
                "them with Sampler.batches"
            )

    def _samples(self, block: Block, seconds: float) -> Samples:
        options, tally, names = self._options, block.tally, list(self._distribution.names)
        rate = min(1.0, tally.accepted / tally.proposed) if tally.proposed else 1.0
        backend = backend_name(options.backend)
        stats = Stats(options.method, backend, seconds, tally.lp_solves, tally.nodes, rate)
        values = np.ascontiguousarray(block.values, dtype=np.int64)
        return Samples(values, names, stats, block.gaps, self._distribution.model)

    @contextmanager
    def _advising(self, progress: Callable[[], str]) -> Iterator[None]:
        try:
            yield
        except LimitError as error:
            other = 'method="auto", ' if self._options.method != "auto" else ""
            raise LimitError(
                f"{error}, {progress()}. Try {other}a higher limit, fewer samples, or a smaller "
                "or less tightly constrained model"
            ) from None


def sample(problem: Any, n: int = 1, **keywords: Any) -> Samples:
    """Draw n exact, independent samples. The keywords are those of `Sampler`."""
    return Sampler(problem, **keywords).sample(n)

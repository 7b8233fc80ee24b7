"""Draw blocks of samples from frozen envelopes. A block depends on its seed and size alone."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.api.restoring import Restorer
from truedraw.api.tasks import Tasks
from truedraw.engine.chain.draws import ChainDraws, Mixing
from truedraw.engine.envelopes.protocol import Tally
from truedraw.engine.gumbel.searches import Searches
from truedraw.engine.rejection import RejectionSampler
from truedraw.model import Floats

_BLOCK_WORK = 5e7
_BLOCK_CELLS = 2**18  # that stay in the processor's cache
_FEWEST_TOGETHER = 32  # samples, for which a pass over the rows costs little more than for one
_MOST_SAMPLES = 2**14
_TASK_WORK = 2e9
_TASK_CELLS = 2**23
_TASKS_A_THREAD = 4
_PROCESS_TASK_WORK = 8 * _TASK_WORK  # each takes a copy of the envelopes, so they are few and long

Source = RejectionSampler | Searches | ChainDraws


@dataclass(frozen=True, eq=False)
class Block:
    """`mixing` is None unless chains had a part in it."""

    values: NDArray[Any]
    gaps: Floats
    tally: Tally
    mixing: Mixing | None = None


def block_size(work: float, restorer: Restorer) -> int:
    """How many samples to draw at once, if each takes that much work."""
    width = len(restorer.presolved.known) + 1
    fitting = min(max(_BLOCK_CELLS / width, _FEWEST_TOGETHER), _TASK_CELLS / width)
    return max(1, int(min(_BLOCK_WORK / work, fitting, _MOST_SAMPLES)))


@dataclass(frozen=True, eq=False)
class Drawer:
    """One source for each part of a presolved model."""

    restorer: Restorer
    sources: list[Source]

    def blocks(
        self, n: int, seeds: np.random.SeedSequence, n_jobs: int | None, limits: Limits
    ) -> Iterator[Block]:
        """The same blocks in the same order for any `n_jobs`, and only a few in memory at once."""
        work = 1 + sum(source.work for source in self.sources)
        width = len(self.restorer.presolved.known) + 1
        size = block_size(work, self.restorer)
        orders = ((min(size, n - done), n - done, seeds.spawn(1)[0]) for done in range(0, n, size))
        # Chains carry their state from block to block, and share the work among threads instead.
        if n_jobs == 1 or n <= size or self._chains:
            yield from (self._block(*order, limits) for order in orders)
            return
        from joblib import Parallel, delayed, effective_n_jobs

        if self._runs_in_kernels:
            workers = "threads"
            tasks = _TASKS_A_THREAD * effective_n_jobs(n_jobs)
            task_work = _TASK_WORK
        else:
            workers = "processes"
            tasks = effective_n_jobs(n_jobs)
            task_work = _PROCESS_TASK_WORK
        most = max(1, int(min(task_work / work, _TASK_CELLS / width) / size))
        with Tasks(limits) as running, Parallel(n_jobs, prefer=workers, batch_size=1) as parallel:
            while wave := list(islice(orders, tasks * most)):
                ends = sorted({len(wave) * k // tasks for k in range(tasks + 1)})
                shares = (wave[start:end] for start, end in pairwise(ends))
                jobs = (partial(self._task, share) for share in shares)
                for blocks in parallel(map(delayed(running.run), jobs)):
                    yield from blocks

    @property
    def _chains(self) -> list[ChainDraws]:
        return [source for source in self.sources if isinstance(source, ChainDraws)]

    @property
    def _runs_in_kernels(self) -> bool:
        """Kernels release the GIL, so threads can share their envelopes, and start at once."""
        return all(
            isinstance(source, RejectionSampler) and not source.asks_extension
            for source in self.sources
        )

    def _task(self, orders: list[Any], limits: Limits) -> list[Block]:
        return [self._block(n, owed, seed, limits) for n, owed, seed in orders]

    def _block(self, n: int, owed: int, seed: np.random.SeedSequence, limits: Limits) -> Block:
        rng = np.random.default_rng(seed)
        tally = Tally()
        gaps = np.zeros(n)
        points = []
        stop = time.time() + limits.seconds_left() * n / owed  # for anytime searches: a fair share
        for done, source in enumerate(self.sources):
            if not isinstance(source, Searches):
                points.append(source.draw(n, rng, limits, tally))
                continue
            share = time.time() + (stop - time.time()) / (len(self.sources) - done)
            tops = list(source.tops(n, 1, rng, limits, tally, share))
            if not all(top.points for top in tops):
                raise InfeasibleError
            points.append(np.stack([top.points[0] for top in tops], axis=1))
            gaps += [top.gap for top in tops]
        mixing = Mixing.worst(chains.mixing for chains in self._chains)
        values = self.restorer.values(self.restorer.presolved.join(points, n))
        return Block(values, gaps, tally, mixing)

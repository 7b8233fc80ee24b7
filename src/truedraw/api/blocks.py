"""Draw samples in blocks, from one planned source for each part, on any number of workers.

A *block* is the samples drawn from one seed. It depends on that seed and its size alone, so the
result does not depend on the workers. A *task* is the blocks that a worker takes at once, and a
*wave* is the tasks that are handed to joblib together.
"""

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

# Blocks and tasks are limited by work and by *cells*: samples times variables.
_BLOCK_WORK = 5e7
_BLOCK_CELLS = 2**18  # this many stay in the processor's cache
_MIN_BLOCK_SAMPLES = 32  # a pass over the rows costs little more for this many than for one
_MAX_BLOCK_SAMPLES = 2**14
_TASK_WORK = 2e9
_TASK_CELLS = 2**23
_TASKS_PER_THREAD = 4
_PROCESS_TASK_WORK = 8 * _TASK_WORK  # each takes a copy of the envelopes, so they are few and long

Source = RejectionSampler | Searches | ChainDraws


@dataclass(frozen=True, eq=False)
class Block:
    """Some samples, one in each row of `values`, and how they were drawn.

    `gaps` has, for each, the nats that a stopped Gumbel search might still have gained: 0 if exact.
    `tally` counts proposals, nodes and LP solves. `mixing` has the chains' convergence diagnostics,
    and is None unless some part came from chains.
    """

    values: NDArray[Any]
    gaps: Floats
    tally: Tally
    mixing: Mixing | None = None


def block_size(work: float, restorer: Restorer) -> int:
    """How many samples to draw at once, if each takes that much work."""
    width = len(restorer.presolved.known) + 1
    by_cache = max(_BLOCK_CELLS / width, _MIN_BLOCK_SAMPLES)
    by_memory = min(by_cache, _TASK_CELLS / width)
    return max(1, int(min(_BLOCK_WORK / work, by_memory, _MAX_BLOCK_SAMPLES)))


@dataclass(frozen=True, eq=False)
class BlockDrawer:
    """Draws whole samples, from one source for each part of a presolved model."""

    restorer: Restorer
    sources: list[Source]

    def blocks(
        self, n: int, seeds: np.random.SeedSequence, n_jobs: int | None, limits: Limits
    ) -> Iterator[Block]:
        """Yield n samples in blocks, which are the same and in the same order for any `n_jobs`.

        Only a few blocks are in memory at once.
        """
        work = 1 + sum(source.work for source in self.sources)
        width = len(self.restorer.presolved.known) + 1
        size = block_size(work, self.restorer)
        # For each block: its size, the samples still owed when it starts, and its seed.
        requests = (
            (min(size, n - done), n - done, seeds.spawn(1)[0]) for done in range(0, n, size)
        )
        # Chains carry their state from block to block, and share the work among threads instead.
        if n_jobs == 1 or n <= size or self._chains:
            yield from (self._block(*request, limits) for request in requests)
            return
        from joblib import Parallel, delayed, effective_n_jobs  # slow to import

        if self._runs_in_kernels:
            workers = "threads"
            n_tasks = _TASKS_PER_THREAD * effective_n_jobs(n_jobs)
            task_work = _TASK_WORK
        else:
            workers = "processes"
            n_tasks = effective_n_jobs(n_jobs)
            task_work = _PROCESS_TASK_WORK
        blocks_per_task = max(1, int(min(task_work / work, _TASK_CELLS / width) / size))
        with Tasks(limits) as running, Parallel(n_jobs, prefer=workers, batch_size=1) as parallel:
            while wave := list(islice(requests, n_tasks * blocks_per_task)):
                # Split the wave evenly among the tasks.
                ends = sorted({len(wave) * k // n_tasks for k in range(n_tasks + 1)})
                shares = (wave[start:end] for start, end in pairwise(ends))
                jobs = (partial(self._task, share) for share in shares)
                for blocks in parallel(map(delayed(running.run), jobs)):
                    yield from blocks

    @property
    def _chains(self) -> list[ChainDraws]:
        return [source for source in self.sources if isinstance(source, ChainDraws)]

    @property
    def _runs_in_kernels(self) -> bool:
        """Whether all drawing is in C++, which releases the GIL.

        Threads then suit better than processes: they share the envelopes, and start at once.
        """
        return all(
            isinstance(source, RejectionSampler) and not source.tests_hidden_variables
            for source in self.sources
        )

    def _task(self, requests: list[Any], limits: Limits) -> list[Block]:
        return [self._block(n, owed, seed, limits) for n, owed, seed in requests]

    def _block(self, n: int, owed: int, seed: np.random.SeedSequence, limits: Limits) -> Block:
        """Draw n samples, of the `owed` that the call has still to draw."""
        rng = np.random.default_rng(seed)
        tally = Tally()
        gaps = np.zeros(n)
        points = []
        # Anytime searches share the time left: among blocks by size, and among parts equally.
        block_deadline = time.time() + limits.seconds_left() * n / owed
        for done, source in enumerate(self.sources):
            if not isinstance(source, Searches):
                points.append(source.draw(n, rng, limits, tally))
                continue
            parts_left = len(self.sources) - done
            part_deadline = time.time() + (block_deadline - time.time()) / parts_left
            # Each of n searches finds the one best point under its own Gumbel perturbation.
            results = list(source.tops(n, 1, rng, limits, tally, part_deadline))
            if not all(result.points for result in results):
                raise InfeasibleError
            points.append(np.stack([result.points[0] for result in results], axis=1))
            gaps += [result.gap for result in results]
        mixing = Mixing.worst(chains.mixing for chains in self._chains)
        values = self.restorer.values(self.restorer.presolved.join(points, n))
        return Block(values, gaps, tally, mixing)

"""Sampling without replacement: the top k points of one Gumbel perturbation.

Independent samples with their repeats left out are those same top points, in order, and are far
cheaper. When repeats take over, a search of the whole model finds the rest: the order of the points
not yet seen is independent of the past, so a fresh perturbation may decide it. That search
cannot use a shuffle envelope, which has no way to leave out the heavy points.

A sample's *gap* is the nats that a search stopped early might still have gained, and 0 if exact.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import replace

import numpy as np

from truedraw._errors import InfeasibleError, LimitError
from truedraw._limits import Limits
from truedraw.api.blocks import Block
from truedraw.api.distribution import Distribution
from truedraw.api.options import Options
from truedraw.engine import totals
from truedraw.engine.envelopes.protocol import Tally
from truedraw.engine.envelopes.shuffle import ShuffleEnvelope
from truedraw.engine.gumbel.searches import Searches
from truedraw.engine.planner import Planner

# Independent draws stop at this many for each distinct point found, plus the spare ones.
_MAX_DRAWS_PER_POINT = 100  # collecting all of n equally likely points takes about n·ln n draws
_SPARE_DRAWS = 10_000  # so that a few heavy points do not start a search
_BATCH = 1000  # draws at a time, until half the number drawn so far is larger
_COUNTING_WORK = 2e8  # for each part, to check that n points exist


def distinct_blocks(
    n: int,
    prepared: Callable[[], AbstractContextManager[Distribution]],
    independent: Callable[[int], Iterator[Block]],
    options: Options,
    rng: np.random.Generator,
    limits: Limits,
) -> Iterator[Block]:
    """Yield n distinct samples, in blocks.

    `independent(k)` yields k samples with replacement. `prepared()` gives the distribution, and is
    called only when that is needed, since under `given` it takes time to prepare.
    """
    seen: set[bytes] = set()
    widest_gap = 0.0

    def without_repeats(block: Block) -> Block:
        """The block without repeats, and with each gap raised to the widest so far.

        A stopped search biases every point after it, even if its own is left out as a repeat.
        """
        nonlocal widest_gap
        gaps = np.maximum(np.maximum.accumulate(block.gaps), widest_gap)
        widest_gap = gaps.max(initial=widest_gap)
        fresh = []
        for i, row in enumerate(block.values.astype(np.int64, order="C")):
            if len(seen) < n and (key := row.tobytes()) not in seen:
                seen.add(key)
                fresh.append(i)
        return replace(block, values=block.values[fresh], gaps=gaps[fresh])

    drawn = 0
    is_count_checked = options.uses_gumbel
    searches = None
    if options.uses_gumbel:
        with prepared() as distribution:
            _check_count(n, distribution, limits)
            searches = options.plan_searches(distribution.whole, n, limits)
    # Draw independently and drop repeats, unless there is a search that can find the top n.
    while len(seen) < n and (searches is None or isinstance(searches.envelope, ShuffleEnvelope)):
        if drawn >= _MAX_DRAWS_PER_POINT * len(seen) + _SPARE_DRAWS:
            break
        size = max(min(n - len(seen), _BATCH), drawn // 2)
        for block in independent(size):
            yield without_repeats(block)
            if len(seen) == n:
                return
        drawn += size
        # Most draws are repeats, so there may be fewer than n points in all.
        if not is_count_checked and drawn > 2 * len(seen):
            is_count_checked = True
            with prepared() as distribution:
                _check_count(n, distribution, limits)
    with prepared() as distribution:
        if not is_count_checked:
            _check_count(n, distribution, limits)
        searches = searches or options.plan_searches(distribution.whole, n, limits)
        if isinstance(searches.envelope, ShuffleEnvelope):
            searches = options.plan_searches(Planner(searches.target, shuffles=False), n, limits)
        yield without_repeats(_top_points(n, distribution, searches, rng, limits))
    assert len(seen) == n, "presolve keeps points one to one with samples"


def _top_points(
    n: int, distribution: Distribution, searches: Searches, rng: np.random.Generator, limits: Limits
) -> Block:
    """The top n points of one Gumbel perturbation."""
    tally = Tally()
    n_searches = 1
    (result,) = searches.tops(n_searches, n, rng, limits, tally, limits.deadline)
    if len(result.points) < n:
        if result.gap:
            raise LimitError(f"the search stopped with only {len(result.points)} distinct points")
        raise _too_few(len(result.points), n)
    values = distribution.restorer.values(np.stack(result.points, axis=1))
    return Block(values, gaps=np.full(n, result.gap), tally=tally)


def _check_count(n: int, distribution: Distribution, limits: Limits) -> None:
    """Refuse at once if a quick count shows that there are fewer than n points."""
    with suppress(LimitError):
        total = 1
        for part in distribution.parts:
            if (total := total * totals.count(part, limits, _COUNTING_WORK)) >= n:
                return
        if total < n:
            raise _too_few(total, n)


def _too_few(total: int, n: int) -> InfeasibleError:
    if not total:
        return InfeasibleError()  # `prepared` adds the message, which names the conflicting rows
    return InfeasibleError(
        f"{n} distinct samples were asked for, but only {total} exist: ask for at most {total}, "
        "or use replace=True"
    )

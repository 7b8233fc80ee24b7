"""Run one Markov chain in the C++ kernel, and keep its state between runs.

A *feasible step* is one that ends with no row broken. A *record* is the chain's point, saved at
every so many feasible steps. A *stretch* is what one run, or *walk*, produced.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from truedraw._limits import Limits
from truedraw.engine.chain.penalties import Penalties
from truedraw.engine.chain.protocol import Moves
from truedraw.model import Ints

SLICE_WORK = 5e7  # of one call of the kernel, after which limits and Ctrl-C are seen
_NEVER = 2**62  # a spacing at which no record is taken
_MAX_CELLS = 2**20  # numbers in the records from one call of the kernel


@dataclass(frozen=True)
class WalkRequest:
    """Record every `spacing`-th feasible step, for `count` records or `budget` of work at most."""

    spacing: int
    count: int
    budget: float

    @staticmethod
    def unrecorded(budget: float) -> "WalkRequest":
        """A walk that spends the whole budget, since its one record never comes."""
        return WalkRequest(spacing=_NEVER, count=1, budget=budget)


@dataclass(frozen=True, eq=False)
class Stretch:
    """What a chain did in one walk.

    `points` has a row for each record, `histogram` counts the steps at each total violation, and
    `accepted` counts the accepted moves.
    """

    points: Ints
    histogram: Ints
    work: float
    accepted: int

    @staticmethod
    def joined(stretches: Sequence["Stretch"]) -> "Stretch":
        return Stretch(
            np.concatenate([stretch.points for stretch in stretches]),
            np.sum([stretch.histogram for stretch in stretches], axis=0),
            sum(stretch.work for stretch in stretches),
            sum(stretch.accepted for stretch in stretches),
        )


@dataclass(eq=False)
class Walker:
    """A chain that ignores any hidden variables. Between walks, `point` may be infeasible."""

    point: Ints
    steps_since_record: int = field(default=0, init=False)  # feasible steps only

    def walk(
        self,
        moves: Moves,
        penalties: Penalties,
        request: WalkRequest,
        rng: np.random.Generator,
        limits: Limits,
    ) -> Stretch:
        """Continue the chain from `point` until the request is met, or its budget is spent."""
        chain = moves.chain(penalties, self.point, rng)
        final_work = chain.work + request.budget
        steps_to_record = max(1, request.spacing - self.steps_since_record)
        max_records = 1 + _MAX_CELLS // len(self.point)
        records = [np.empty((0, len(self.point)), dtype=np.int64)]
        records_left = request.count
        while records_left and chain.work < final_work:
            limits.check_time()
            budget = 1 + int(min(SLICE_WORK, final_work - chain.work))
            points, steps_to_record = chain.watch(
                steps_to_record, request.spacing, min(records_left, max_records), budget
            )
            records.append(points)
            records_left -= len(points)
        self.point = chain.point()
        self.steps_since_record = request.spacing - steps_to_record
        return Stretch(np.concatenate(records), chain.histogram(), chain.work, chain.accepted)

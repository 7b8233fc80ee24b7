"""One chain's state between calls of the kernel."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from truedraw._limits import Limits
from truedraw.engine.chain.penalties import Penalties
from truedraw.engine.chain.protocol import Moves
from truedraw.model import Ints

SLICE_WORK = 5e7  # of one call of the kernel, after which limits and Ctrl-C are seen
NEVER = 2**62  # a spacing at which no record is taken
_MAX_CELLS = 2**20  # of the records from one call of the kernel


@dataclass(frozen=True)
class Orders:
    """Record every `spacing`-th feasible step, until there are `count` or `budget` is spent."""

    spacing: int
    count: int
    budget: float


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
    point: Ints
    waited: int = field(default=0, init=False)  # feasible steps since the last record

    def walk(
        self,
        moves: Moves,
        penalties: Penalties,
        orders: Orders,
        rng: np.random.Generator,
        limits: Limits,
    ) -> Stretch:
        chain = moves.chain(penalties, self.point, rng)
        stop = chain.work + orders.budget
        wait = max(1, orders.spacing - self.waited)
        max_records = 1 + _MAX_CELLS // len(self.point)
        records = [np.empty((0, len(self.point)), dtype=np.int64)]
        owed = orders.count
        while owed and chain.work < stop:
            limits.check_time()
            budget = 1 + int(min(SLICE_WORK, stop - chain.work))
            points, wait = chain.watch(wait, orders.spacing, min(owed, max_records), budget)
            records.append(points)
            owed -= len(points)
        self.point = chain.point()
        self.waited = orders.spacing - wait
        return Stretch(np.concatenate(records), chain.histogram(), chain.work, chain.accepted)

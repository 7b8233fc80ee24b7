"""Look for a part of the feasible set that every chain has missed.

Chains that agree may all sit in one mode. So *scouts* are started where another is likeliest: at
the box's corners, at the heaviest points, and with each variable changed that never has been. If a
scout finds its way back, its start was merely rare: by detailed balance, what is quickly left and
never entered has little weight. If not, it is a stray, and the chains must agree with it too.

The search ends only when every such variable has been changed, or is proved to be constant.
"""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.engine.chain.agreement import Habitat
from truedraw.engine.chain.solver import Halfspace, heaviest_points, point_in, solver_work
from truedraw.engine.chain.space import AnyWalker, Space
from truedraw.engine.chain.starts import heavy_point, quench
from truedraw.model import Floats, Ints
from truedraw.program.inequalities import entry_rows

_ANNEALED_SCOUTS = 3
_RECORDS = 16  # within which a scout must come back
_CHANGES_A_SCOUT = 16
_FIRST_NODES = 50

# Walks a scout on, and gives its record in a row, or no row if it is lost.
NextRecord = Callable[[AnyWalker], Ints]


class _Change(NamedTuple):
    """A variable has always had this value, and might go past it in this direction."""

    variable: int
    value: int
    direction: int


class Scouting:
    """One search, a step at a time. `work` is what one attempt to mend a point may take."""

    def __init__(self, space: Space, habitat: Habitat, points: list[Ints], work: float) -> None:
        self._space = space
        self._habitat = habitat
        self._points = points
        self._work = work
        self._nodes = _FIRST_NODES
        self._has_seen_extremes = False
        self._open = deque(_changes(space, habitat))
        self._failures = 0  # of mending, since the solver was last asked

    @property
    def is_done(self) -> bool:
        return self._has_seen_extremes and not self._open

    @property
    def unchanged(self) -> Ints:
        """The variables that are neither known to be constant nor known to come back."""
        return np.array([change.variable for change in self._open], dtype=np.int64)

    def step(
        self, next_record: NextRecord, rng: np.random.Generator, limits: Limits
    ) -> AnyWalker | None:
        """A stray, if this step finds one."""
        if not self._has_seen_extremes:
            starts = self._extremes(rng, limits)
        elif self._is_solvers_turn:
            starts = self._solved(rng, limits)
        else:
            starts = self._mended(rng, limits)
        for start in starts:
            if scout := self._space.walker(start, limits):
                if not self._comes_back(scout, next_record, limits):
                    return scout
                self._open = deque(change for change in self._open if not _is_made(change, start))
        self._has_seen_extremes = True
        return None

    def _comes_back(self, scout: AnyWalker, next_record: NextRecord, limits: Limits) -> bool:
        """Whether it undoes each change that it started with, and gets to an ordinary point."""
        habitat = self._habitat
        lasting = habitat.departures(scout.point)
        for _ in range(_RECORDS):
            for record in next_record(scout):
                lasting &= habitat.departures(record)
                log_weight = self._space.log_weights(record[None], limits)[0]
                if not lasting.any() and habitat.holds(record, log_weight):
                    return True
        return False

    def _extremes(self, rng: np.random.Generator, limits: Limits) -> Iterator[Ints]:
        space = self._space
        landscape = space.landscape
        top = landscape.program.upper.astype(np.int64)
        corners = [0 * top, top]
        if landscape.c.any():
            corners += [heavy_point(landscape, rng, limits) for _ in range(_ANNEALED_SCOUTS)]
        for corner in corners:
            attempt = quench(landscape, corner, self._work, rng, limits)
            space.spent += attempt.work
            if attempt.point is not None:
                yield attempt.point
        yield from heaviest_points(space, self._habitat, limits)

    @property
    def _is_solvers_turn(self) -> bool:
        wasted = self._failures * self._work
        return self._failures >= len(self._open) or wasted >= solver_work(self._space, self._nodes)

    def _mended(self, rng: np.random.Generator, limits: Limits) -> Iterator[Ints]:
        """A chain's point with the next few changes made, and the rows that they break mended."""
        space = self._space
        point = self._points[rng.integers(len(self._points))]
        is_changed = False
        for _ in range(min(len(self._open), _CHANGES_A_SCOUT)):
            change = self._open[0]
            self._open.rotate(-1)
            broken = point.copy()
            broken[change.variable] = change.value + change.direction
            attempt = quench(space.landscape, broken, self._work, rng, limits, change.variable)
            space.spent += attempt.work
            if attempt.point is None or not space.walker(attempt.point, limits):
                self._failures += 1
                break
            point = attempt.point
            is_changed = True
        if is_changed:
            yield point

    def _solved(self, rng: np.random.Generator, limits: Limits) -> Iterator[Ints]:
        """A point with any open change made. If there is none, those changes are closed."""
        upper = self._space.landscape.program.upper
        # A variable at a bound can only move away from it, so the sum of many shows any change.
        at_bound = [change for change in self._open if change.value in (0, upper[change.variable])]
        asked = at_bound or [self._open[0]]
        form = np.zeros(len(upper))
        for change in asked:
            form[change.variable] = change.direction
        least = 1 + sum(change.direction * change.value for change in asked)
        try:
            point = point_in(self._space, Halfspace(form, least), self._nodes, rng, limits)
        except InfeasibleError:
            impossible = set(asked)
            self._open = deque(change for change in self._open if change not in impossible)
            return
        self._failures = 0
        if point is None:
            self._nodes *= 2
            self._work *= 2
        else:
            yield point


def _is_made(change: _Change, point: Ints) -> bool:
    return bool((point[change.variable] - change.value) * change.direction > 0)


def _changes(space: Space, habitat: Habitat) -> Iterator[_Change]:
    """Those of the variables with the most leverage first."""
    upper = space.landscape.program.upper
    order = np.argsort(-_leverage(space)[habitat.constants], kind="stable")
    for variable in habitat.constants[order].tolist():
        value = int(habitat.mean[variable])
        if value > 0:
            yield _Change(variable, value, -1)
        if value < upper[variable]:
            yield _Change(variable, value, +1)


def _leverage(space: Space) -> Floats:
    """The breach that changing each variable can cause. A switch between modes has a large one."""
    A = space.landscape.program.A
    units = space.landscape.units
    return np.bincount(A.indices, np.abs(A.data) / units[entry_rows(A)], A.shape[1]).astype(float)

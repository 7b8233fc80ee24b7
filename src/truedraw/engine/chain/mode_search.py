"""Look for a part of the feasible set that every chain has missed.

Chains that agree may all sit in one mode. So trial chains start where another is likeliest: at the
box's corners, at the heaviest points, and with each variable changed that never has been. If one
finds its way back, its start was merely rare: by detailed balance, what is quickly left and never
entered has little weight. If not, it may be in another mode, so the chains must agree with it too.

To *mend* a point is to search for a feasible one near it. Where that keeps failing, HiGHS is
asked instead. The search ends only when every variable that never changed has been changed, or is
proved to be constant.

The heaviest point need not be proved optimal, since that is out of reach for many models on which
chains mix well. So a mode can still be missed if no variable marks it, and neither annealing nor
HiGHS finds it as a heavy point.
"""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.engine.chain.agreement import VisitedRegion
from truedraw.engine.chain.annealing import heavy_point
from truedraw.engine.chain.protocol import Change
from truedraw.engine.chain.solver import Halfspace, heaviest_points, point_in, solver_work
from truedraw.engine.chain.space import AnyWalker, Space
from truedraw.model import Ints

_ANNEALED_STARTS = 3
_MAX_RETURN_RECORDS = 16  # within which a trial chain must come back
_CHANGES_PER_START = 16  # the most changes that are made in one trial start
_FIRST_NODE_LIMIT = 50  # of HiGHS's branch and bound

# Runs a trial chain to its next record. Returns that as one row, or no row if the work ran out.
NextRecord = Callable[[AnyWalker], Ints]


class ModeSearch:
    """One search, a step at a time.

    `points` has a point of each chain, and `mend_budget` is the work allowed to mend one point.
    """

    def __init__(
        self, space: Space, visited: VisitedRegion, points: list[Ints], mend_budget: float
    ) -> None:
        self._space = space
        self._visited = visited
        self._points = points
        self._mend_budget = mend_budget
        self._node_limit = _FIRST_NODE_LIMIT
        self._has_seen_extremes = False
        # Changes from which no chain has yet come back, and that are not proved impossible.
        self._untested = deque(_changes(space, visited))
        self._failures = 0  # of mending, at the present budget
        self._failed_work = 0.0  # of failed mends, since the solver was last asked

    @property
    def is_done(self) -> bool:
        return self._has_seen_extremes and not self._untested

    @property
    def unchanged(self) -> Ints:
        """The variables that are neither known to be constant nor known to come back."""
        return np.array([change.variable for change in self._untested], dtype=np.int64)

    def step(
        self, next_record: NextRecord, rng: np.random.Generator, limits: Limits
    ) -> AnyWalker | None:
        """A trial chain that did not come back, if this step finds one."""
        if not self._has_seen_extremes:
            starts = self._extremes(rng, limits)
        elif self._failed_work >= solver_work(self._space, self._node_limit):
            starts = self._starts_by_solver(rng, limits)
        else:
            starts = self._starts_by_mending(rng, limits)
        for start in starts:
            if trial := self._space.walker(start, limits):  # None if the start does not extend
                if not self._comes_back(trial, next_record, limits):
                    return trial
                self._untested = deque(
                    change for change in self._untested if not _is_made(change, start)
                )
        self._has_seen_extremes = True
        return None

    def _comes_back(self, trial: AnyWalker, next_record: NextRecord, limits: Limits) -> bool:
        """Whether the trial undoes each change it started with, and reaches the visited region."""
        visited = self._visited
        never_undone = visited.departures(trial.point)
        for _ in range(_MAX_RETURN_RECORDS):
            for record in next_record(trial):
                never_undone &= visited.departures(record)
                log_weight = self._space.log_weights(record[None], limits)[0]
                if not never_undone.any() and visited.contains(record, log_weight):
                    return True
        return False

    def _extremes(self, rng: np.random.Generator, limits: Limits) -> Iterator[Ints]:
        """Feasible starts near the box's corners, and at heavy points."""
        space = self._space
        moves = space.moves
        upper = moves.upper.astype(np.int64)
        corners = [np.zeros_like(upper), upper]
        if moves.c.any():
            corners += [heavy_point(moves, rng, limits) for _ in range(_ANNEALED_STARTS)]
        for corner in corners:
            outcome = moves.mend(corner, None, self._mend_budget, rng, limits)
            space.spent += outcome.work_spent
            if outcome.point is not None:
                yield outcome.point
        yield from heaviest_points(space, self._visited, limits)

    def _starts_by_mending(self, rng: np.random.Generator, limits: Limits) -> Iterator[Ints]:
        """A chain's point with the next few changes made, and the rows that they break mended."""
        space = self._space
        point = self._points[rng.integers(len(self._points))]
        is_changed = False
        for _ in range(min(len(self._untested), _CHANGES_PER_START)):
            change = self._untested[0]
            self._untested.rotate(-1)
            try:
                outcome = space.moves.mend(point, change, self._mend_budget, rng, limits)
            except InfeasibleError:
                self._untested.pop()  # the change is impossible, and was just rotated to the end
                space.spent += space.moves.sweep_work
                break
            space.spent += outcome.work_spent
            if outcome.point is None or not space.walker(outcome.point, limits):
                self._note_failure(outcome.work_spent)
                break
            point = outcome.point
            is_changed = True
        if is_changed:
            yield point

    def _note_failure(self, work: float) -> None:
        """Count a failed mend, and double the budget once every untested change has had a turn."""
        self._failed_work += max(work, self._mend_budget)
        self._failures += 1
        if self._failures >= len(self._untested):
            self._failures = 0
            self._mend_budget *= 2

    def _starts_by_solver(self, rng: np.random.Generator, limits: Limits) -> Iterator[Ints]:
        """A point from HiGHS with an untested change made. Drops changes proved impossible."""
        upper = self._space.moves.upper
        # A variable at a bound can only move away from it, so the sum of many shows any change.
        at_bound = [
            change for change in self._untested if change.value in (0, upper[change.variable])
        ]
        asked = at_bound or [self._untested[0]]
        form = np.zeros(len(upper))
        for change in asked:
            form[change.variable] = change.direction
        minimum = 1 + sum(change.direction * change.value for change in asked)
        try:
            point = point_in(self._space, Halfspace(form, minimum), self._node_limit, rng, limits)
        except InfeasibleError:
            impossible = set(asked)
            self._untested = deque(change for change in self._untested if change not in impossible)
            return
        self._failed_work = 0.0
        if point is None:
            self._node_limit *= 2
        else:
            yield point


def _is_made(change: Change, point: Ints) -> bool:
    """Whether the point's variable is past its old value, in the direction of the change."""
    return bool((point[change.variable] - change.value) * change.direction > 0)


def _changes(space: Space, visited: VisitedRegion) -> Iterator[Change]:
    """Each direction in which a variable that has been constant could move."""
    switches = space.moves.switches
    for variable in switches[np.isin(switches, visited.constants)].tolist():
        value = int(visited.mean[variable])
        if value > 0:
            yield Change(variable, value, -1)
        if value < space.moves.upper[variable]:
            yield Change(variable, value, +1)

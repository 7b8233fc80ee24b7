"""Move solutions apart, one at a time, by large neighbourhood search (Shaw, 1998).

A step takes one of the most crowded solutions, frees some of its variables, and asks HiGHS for the
values that put it farthest from its nearest neighbour. Many small solves get further than a few
whole ones: they can undo an early choice, and they end even where the whole model would not.
"""

from typing import Any

import numpy as np
from scipy.sparse import block_array, csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from truedraw._limits import Limits
from truedraw.backends.exploring import Explorer, MaxMin, Outcome
from truedraw.model import Floats, Ints, Model

_MEAN_WEIGHT = 0.3  # of the mean distance beside the least, since it makes room for the others
_NEIGHBOURS = 30  # the nearest solutions, which a step moves away from
_FIRST_FREED = 20
_RESIZING = 1.15  # of the number of variables freed, after each step
_FIRST_ITERATIONS = 200  # of the simplex method in a step, which sets how many are freed
_PATIENCE = 1.03  # the growth of those iterations with each step that gains nothing
_ITERATIONS_A_NODE = 10
_TRIES = 3  # to move a copy, before an exact search is asked
_STEPS_EACH = 40
# A solution has settled after so many steps in a row, with every variable free, found nothing.
_SETTLED_BINARY, _SETTLED = 1, 8
_PRECISION = 1e-6  # of a distance


class Spread:
    """n solutions, which all start as the optimum. The first stays there."""

    def __init__(
        self,
        model: Model,
        columns: Ints,
        box: tuple[Floats, Floats],
        optimum: Floats,
        n: int,
        rng: np.random.Generator,
        limits: Limits,
    ) -> None:
        self.box = box
        self._explorer = Explorer(model, limits)
        self._columns = columns
        self.units = 1 / np.maximum(box[1] - box[0], 1)[columns]
        self._rng = rng
        self._points = np.tile(optimum, (n, 1))
        self._distances = np.diag(np.full(n, np.inf))
        self._failures = np.zeros(n)  # steps since each last gained
        self._settled = np.zeros(n)
        self._enough = _SETTLED_BINARY if (self.units == 1).all() else _SETTLED
        self._steps_left = _STEPS_EACH * n
        self._freed = float(_FIRST_FREED)
        self._iterations = float(_FIRST_ITERATIONS)

    @property
    def least_distance(self) -> float:
        return float(self._distances.min())

    @property
    def can_improve(self) -> bool:
        return self._steps_left > 0 and bool((self._settled[1:] < self._enough).any())

    def distinct(self) -> Floats:
        """Their values of the chosen columns, without copies."""
        return np.delete(self._points, self._copies(), axis=0)[:, self._columns]

    def part_a_copy(self, limits: Limits) -> bool:
        """Whether a few steps, each freeing more, move a solution off another."""
        copy = self._copies()[0]
        self._place(copy, self._points[self._rng.integers(copy)])
        for tries in range(_TRIES + 1):
            everything = tries == _TRIES
            self._move(copy, len(self._columns) if everything else self._freed * 2**tries, limits)
            if copy not in self._copies():
                return True
        return False

    def replace_a_copy(self, point: Floats) -> None:
        self._place(self._copies()[0], point)

    def step(self, limits: Limits) -> None:
        """For a crowded solution, or for the next most crowded once that has failed a few times."""
        nearest = self._distances.min(axis=1)
        rank = np.argsort(np.argsort(nearest + _PRECISION * self._rng.random(len(nearest))))
        urgency = np.where(self._settled < self._enough, rank + 2 * self._failures, np.inf)
        self._move(1 + int(urgency[1:].argmin()), self._freed, limits)
        self._steps_left -= 1

    def _copies(self) -> Ints:
        return np.flatnonzero(np.tril(self._distances == 0).any(axis=1))

    def _move(self, k: int, freed: float, limits: Limits) -> None:
        start = self._points[k]
        goal = self._goal(k)
        lower, upper = (end.copy() for end in self.box)
        fixed = self._by_nearness(start, goal, limits)[int(freed) :]
        lower[fixed] = upper[fixed] = start[fixed]
        nodes = int(self._iterations / _ITERATIONS_A_NODE)
        outcome = self._explorer.improved(goal, start, (lower, upper), nodes, limits)
        before = self._distances[k].copy()
        if self._accept(k, outcome, limits):
            self._settled[:] = 0
        elif outcome.is_finished and not len(fixed):
            self._settled[k] += 1
        if self._distances[k].min() > before.min() + _PRECISION:
            self._failures[k] = 0
        else:
            self._failures[k] += 1
            self._iterations *= _PATIENCE
        resizing = _RESIZING if outcome.iterations < self._iterations else 1 / _RESIZING
        self._freed = float(np.clip(self._freed * resizing, 2, len(self._columns)))

    def _goal(self, k: int) -> MaxMin:
        """Each |x − other| as ±(x − other), with its present sign: equal now, and never more.

        Where the two are equal, x is to move in one direction for all, chosen by the room there.
        Once that gains nothing, the signs are those of a random point, so that x can pass others.
        """
        nearest = np.argsort(self._distances[k], kind="stable")[:-1][:_NEIGHBOURS]
        others = self._points[nearest][:, self._columns]
        own = self._points[k, self._columns]
        lower, upper = (end[self._columns] for end in self.box)
        if self._settled[k]:
            own = self._rng.uniform(lower, upper)
        room_below = (own - lower) * self.units
        outward = np.where(self._rng.random(len(own)) < room_below, -1, 1)
        slopes = np.where(own == others, outward, np.sign(own - others)) * self.units
        gains = np.zeros((len(others), self._points.shape[1]))
        gains[:, self._columns] = slopes
        return MaxMin(gains, -(slopes * others).sum(axis=1), _MEAN_WEIGHT)

    def _by_nearness(self, start: Floats, goal: MaxMin, limits: Limits) -> Ints:
        """The columns by their distance from a random one, along rows of random lengths.

        Half of the time, those that the LP would change come first (Danna and others, 2005).
        """
        rng = self._rng
        A = self._explorer.rows.A
        terms = np.diff(A.indptr)
        lengths = np.repeat(terms * rng.exponential(size=len(terms)), terms)
        edges = csr_array((lengths * rng.uniform(1, 1.5, A.nnz), A.indices, A.indptr), A.shape)
        graph: Any = block_array([[None, edges.T], [edges, None]], format="csr")
        columns = rng.permutation(self._columns)
        distances = dijkstra(graph, indices=columns[0])[columns]
        stays = np.zeros(len(columns), dtype=bool)
        asks_lp = rng.random() < 0.5 and self._freed < len(columns)
        if asks_lp and (relaxed := self._explorer.relaxed(goal, *self.box, limits)) is not None:
            stays = np.abs(relaxed - start)[columns] < _PRECISION
        return columns[np.lexsort((distances, stays))]

    def _accept(self, k: int, outcome: Outcome, limits: Limits) -> bool:
        """Take the point if it is feasible, and farther from the nearest others, in their order."""
        if outcome.point is None:
            return False
        new = np.sort(self._distances_from(k, np.rint(outcome.point)))[:-1]
        old = np.sort(self._distances[k])[:-1]
        gain = new[0] - old[0] + _MEAN_WEIGHT * (new - old)[:_NEIGHBOURS].mean()
        if new[0] < old[0] or (gain < _PRECISION and (old[0] or not new[0])):
            return False
        if (point := self._explorer.checked(outcome.point, limits)) is not None:
            self._place(k, point)
        return point is not None

    def _place(self, k: int, point: Floats) -> None:
        self._points[k] = point
        self._distances[k] = self._distances[:, k] = self._distances_from(k, point)

    def _distances_from(self, k: int, point: Floats) -> Floats:
        own = self._points[:, self._columns]
        distances: Floats = cdist([point[self._columns]], own, "cityblock", w=self.units)[0]
        distances[k] = np.inf
        return distances

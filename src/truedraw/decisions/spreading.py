"""Move solutions apart, one at a time, by large neighbourhood search (Shaw, 1998).

A step takes one of the most crowded solutions, frees some of its variables, and asks HiGHS for the
values that put it farthest from its nearest neighbour. Many small solves get further than a few
whole ones: they can undo an early choice, and they end even where the whole model would not.

A step's *objective* is that least distance, plus a small multiple of the mean distance to the
nearest solutions. A step is *fruitless* if it freed every variable and still found nothing better.
"""

from typing import Any

import numpy as np
from scipy.sparse import block_array, csr_array

from truedraw._limits import Limits
from truedraw.backends.exploring import Explorer, MaxMin, Outcome
from truedraw.model import Floats, Ints, Model

_MEAN_WEIGHT = 0.3  # of the mean distance beside the least, since it makes room for the others
_NEIGHBOURS = 30  # the nearest solutions, which a step moves away from
_FIRST_FREED = 20  # variables, in the first step
# A step has a budget of simplex iterations. After one that stays within it, more variables are
# freed by this factor, and otherwise fewer.
_RESIZING = 1.15
_FIRST_ITERATIONS = 200
_ITERATIONS_GROWTH = 1.03  # of the budget, with each step that gains nothing
_ITERATIONS_PER_NODE = 10
_PARTIAL_TRIES = 3  # to move a copy, before a last one with every variable free
_MAX_STEPS_PER_SOLUTION = 40
# A solution has settled after so many steps in a row, with every variable free, found nothing.
_SETTLED_BINARY, _SETTLED = 1, 8
_PRECISION = 1e-6  # of a distance


class Spread:
    """n solutions, which all start as the optimum. The first stays there.

    A *copy* is a solution that equals an earlier one. `box` has the variables' lower and upper
    bounds. Distance is the L1 norm over `columns`, weighted by `inverse_ranges`, which makes each
    variable's range count as 1.
    """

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
        self._explorer = Explorer(model, limits)  # runs short HiGHS searches, and checks the points
        self._columns = columns
        self.inverse_ranges = 1 / np.maximum(box[1] - box[0], 1)[columns]
        self._rng = rng
        self._points = np.tile(optimum, (n, 1))
        self._distances = np.diag(np.full(n, np.inf))
        self._failures = np.zeros(n)  # steps since each last gained
        self._fruitless_steps = np.zeros(n)  # with every variable free, since any solution moved
        self._steps_to_settle = _SETTLED_BINARY if (self.inverse_ranges == 1).all() else _SETTLED
        self._steps_left = _MAX_STEPS_PER_SOLUTION * n
        self._n_freed = float(_FIRST_FREED)
        self._iteration_budget = float(_FIRST_ITERATIONS)

    @property
    def least_distance(self) -> float:
        return float(self._distances.min())

    @property
    def can_improve(self) -> bool:
        return self._steps_left > 0 and bool(
            (self._fruitless_steps[1:] < self._steps_to_settle).any()
        )

    def distinct(self) -> Floats:
        """The solutions without their copies, a row each, over the chosen columns."""
        return np.delete(self._points, self._copies(), axis=0)[:, self._columns]

    def move_a_copy(self, limits: Limits) -> bool:
        """Try a few steps, each freeing more variables, to make a copy distinct. True if it is."""
        copy = self._copies()[0]
        self._place(copy, self._points[self._rng.integers(copy)])
        for tries in range(_PARTIAL_TRIES + 1):
            everything = tries == _PARTIAL_TRIES
            self._move(copy, len(self._columns) if everything else self._n_freed * 2**tries, limits)
            if copy not in self._copies():
                return True
        return False

    def replace_a_copy(self, point: Floats) -> None:
        self._place(self._copies()[0], point)

    def step(self, limits: Limits) -> None:
        """Try to move the most crowded solution, or the next once that has failed a few times."""
        nearest = self._distances.min(axis=1)
        # Rank 0 is the most crowded, with ties broken at random.
        rank = np.argsort(np.argsort(nearest + _PRECISION * self._rng.random(len(nearest))))
        queue_position = np.where(
            self._fruitless_steps < self._steps_to_settle, rank + 2 * self._failures, np.inf
        )
        k = 1 + int(queue_position[1:].argmin())  # solution 0 stays at the optimum
        self._move(k, self._n_freed, limits)
        self._steps_left -= 1

    def _copies(self) -> Ints:
        return np.flatnonzero(np.tril(self._distances == 0).any(axis=1))

    def _move(self, k: int, n_freed: float, limits: Limits) -> None:
        """One step for solution k, with `n_freed` variables free. It then adapts the step size."""
        start = self._points[k]
        objective = self._linearised_objective(k)
        lower, upper = (end.copy() for end in self.box)
        fixed = self._freeing_order(start, objective, limits)[int(n_freed) :]
        lower[fixed] = upper[fixed] = start[fixed]
        nodes = int(self._iteration_budget / _ITERATIONS_PER_NODE)
        outcome = self._explorer.improved(objective, start, (lower, upper), nodes, limits)
        before = self._distances[k].copy()
        if self._accept(k, outcome, limits):
            self._fruitless_steps[:] = 0
        elif outcome.is_finished and not len(fixed):
            self._fruitless_steps[k] += 1
        if self._distances[k].min() > before.min() + _PRECISION:
            self._failures[k] = 0
        else:
            self._failures[k] += 1
            self._iteration_budget *= _ITERATIONS_GROWTH
        resizing = _RESIZING if outcome.iterations < self._iteration_budget else 1 / _RESIZING
        self._n_freed = float(np.clip(self._n_freed * resizing, 2, len(self._columns)))

    def _linearised_objective(self, k: int) -> MaxMin:
        """A linear lower bound on the distances from solution k to its nearest neighbours.

        Each |x − other| becomes ±(x − other), with its present sign: equal now, and never more.
        Where the two are equal, x is to move in one direction for all, chosen by the room there.
        Once that gains nothing, the signs are those of a random point, so that x can pass others.
        """
        # Solution k sorts last, since its distance from itself is stored as infinite.
        nearest = np.argsort(self._distances[k], kind="stable")[:-1][:_NEIGHBOURS]
        others = self._points[nearest][:, self._columns]
        current = self._points[k, self._columns]
        lower, upper = (end[self._columns] for end in self.box)
        if self._fruitless_steps[k]:
            current = self._rng.uniform(lower, upper)
        room_below = (current - lower) * self.inverse_ranges
        outward = np.where(self._rng.random(len(current)) < room_below, -1, 1)
        coefficients = (
            np.where(current == others, outward, np.sign(current - others)) * self.inverse_ranges
        )
        gains = np.zeros((len(others), self._points.shape[1]))
        gains[:, self._columns] = coefficients
        return MaxMin(
            gains, constants=-(coefficients * others).sum(axis=1), mean_weight=_MEAN_WEIGHT
        )

    def _freeing_order(self, start: Floats, objective: MaxMin, limits: Limits) -> Ints:
        """The columns in the order in which to free them.

        That is by their distance from a random one, in the graph of variables and rows with random
        edge lengths. Half of the time, those that the LP would change come first, as in RINS (Danna
        and others, 2005).
        """
        from scipy.sparse.csgraph import dijkstra  # slow to import

        rng = self._rng
        A = self._explorer.rows.A
        terms = np.diff(A.indptr)
        lengths = np.repeat(terms * rng.exponential(size=len(terms)), terms)
        edges = csr_array((lengths * rng.uniform(1, 1.5, A.nnz), A.indices, A.indptr), A.shape)
        graph: Any = block_array([[None, edges.T], [edges, None]], format="csr")
        columns = rng.permutation(self._columns)
        distances = dijkstra(graph, indices=columns[0])[columns]
        stays = np.zeros(len(columns), dtype=bool)
        asks_lp = rng.random() < 0.5 and self._n_freed < len(columns)
        if (
            asks_lp
            and (relaxed := self._explorer.relaxed(objective, *self.box, limits)) is not None
        ):
            stays = np.abs(relaxed - start)[columns] < _PRECISION
        return columns[np.lexsort((distances, stays))]

    def _accept(self, k: int, outcome: Outcome, limits: Limits) -> bool:
        """Move solution k to the outcome's point if that is feasible and better. True if it moved.

        The least distance must not fall. The objective must rise, unless the move makes a copy
        distinct.
        """
        if outcome.point is None:
            return False
        # Sorted distances to the others. The last, to itself, is infinite and is dropped.
        new = np.sort(self._distances_from(k, np.rint(outcome.point)))[:-1]
        old = np.sort(self._distances[k])[:-1]
        gain = new[0] - old[0] + _MEAN_WEIGHT * (new - old)[:_NEIGHBOURS].mean()
        becomes_distinct = old[0] == 0 and new[0] != 0
        if new[0] < old[0] or (gain < _PRECISION and not becomes_distinct):
            return False
        if (point := self._explorer.checked(outcome.point, limits)) is not None:
            self._place(k, point)
        return point is not None

    def _place(self, k: int, point: Floats) -> None:
        self._points[k] = point
        self._distances[k] = self._distances[:, k] = self._distances_from(k, point)

    def _distances_from(self, k: int, point: Floats) -> Floats:
        """The distance to each solution from a point for solution k, with infinity for k itself."""
        from scipy.spatial.distance import cdist  # slow to import

        solutions = self._points[:, self._columns]
        distances: Floats = cdist(
            [point[self._columns]], solutions, "cityblock", w=self.inverse_ranges
        )[0]
        distances[k] = np.inf
        return distances

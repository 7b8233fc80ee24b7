"""The fairest mixture of a model's solutions, by column generation (Flanigan and others, 2021).

It works on groups of *twins*: 0/1 variables that can change places in any solution. A group's
*chance* is the mean share of it that is chosen. A group is *open* if some solution chooses a member
and some solution leaves one out.

The LP relaxation says what the least and greatest chance could be at best. A cheap greedy pass
first adds solutions so as to keep every chance near that band. The master LP then mixes them, and
its dual prices lead to the few that are still missing, by LP diving or a short branch and bound. In
both LPs, a *floor* is a variable held below some groups' chances, and a *ceiling* one held above.
"""

from collections.abc import Iterator, Mapping
from typing import TypeGuard

import numpy as np
from scipy.sparse import csr_array

from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.api.progress import StepProgress
from truedraw.backends.exploring import Explorer
from truedraw.backends.mip import Mip
from truedraw.backends.mixtures import Mixtures
from truedraw.backends.pricing import Pricer
from truedraw.decisions.equals import look_alikes
from truedraw.model import Floats, Ints, Model

_GREEDY_PER_GROUP = 2.5  # solutions, for each open group
_GREEDY_NOISE = 0.1  # in the greedy pass's prices, so that ties fall differently
_MAX_DIVES = 30  # between two LPs
_JITTER = 0.05  # of those dives' prices, as a share of their mean size
_MAX_NODES = 1000  # of a branch and bound for one solution
_ROOT_NODE_ONLY = 1
_TOLERANCE = 1e-9
# Work, in about nanoseconds. A stage ends once it is optimal, or after _AMPLE_WORK if its relative
# gap is within _NEAR_GAP, or else after _MAX_WORK.
_AMPLE_WORK, _MAX_WORK = 2e9, 2e10
_NEAR_GAP = 1e-3
_GREEDY_WORK = 3e10


class Maximin:
    """At any time, `points` with these `shares` are the fairest mixture so far.

    `choosable_groups` are those of which some solution chooses a member. No mixture gives them all
    a chance above `least_chance_bound`.
    """

    def __init__(
        self,
        model: Model,
        groups: list[Ints],
        rng: np.random.Generator,
        steps: StepProgress,
        limits: Limits,
    ) -> None:
        self._model = model
        self._groups = groups
        self._rng = rng
        self._steps = steps
        self._limits = limits
        self._explorer = Explorer(model, limits)
        self._pricer = Pricer(self._explorer)
        sizes = [len(group) for group in groups]
        entries = (
            np.repeat(1 / np.array(sizes), sizes),
            np.concatenate(groups),
            np.cumsum([0, *sizes]),
        )
        # Times a point, this gives the share of each group that the point chooses.
        self._chance_matrix = csr_array(entries, shape=(len(groups), len(model.names)))
        self._group_shares: list[Floats] = []  # for each point, the share of each group it chooses
        self.points: list[Floats] = []
        self.shares = np.zeros(0)
        self.least_chance_bound = 1.0
        self.choosable_groups = np.arange(len(groups))

    def solve(self) -> None:
        """Raise the least chance, then lower the greatest, then even out groups that look alike.

        Each stage keeps what the earlier ones have reached.
        """
        open_groups = self._find_open_groups()
        if not len(open_groups):
            self.least_chance_bound = float(len(self.choosable_groups) > 0)
            return
        relaxation = Mixtures.relaxed(self._explorer, self._chance_matrix)
        floor, ceiling = relaxation.floor(self.choosable_groups), relaxation.ceiling(open_groups)

        def ideal_most(least: float) -> float:
            """The relaxation's lowest greatest chance, given the least chance."""
            relaxation.hold(floor, least - _TOLERANCE, 1)
            return relaxation.minimise({ceiling: 1}, self._limits)

        # The LPs only minimise, so the floor is maximised as its negative.
        ideal_least = -relaxation.minimise({floor: -1}, self._limits)
        relaxed_prices, _ = relaxation.prices()
        self._tighten_bound(relaxed_prices)
        self._add_greedily(ideal_least, ideal_most(ideal_least), open_groups)

        master = Mixtures(len(self._groups))
        master.add(np.array(self._group_shares))
        master_floor = master.floor(self.choosable_groups)
        least = -self._minimise(
            master, {master_floor: -1}, cost_lower_bound=None, state="raising the least chance"
        )
        master.hold(master_floor, least, 1)
        master_ceiling = master.ceiling(open_groups)
        most = self._minimise(
            master,
            {master_ceiling: 1},
            cost_lower_bound=ideal_most(least),
            state="lowering the greatest chance",
        )
        master.hold(master_ceiling, 0, most)
        # The last cost is the sum, over sets of look-alikes, of greatest chance less least.
        spreads: dict[int, float] = {}
        for alike in look_alikes(self._model, self._groups):
            spreads |= {master.ceiling(alike): 1, master.floor(alike): -1}
        if spreads:
            self._minimise(
                master, spreads, cost_lower_bound=0, state="evening out equal candidates"
            )

    def _find_open_groups(self) -> Ints:
        """Find solutions with and without each group, where possible. Returns the open groups."""
        self._steps.state = "finding who can be chosen"
        is_chosen = is_left_out = np.zeros(len(self._groups), dtype=bool)
        while not (is_chosen & is_left_out).all():
            # 1 for a group that was never chosen, and −1 for one that was never left out.
            prices = 1.0 * ~is_chosen - 1.0 * (is_chosen & ~is_left_out)
            for point in self._points_by_effort(prices):
                values = self._chance_matrix @ point
                chosen, left_out = values > _TOLERANCE, values < 1 - _TOLERANCE
                if (chosen & ~is_chosen).any() or (left_out & ~is_left_out).any():
                    is_chosen, is_left_out = is_chosen | chosen, is_left_out | left_out
                    self._keep(point)
                    self.shares = np.ones(len(self.points))
                    break
            else:
                break  # even the proved optimum shows nothing new
        self.choosable_groups = np.flatnonzero(is_chosen)
        return np.flatnonzero(is_chosen & is_left_out)

    def _points_by_effort(self, prices: Floats) -> Iterator[Floats]:
        """Solutions of high value, from a dive, then a short search, then an exact one.

        The last is proved the best, for prices of 0 and ±1.
        """
        if (point := self._pricer.dive(prices @ self._chance_matrix, self._limits)) is not None:
            yield point
        signs = np.sign(prices @ self._chance_matrix)
        if (point := self._pricer.search(signs, _ROOT_NODE_ONLY, self._limits)[0]) is not None:
            yield point
        if (point := Mip(self._model, self._limits).minimise(-signs)) is None:
            raise InfeasibleError
        yield point

    def _add_greedily(self, least: float, most: float, open_groups: Ints) -> None:
        """Add solutions greedily, aiming at chances between `least` and `most`.

        Each solution favours the groups that have fallen behind, and shuns those far ahead.
        """
        self._steps.state = "dealing solutions"
        totals = np.sum(self._group_shares, axis=0)
        count = int(_GREEDY_PER_GROUP * len(open_groups))
        self._steps.total = len(self.points) + count
        end = self._pricer.spent + _GREEDY_WORK
        for _ in range(count):
            n_with_next = len(self.points) + 1
            behind, ahead = least * n_with_next + 1 - totals, totals + 1 - most * n_with_next
            prices = np.zeros(len(totals))
            prices[open_groups] = (np.maximum(behind, 0) - np.maximum(ahead, 0))[open_groups]
            prices += _GREEDY_NOISE * self._rng.random(len(prices))
            point = self._pricer.dive(prices @ self._chance_matrix, self._limits)
            if point is None:
                point, _ = self._pricer.search(
                    prices @ self._chance_matrix, _ROOT_NODE_ONLY, self._limits
                )
            if point is not None:
                totals += self._keep(point)
                self.shares = np.ones(len(self.points))
            if self._pricer.spent > end:
                return

    def _minimise(
        self,
        master: Mixtures,
        cost: Mapping[int, float],
        cost_lower_bound: float | None,
        state: str,
    ) -> float:
        """One stage of column generation: add solutions while they lower the cost, and return it.

        `cost` maps columns of the master LP to coefficients. If `cost_lower_bound` is None, the
        cost is −(least chance), and −`least_chance_bound` serves, which this stage tightens.
        """
        start = master.spent + self._pricer.spent
        while True:
            value = master.minimise(cost, self._limits)
            self.shares = master.shares()
            self._steps.state = f"{state}, now {abs(value):.3%}"
            # A solution improves the master only if its value at these prices exceeds `threshold`.
            prices, threshold = master.prices()
            gap = value - (
                -self.least_chance_bound if cost_lower_bound is None else cost_lower_bound
            )
            spent = master.spent + self._pricer.spent - start
            is_near = gap <= _NEAR_GAP * abs(value) and spent > _AMPLE_WORK
            if gap <= 10 * _TOLERANCE or is_near:
                return value
            better = self._dives(prices, threshold) if spent <= _MAX_WORK else []
            if not better:
                if cost_lower_bound is None:
                    point = self._tighten_bound(prices)
                else:
                    point, _ = self._pricer.search(
                        prices @ self._chance_matrix, _MAX_NODES, self._limits
                    )
                if spent > _MAX_WORK or not self._improves(point, prices, threshold):
                    return value
                better = [point]
            master.add(np.array([self._keep(point) for point in better]))

    def _dives(self, prices: Floats, threshold: float) -> list[Floats]:
        """Distinct solutions that improve the master LP, from dives under jittered prices."""
        found: dict[bytes, Floats] = {}
        jitter = _JITTER * np.abs(prices).mean()
        for tries in range(_MAX_DIVES):
            if tries > 3 * (1 + len(found)):
                break  # too few dives succeed
            moved = prices + jitter * self._rng.normal(size=len(prices))
            point = self._pricer.dive(moved @ self._chance_matrix, self._limits)
            if self._improves(point, prices, threshold):
                found[(self._chance_matrix @ point).tobytes()] = point
        return list(found.values())

    def _improves(
        self, point: Floats | None, prices: Floats, threshold: float
    ) -> TypeGuard[Floats]:
        """Whether a point has a negative reduced cost in the master LP."""
        return (
            point is not None
            and float(prices @ (self._chance_matrix @ point)) > threshold + 10 * _TOLERANCE
        )

    def _tighten_bound(self, prices: Floats) -> Floats | None:
        """Lower `least_chance_bound` with the prices as weights. Return the best solution found.

        The least chance is at most any weighted mean of the chances, and no mixture has a higher
        such mean than the best solution.
        """
        weights = np.zeros(len(prices))
        weights[self.choosable_groups] = np.maximum(prices[self.choosable_groups], 0)
        if not weights.any():
            return None
        weights /= weights.sum()
        point, max_mean = self._pricer.search(
            weights @ self._chance_matrix, _MAX_NODES, self._limits
        )
        self.least_chance_bound = min(self.least_chance_bound, max_mean + _TOLERANCE)
        return point

    def _keep(self, point: Floats) -> Floats:
        """Store a solution, and return the share of each group that it chooses."""
        self.points.append(point)
        self._group_shares.append(self._chance_matrix @ point)
        self._steps.done = len(self.points)
        self._steps.total = max(self._steps.total, len(self.points))
        return self._group_shares[-1]

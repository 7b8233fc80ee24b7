"""Whether values of the sampled variables extend to the hidden ones, in exact arithmetic.

A point *extends* if some values of the hidden variables satisfy every row with it. The question is
also asked of a *box*, a range for each sampled variable. A short integer search answers it where it
can, and exact branch and bound otherwise. An `ExactBound` is an exact number, or ±inf.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.backends.linear import Constraint, ExactBound, System, Terms, float_ends
from truedraw.backends.lp import Lp
from truedraw.backends.mip import Unbounded, optimum
from truedraw.backends.reading import read_form
from truedraw.model import Bools, Floats, Ints
from truedraw.program.program import Program
from truedraw.program.transient import HasTransients, transient

_MAX_CACHED = 100_000  # answers in the cache, if boxes are small
_SMALL_BOX = 32  # variables; the answer for a larger box counts as several
# The units of search that a box gets before it goes to the LPs: a base, more for each entry of the
# rows, and a cap.
_BASE_SEARCH = 10**5
_SEARCH_PER_ENTRY = 3000
_MAX_SEARCH = 10**8
_SETUP_PER_ENTRY = 10  # units charged for starting a search
# Weights are floats, so sums that should agree may differ by this share of the largest.
_WEIGHT_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class Joint:
    """All the rows of one part.

    Its variables are the sampled ones, the hidden ones that are bounded integers, and the other
    hidden ones. `program` is over the first two kinds, `rows` are those that it cannot hold, and
    `lower`, `upper` and `integer` describe the third kind.
    """

    program: Program
    rows: Sequence[Constraint]
    lower: Sequence[ExactBound]
    upper: Sequence[ExactBound]
    integer: Bools

    @property
    def has_leftovers(self) -> bool:
        """Whether there are rows or variables that `program` cannot hold."""
        return bool(self.rows or self.lower)

    def system(self, limits: Limits) -> System:
        bounded = self.program.system(limits)
        return System(
            [*bounded.rows, *self.rows],
            [*bounded.lower, *self.lower],
            [*bounded.upper, *self.upper],
            np.concatenate([bounded.integer, self.integer]),
        )


class Extension(HasTransients):
    """Tests points and boxes of the sampled variables against all the rows of a part.

    `weight` is the log weight of a unit of each hidden variable. It is empty if the part has no
    hidden variable, but has rows that `Program` cannot hold.

    So that the planner can price them, `searched` counts units of search, and `solves` counts the
    boxes that the search did not settle, whether or not their answer was cached.
    """

    def __init__(self, joint: Joint, weight: Floats) -> None:
        self.weight = weight
        self._joint = joint
        self._n_sampled = joint.program.size + len(joint.lower) - len(weight)
        self._system: System | None = None
        self._cache: dict[bytes, float] = {}
        self.searched = 0
        self.solves = 0

    @property
    def program(self) -> Program | None:
        """The rows in integers, if the hidden variables are bounded integers with no weight."""
        joint = self._joint
        return None if joint.has_leftovers or self.weight.any() else joint.program

    @property
    def has_continuous(self) -> bool:
        return not self._joint.integer.all()

    @cached_property
    def entries(self) -> int:
        """The number of coefficients in its rows."""
        return self._joint.program.A.nnz + sum(len(row.terms) for row in self._joint.rows)

    def system(self, limits: Limits) -> System:
        if self._system is None:
            self._system = self._joint.system(limits)
        return self._system

    def heaviest(self, lower: Floats, upper: Floats, limits: Limits) -> Floats:
        """For each box (a column), the largest log weight of an extension; -inf if it has none."""
        lp = None
        result = np.empty(lower.shape[1])
        boxes = zip(lower.T.astype(np.int64), upper.T.astype(np.int64), strict=True)
        for k, (low, high) in enumerate(limits.checked(boxes)):
            if (found := self._search(low, high)) is not None:
                result[k] = 0.0 if found else -np.inf
                continue
            self.solves += 1
            key = low.tobytes() + high.tobytes()
            if (value := self._cache.get(key)) is None:
                system = self.system(limits)
                point = low.tolist()
                # A single point with no hidden variables needs no solver.
                if not len(self.weight) and (low == high).all():
                    value = 0.0 if all(row.holds(point) for row in system.rows) else -np.inf
                else:
                    lp = lp or Lp(system)
                    value = self._solve(lp, point, high.tolist(), limits)
                if len(self._cache) * max(1, self._n_sampled // _SMALL_BOX) < _MAX_CACHED:
                    self._cache[key] = value
            result[k] = value
        return result

    def bounds(self, lower: Floats, upper: Floats, limits: Limits) -> Floats:
        """An upper bound on `heaviest` for each box.

        Where `heaviest` would solve a MIP only to test feasibility, this solves its LP relaxation.
        """
        if self.program or self.weight.any():
            return self.heaviest(lower, upper, limits)
        lp = Lp(self.system(limits))
        boxes = zip(lower.T.tolist(), upper.T.tolist(), strict=True)
        self.solves += lower.shape[1]
        ends = (self._box(lp, low, high) for low, high in boxes)
        is_empty = [lp.refutes({}, float_ends(low), float_ends(high), limits) for low, high in ends]
        return np.where(is_empty, -np.inf, 0.0)

    def determines(self, limits: Limits) -> bool:
        """Whether any two extensions of the same point have the same weight.

        It maximises the difference in weight between two copies of the hidden variables, which
        share the sampled ones.
        """
        system = self.system(limits)
        n = self._n_sampled
        second_copy = [*range(n), *range(system.size, 2 * system.size - n)]
        pair = System(
            [*system.rows, *(row.renumbered(second_copy) for row in limits.checked(system.rows))],
            [*system.lower, *system.lower[n:]],
            [*system.upper, *system.upper[n:]],
            np.concatenate([system.integer, system.integer[n:]]),
        )
        first_cost, _ = self._cost
        cost = first_cost | {second_copy[j]: -a for j, a in first_cost.items()}
        try:
            point = optimum(Lp(pair), cost, pair.lower, pair.upper, limits)
        except Unbounded:
            return False
        if point is None:
            return True
        difference = -point.value(cost)  # `optimum` minimises
        return difference / max(map(abs, first_cost.values())) <= _WEIGHT_TOLERANCE

    @cached_property
    def _cost(self) -> tuple[Terms, int]:
        """The negated weights as integer terms, and the factor by which they were scaled."""
        return read_form(np.concatenate([np.zeros(self._n_sampled), -self.weight]))

    @transient
    def _kernel_rows(self) -> kernels.Rows | None:
        return self.program.compiled() if self.program else None

    def _search(self, low: Ints, high: Ints) -> bool | None:
        """Whether the box has a point that extends; None if a short search cannot tell."""
        if self._kernel_rows is None:
            return None
        max_work = min(_BASE_SEARCH + _SEARCH_PER_ENTRY * self.entries, _MAX_SEARCH)
        found, work = kernels.has_point(self._kernel_rows, low, high, max_work)
        self.searched += work + _SETUP_PER_ENTRY * self.entries
        return found

    def _box(
        self, lp: Lp, low: Sequence[ExactBound], high: Sequence[ExactBound]
    ) -> tuple[list[ExactBound], list[ExactBound]]:
        """Bounds on all variables, from those on the sampled ones."""
        system = lp.system
        n = self._n_sampled
        return [*low, *system.lower[n:]], [*high, *system.upper[n:]]

    def _solve(self, lp: Lp, low: list[int], high: list[int], limits: Limits) -> float:
        """The largest log weight of an extension in one box, by exact optimisation."""
        cost, scale = self._cost
        lower, upper = self._box(lp, low, high)
        if lp.refutes(cost, float_ends(lower), float_ends(upper), limits):
            return -np.inf
        point = optimum(lp, cost, lower, upper, limits)
        # The cost is the negated log weight, times `scale`.
        return -np.inf if point is None else -float(point.value(cost) / scale)

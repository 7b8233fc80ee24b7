"""Whether values of the sampled variables extend to the hidden ones, in exact arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.backends.linear import Constraint, End, System, Terms, float_ends
from truedraw.backends.lp import Lp
from truedraw.backends.mip import Unbounded, optimum
from truedraw.backends.reading import read_form
from truedraw.model import Bools, Floats, Ints
from truedraw.program.program import Program
from truedraw.program.transient import HasTransients, transient

_REMEMBERED = 100_000  # answers, or fewer if the boxes are large
_SMALL_BOX = 32  # variables
# Units of search that a box gets before it goes to the LPs.
_SEARCH_FLOOR = 10**5
_SEARCH_ENTRY = 3000
_SEARCH_CEILING = 10**8
_SETUP_ENTRY = 10
_SAME_WEIGHT = 1e-9  # of the largest: weights are floats, so sums that should agree differ a little


@dataclass(frozen=True, eq=False)
class Joint:
    """All the rows of one part.

    Its variables are the sampled ones, the hidden ones that are bounded integers, and the other
    hidden ones. `program` is over the first two kinds, `rows` are those that it cannot hold, and
    `lower`, `upper` and `integer` describe the third kind.
    """

    program: Program
    rows: Sequence[Constraint]
    lower: Sequence[End]
    upper: Sequence[End]
    integer: Bools

    def system(self, limits: Limits) -> System:
        own = self.program.system(limits)
        return System(
            [*own.rows, *self.rows],
            [*own.lower, *self.lower],
            [*own.upper, *self.upper],
            np.concatenate([own.integer, self.integer]),
        )


class Extension(HasTransients):
    """A part's rows, and the `weight` of each hidden variable. There may be rows but no such.

    For the planner, it counts the units it has `searched`, and its `solves`, remembered or not.
    """

    def __init__(self, joint: Joint, weight: Floats) -> None:
        self.weight = weight
        self._joint = joint
        self._sampled = joint.program.size + len(joint.lower) - len(weight)
        self._system: System | None = None
        self._known: dict[bytes, float] = {}
        self.searched = 0
        self.solves = 0

    @property
    def program(self) -> Program | None:
        """The rows in integers, if the hidden variables are bounded integers with no weight."""
        joint = self._joint
        return None if joint.rows or joint.lower or self.weight.any() else joint.program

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
        """For each box (a column), the most log weight of an extension; -inf if there is none."""
        lp = None
        result = np.empty(lower.shape[1])
        boxes = zip(lower.T.astype(np.int64), upper.T.astype(np.int64), strict=True)
        for k, (low, high) in enumerate(limits.checked(boxes)):
            if (found := self._search(low, high)) is not None:
                result[k] = 0.0 if found else -np.inf
                continue
            self.solves += 1
            key = low.tobytes() + high.tobytes()
            if (value := self._known.get(key)) is None:
                system = self.system(limits)
                point = low.tolist()
                if not len(self.weight) and (low == high).all():
                    value = 0.0 if all(row.holds(point) for row in system.rows) else -np.inf
                else:
                    lp = lp or Lp(system)
                    value = self._solve(lp, point, high.tolist(), limits)
                if len(self._known) * max(1, self._sampled // _SMALL_BOX) < _REMEMBERED:
                    self._known[key] = value
            result[k] = value
        return result

    def bounds(self, lower: Floats, upper: Floats, limits: Limits) -> Floats:
        """At least `heaviest`. Where that would take a MIP for each box, this takes an LP."""
        if self.program or self.weight.any():
            return self.heaviest(lower, upper, limits)
        lp = Lp(self.system(limits))
        boxes = zip(lower.T.tolist(), upper.T.tolist(), strict=True)
        self.solves += lower.shape[1]
        ends = (self._box(lp, low, high) for low, high in boxes)
        empty = [lp.refutes({}, float_ends(low), float_ends(high), limits) for low, high in ends]
        return np.where(empty, -np.inf, 0.0)

    def determines(self, limits: Limits) -> bool:
        """Whether any two extensions of the same point have the same weight."""
        system = self.system(limits)
        n = self._sampled
        twin = [*range(n), *range(system.size, 2 * system.size - n)]
        pair = System(
            [*system.rows, *(row.renumbered(twin) for row in limits.checked(system.rows))],
            [*system.lower, *system.lower[n:]],
            [*system.upper, *system.upper[n:]],
            np.concatenate([system.integer, system.integer[n:]]),
        )
        own, _ = self._cost
        cost = own | {twin[j]: -a for j, a in own.items()}
        try:
            point = optimum(Lp(pair), cost, pair.lower, pair.upper, limits)
        except Unbounded:
            return False
        return point is None or -point.value(cost) / max(map(abs, own.values())) <= _SAME_WEIGHT

    @cached_property
    def _cost(self) -> tuple[Terms, int]:
        return read_form(np.concatenate([np.zeros(self._sampled), -self.weight]))

    @transient
    def _rows(self) -> kernels.Rows | None:
        return self.program.compiled() if self.program else None

    def _search(self, low: Ints, high: Ints) -> bool | None:
        """Whether the box has a point that extends, if a search of an LP's cost can tell."""
        if self._rows is None:
            return None
        most_work = min(_SEARCH_FLOOR + _SEARCH_ENTRY * self.entries, _SEARCH_CEILING)
        found, work = kernels.has_point(self._rows, low, high, most_work)
        self.searched += work + _SETUP_ENTRY * self.entries
        return found

    def _box(self, lp: Lp, low: Sequence[End], high: Sequence[End]) -> tuple[list[End], list[End]]:
        system = lp.system
        n = self._sampled
        return [*low, *system.lower[n:]], [*high, *system.upper[n:]]

    def _solve(self, lp: Lp, low: list[int], high: list[int], limits: Limits) -> float:
        cost, scale = self._cost
        lower, upper = self._box(lp, low, high)
        if lp.refutes(cost, float_ends(lower), float_ends(upper), limits):
            return -np.inf
        point = optimum(lp, cost, lower, upper, limits)
        return -np.inf if point is None else -float(point.value(cost) / scale)

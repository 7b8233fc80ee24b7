"""An envelope for assignment rows, from Huber and Law's (2008) bound on the permanent.

Each *person* takes exactly one *place*, and no place is taken twice. With weights in [0, 1] and r
their sum at a place, all assignments together weigh at most ∏ h(r)/e over the places (see `log_h`).
That bound is at least the sum of the bounds left after each choice of the first person. So persons
choose in turn, in proportion to what is left, and the remainder is a rejection. The other rows are
tilted.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.envelopes.assignment import Assignment
from truedraw.engine.envelopes.protocol import Accepted, Region, kernel_seed
from truedraw.engine.envelopes.relaxed import Relaxed
from truedraw.engine.envelopes.tilt import minimise, row_units
from truedraw.model import Floats
from truedraw.program.transient import HasTransients, transient

_TILT_ITERATIONS = 30
_BALANCING_ROUNDS = 12
_MIN_WEIGHT = 1e-300  # keeps a divisor above 0
_ARRAYS = 6  # of the size of the weights, here and in the kernel


class MatchingEnvelope(HasTransients):
    """An `Envelope` on the assignments. The rest of its mass is rejected.

    There ln q(x) = c·x + the tilt + `hidden_log_bound`, the most that hidden variables can add.
    Person k takes the free place j with chance shares[k, j]·exp(Σ log_shrinks[k, i] over the free
    places i), where log_shrinks[k, i] is the change in place i's log bound once k has chosen.
    """

    exact = False
    skips_misses = False

    def __init__(
        self, assignment: Assignment, c: Floats, hidden_log_bound: float, limits: Limits
    ) -> None:
        self.assignment = assignment
        self._hidden_log_bound = hidden_log_bound
        self._relaxed = _tilted(assignment, c, limits)
        self.rates = self._relaxed.rates(c)
        self.offset = self._relaxed.offset + hidden_log_bound
        weights, log_scale = _balanced(assignment, self.rates)
        column_max = np.maximum(weights.max(axis=0), _MIN_WEIGHT)
        weights /= column_max
        # Row k is ln h(r)/e of each place once k persons have chosen.
        r = np.vstack([weights[::-1].cumsum(axis=0)[::-1], np.zeros(len(weights))])
        log_bounds = log_h(r) - 1
        self.log_shrinks = np.diff(log_bounds, axis=0)
        self.shares = weights * np.exp(-log_bounds[1:])
        log_permanent_bound = log_scale + np.log(column_max).sum() + log_bounds[0].sum()
        # Each point is counted exp(log_copies) times, as places and dummy persons can be permuted.
        self.log_mass = float(log_permanent_bound - assignment.log_copies + self.offset)
        self.nbytes = _ARRAYS * weights.nbytes

    def accept(self, max_proposals: int, wanted: int, rng: np.random.Generator) -> Accepted:
        points, _, proposed, steps = self.kernel.accept(max_proposals, wanted, kernel_seed(rng))
        work = costs.MATCHING_STEP * (steps + proposed) + costs.POINT_CELL * points.size
        return Accepted(points.T, self._hidden_log_bound, proposed, work)

    @property
    def region_log_masses(self) -> Floats:
        return np.array([self.log_mass])

    def region(self, index: int) -> Region:
        return _Prefix(self, taken=(), log_mass=self.log_mass)

    @transient
    def kernel(self) -> kernels.Matching:
        variables = self.assignment.variable.astype(np.int32)
        rows = self._relaxed.program.compiled()
        relaxed = self._relaxed.compiled()
        return kernels.Matching(variables, self.shares, self.log_shrinks, rows, relaxed)


@dataclass(frozen=True, eq=False)
class _Prefix:
    """The `Region` in which the first persons have `taken` these places."""

    envelope: MatchingEnvelope
    taken: tuple[int, ...]
    log_mass: float

    @property
    def rates(self) -> Floats:
        return self.envelope.rates

    @property
    def offset(self) -> float:
        return self.envelope.offset

    def draw(self, rng: np.random.Generator) -> Floats | None:
        places = self.envelope.kernel.complete(self.taken, kernel_seed(rng))
        if not places:
            return None
        return self._indicator(self.envelope.assignment.variable[np.arange(len(places)), places])

    def bounds(self) -> tuple[Floats, Floats]:
        variable = self.envelope.assignment.variable
        done = len(self.taken)
        lower = self._indicator(variable[np.arange(done), list(self.taken)])
        return lower, lower + self._indicator(variable[done:, self._free])

    def split(self, fractional: Floats | None) -> list[Region]:
        """One region for each place that the next person can take. Any other mass is a miss."""
        if not len(self._free):
            return []
        person = len(self.taken)
        shares = self.envelope.shares[person]
        log_mass = self.log_mass + self.envelope.log_shrinks[person, self._free].sum()
        return [
            _Prefix(self.envelope, (*self.taken, place), log_mass + np.log(shares[place]))
            for place in self._free.tolist()
            if shares[place] > 0
        ]

    @cached_property
    def _free(self) -> np.ndarray:
        return np.delete(np.arange(len(self.envelope.shares)), list(self.taken))

    def _indicator(self, variables: np.ndarray) -> Floats:
        """The point with a 1 at these entries of the table, leaving out those with no variable."""
        point = np.zeros(len(self.rates))
        point[variables[variables >= 0]] = 1
        return point


def _tilted(assignment: Assignment, c: Floats, limits: Limits) -> Relaxed:
    """The other rows, tilted so that the balanced weights just meet them."""
    others = assignment.others
    rows = others.inequalities
    has_variable = assignment.variable >= 0

    def log_mass(multipliers: Floats) -> tuple[float, Floats]:
        limits.check_time()
        weights, log_scale = _balanced(assignment, c - rows.combine(multipliers))
        means = np.bincount(assignment.variable[has_variable], weights[has_variable])
        return log_scale + float(multipliers @ rows.h), rows.slack(means[:, None])[:, 0]

    start = np.zeros(len(rows))
    if not len(rows):
        return Relaxed(others, start)
    units = row_units(rows, others.upper)
    return Relaxed(others, minimise(log_mass, start, units, _TILT_ITERATIONS))


def log_h(r: Floats) -> Floats:
    """ln h(r), where h(r) = r + ln(r)/2 + e − 1 for r ≥ 1, and 1 + (e − 1)·r below.

    The bounds nest since ln h(r + a) ≥ ln h(r) + a / h(r) for a in [0, 1], and e·s ≤ exp(s).
    """
    return np.log(np.where(r < 1, 1 + (np.e - 1) * r, r + np.log(r.clip(1)) / 2 + np.e - 1))


def _balanced(assignment: Assignment, rates: Floats) -> tuple[Floats, float]:
    """The weights after Sinkhorn scaling, so that rows and columns sum to about 1.

    Also returns ln of the factor by which that has divided every assignment's weight.
    """
    log_weights = assignment.log_weights(rates)
    log_scale = 0.0
    for axis in (0, 1):
        log_max = log_weights.max(axis=axis, keepdims=True)
        log_weights -= log_max
        log_scale += log_max.sum()
    weights = np.exp(log_weights)
    for axis in (0, 1) * _BALANCING_ROUNDS:
        total = weights.sum(axis=axis, keepdims=True)
        weights /= total
        log_scale += np.log(total).sum()
    return weights, float(log_scale)

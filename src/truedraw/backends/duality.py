"""LP bounds that hold whatever the solver got wrong.

For any multipliers y, c·x = y·Ax + (c − Aᵀy)·x. The row bounds limit the first term and the box
the second (Neumaier and Shcherbina, 2004). A solver only suggests y, so a poor answer from it
loosens the bound and cannot break it.
"""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.sparse import csr_array

from truedraw.model import Floats

_MAX_DENSE_ENTRIES = 20_000  # below this a dense product beats scipy's call overhead
# Limits on the power of two by which a row is divided.
_MIN_EXPONENT = -200
_MAX_EXPONENT = 20  # so that missing a scaled row by 1 stays above solver tolerances


@dataclass(frozen=True)
class Bound:
    """`value` is at least the LP's maximum, and -inf only with a proof of infeasibility.

    `point` is the solver's maximiser, when it gave one: a hint, true only to its tolerances.
    """

    value: float
    point: Floats | None = None


class Relaxation(Protocol):
    """An LP with fixed rows, whose maximum is bounded for many costs and boxes."""

    solves: int  # the number of calls to `maximise` so far

    def reset(self) -> None:
        """Forget earlier solves, so that what follows is repeatable."""

    def maximise(self, cost: Floats, lower: Floats, upper: Floats) -> Bound:
        """Bound cost·x over the rows and the finite box lower ≤ x ≤ upper."""


class Rows:
    """The rows lower ≤ Ax ≤ upper, which turn any multipliers y into a safe bound.

    Each row is scaled by a power of two, which is exact. In the methods, `lower` and `upper` are
    the bounds on x.
    """

    def __init__(self, A: "csr_array[np.float64]", lower: Floats, upper: Floats) -> None:
        A = A.copy()
        A.sum_duplicates()
        A.eliminate_zeros()
        lengths = np.diff(A.indptr)
        starts = A.indptr[:-1][lengths > 0]
        # Centre each row's binary exponents on 0.
        exponents = np.frexp(A.data)[1] - 1
        middle = np.zeros(len(lengths), dtype=np.int64)
        middle[lengths > 0] = (
            np.minimum.reduceat(exponents, starts) + np.maximum.reduceat(exponents, starts)
        ) // 2
        scale = np.ldexp(1.0, -np.clip(middle, _MIN_EXPONENT, _MAX_EXPONENT))
        A.data *= np.repeat(scale, lengths)
        self.A = A
        self.lower: Floats = lower * scale
        self.upper: Floats = upper * scale
        # A positive multiplier takes its row's upper side and a negative one its lower, which must
        # be finite.
        self._min_y = np.where(np.isfinite(self.lower), -np.inf, 0.0)
        self._max_y = np.where(np.isfinite(self.upper), np.inf, 0.0)
        self._finite_lower = np.where(np.isfinite(self.lower), self.lower, 0.0)
        self._finite_upper = np.where(np.isfinite(self.upper), self.upper, 0.0)
        small = A.shape[0] * A.shape[1] <= _MAX_DENSE_ENTRIES
        self._transpose: Any = A.T.toarray() if small else A.T.tocsr()
        self._abs_transpose: Any = abs(self._transpose)
        # Times the total size of the terms, this bounds the rounding error of a bound's sums.
        self._roundoff = (sum(A.shape) + 4) * 2.0**-52
        # These need no multipliers, and solvers tend to give none for them.
        empty_and_broken = (lengths == 0) & ((lower > 0) | (upper < 0))
        self.contradictory = bool(np.any((self.lower > self.upper) | empty_and_broken))

    def bound(self, cost: Floats | float, y: Floats, lower: Floats, upper: Floats) -> float:
        """An upper bound on cost·x by weak duality, rounding errors included."""
        return self.bound_and_reduced_costs(cost, y, lower, upper)[0]

    def bound_and_reduced_costs(
        self, cost: Floats | float, y: Floats, lower: Floats, upper: Floats
    ) -> tuple[float, Floats]:
        """The bound, and the reduced costs c − Aᵀy.

        Their sizes say how fast the bound falls as each variable leaves the end that it prefers.
        """
        y = np.minimum(np.maximum(y, self._min_y), self._max_y)
        sides = np.where(y > 0, self._finite_upper, self._finite_lower)
        reduced = cost - self._transpose @ y
        value = y @ sides + reduced @ np.where(reduced > 0, upper, lower)
        abs_y = np.abs(y)
        max_abs_x = np.maximum(upper, -lower)
        size = abs_y @ np.abs(sides) + (np.abs(cost) + self._abs_transpose @ abs_y) @ max_abs_x
        safe = float(value + self._roundoff * size)
        return (safe if np.isfinite(safe) else np.inf), reduced

    def combine(self, y: Floats) -> Floats:
        """Aᵀy."""
        combined: Floats = self._transpose @ y
        return combined

    def refutes(self, y: Floats, lower: Floats, upper: Floats) -> bool:
        """Whether y is a Farkas ray: every feasible x would have 0·x < 0."""
        return self.bound(0.0, y, lower, upper) < 0

    def box_bound(self, cost: Floats, lower: Floats, upper: Floats) -> float:
        """An upper bound on cost·x from the box alone."""
        return self.bound(cost, np.zeros(len(self.lower)), lower, upper)

"""The engine's form of a model, a bounded integer program, and affine changes of its variables."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.backends.linear import Constraint, System
from truedraw.model import Floats, Ints
from truedraw.program.inequalities import Inequalities, Matrix, entry_rows, row_sums, times


@dataclass(frozen=True, eq=False)
class Program:
    """Integers 0 ≤ x ≤ upper with row_lower ≤ Ax ≤ row_upper. All data are integers, or ±inf."""

    A: Matrix
    row_lower: Floats
    row_upper: Floats
    upper: Floats

    @property
    def size(self) -> int:
        return len(self.upper)

    @cached_property
    def activity(self) -> tuple[Floats, Floats]:
        """The least and the most that each row can add up to."""
        terms = self.A.data * self.upper[self.A.indices]
        return row_sums(self.A, np.minimum(terms, 0)), row_sums(self.A, np.maximum(terms, 0))

    @cached_property
    def sides(self) -> Ints:
        """The row that each of `inequalities` comes from: upper sides first, then lower."""
        return np.nonzero(np.isfinite([self.row_upper, self.row_lower]))[1]

    @cached_property
    def inequalities(self) -> Inequalities:
        """The rows as Gx ≤ h, with one inequality for each finite bound."""
        bounds = np.concatenate([self.row_upper, -self.row_lower])
        G = self.A[self.sides]
        upper_sides = np.isfinite(self.row_upper).sum()
        G.data[entry_rows(G) >= upper_sides] *= -1  # Ax ≥ lower becomes −Ax ≤ −lower
        return Inequalities(G, bounds[np.isfinite(bounds)])

    def compiled(self) -> kernels.Rows:
        """A copy for the kernels. It does not pickle, so it is not kept."""
        return kernels.Rows(
            self.A.indptr.astype(np.int64),
            self.A.indices.astype(np.int32),
            self.A.data.astype(np.int64),
            self.row_lower,
            self.row_upper,
            self.upper.astype(np.int64),
        )

    def system(self, limits: Limits) -> System:
        """The same rows for the exact solvers."""
        starts, columns = self.A.indptr.tolist(), self.A.indices.tolist()
        data = self.A.data.astype(np.int64).tolist()
        bounds = zip(self.row_lower.tolist(), self.row_upper.tolist(), strict=True)
        rows = []
        for i, (low, high) in enumerate(limits.checked(bounds)):
            span = slice(starts[i], starts[i + 1])
            terms = dict(zip(columns[span], data[span], strict=True))
            if high < np.inf:
                rows.append(Constraint(terms, int(high), equal=low == high))
            # An equality was added whole above.
            if low > -np.inf and low != high:
                rows.append(Constraint({j: -a for j, a in terms.items()}, -int(low)))
        upper = self.upper.astype(np.int64).tolist()
        return System(
            rows, lower=[0] * self.size, upper=upper, integer=np.ones(self.size, dtype=bool)
        )

    @staticmethod
    def from_compiled(rows: kernels.Rows) -> "Program":
        starts, columns, coefficients, row_lower, row_upper, upper = rows.arrays()
        A = csr_array((coefficients, columns, starts), shape=(len(row_lower), len(upper)))
        return Program(A, row_lower, row_upper, upper.astype(float))

    def rows(self, kept: Ints) -> "Program":
        """The program with only the rows at these indices."""
        if np.array_equal(kept, np.arange(len(self.row_lower))):
            return self
        return Program(self.A[kept], self.row_lower[kept], self.row_upper[kept], self.upper)

    def part(self, variables: Ints, rows: Ints) -> "Program":
        """Some rows, over the ascending `variables`, which must be all that they mention."""
        return self.rows(rows).over(variables)

    def over(self, variables: Ints) -> "Program":
        """All rows, over the ascending `variables`, which must be all that they mention."""
        A = self.A
        entries = A.data, np.searchsorted(variables, A.indices), A.indptr
        A = csr_array(entries, shape=(A.shape[0], len(variables)))
        return Program(A, self.row_lower, self.row_upper, self.upper[variables])

    def substitute(self, change: "Substitution") -> "Program":
        """The same rows in the new variables."""
        if change.is_shift and not change.offset.any():
            return replace(self, upper=change.upper)
        A = self.A @ change.matrix
        shift = self.A @ change.offset
        A.eliminate_zeros()
        A.sort_indices()
        return Program(A, self.row_lower - shift, self.row_upper - shift, change.upper)

    def with_rows(self, other: "Program") -> "Program":
        """This program and the rows of `other`, which has the same variables."""
        return Program(
            csr_array(vstack([self.A, other.A], format="csr")),
            np.concatenate([self.row_lower, other.row_lower]),
            np.concatenate([self.row_upper, other.row_upper]),
            self.upper,
        )

    def rewritten(self, change: "Substitution") -> "Program":
        """As `substitute`, but the old bounds become rows, since the new may not imply them."""
        identity = csr_array(eye_array(self.size))
        bounds = Program(
            identity, row_lower=np.zeros(self.size), row_upper=self.upper, upper=self.upper
        )
        return self.with_rows(bounds).substitute(change)


@dataclass(frozen=True, eq=False)
class Substitution:
    """x = matrix·y + offset, one to one between the feasible x and the feasible 0 ≤ y ≤ upper.

    `is_shift` says that the matrix is the identity, so that products with it can be skipped.
    """

    matrix: Matrix
    offset: Floats
    upper: Floats
    is_shift: bool = False

    def then(self, other: "Substitution") -> "Substitution":
        """The composition: this substitution, and then `other` on its new variables."""
        if self.is_shift:
            return replace(other, offset=self.offset + other.offset)
        offset = self.offset + self.matrix @ other.offset
        return Substitution(self.matrix @ other.matrix, offset, other.upper)

    def old_points(self, points: Floats) -> Floats:
        """The x of each column y of `points`. The result may be `points` itself, not a copy."""
        moved = points if self.is_shift else times(self.matrix, points)
        return moved + self.offset[:, None] if self.offset.any() else moved

    def new_rates(self, rates: Floats) -> Floats:
        """The coefficients of the linear form rates·x in the new variables."""
        return rates if self.is_shift else times(self.matrix.T, rates)

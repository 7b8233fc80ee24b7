"""Rows in the one-sided form Gx ≤ h, and what they imply on boxes.

Boxes come in batches: `lower` and `upper` have a row for each variable and a column for each box.
All numbers are integers below 2^53, so arithmetic on them in float64 is exact.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from truedraw.model import Floats

if TYPE_CHECKING:
    Matrix: TypeAlias = csr_array[np.float64]
else:  # older SciPy cannot subscript it
    Matrix = csr_array


def with_data(matrix: Matrix, data: NDArray[Any]) -> Matrix:
    """The same sparsity pattern with other entries."""
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def times(matrix: Any, dense: NDArray[Any]) -> Floats:
    """matrix @ dense, which SciPy's type stubs cannot tell is dense."""
    product: Floats = matrix @ dense
    return product


def entry_rows(matrix: Matrix) -> NDArray[np.intp]:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def row_sums(matrix: Matrix, entries: NDArray[Any]) -> Floats:
    """Sum, for each row, of one number given for each stored entry."""
    return np.bincount(entry_rows(matrix), entries, matrix.shape[0]).astype(float)


@dataclass(frozen=True, eq=False)
class Inequalities:
    """The rows Gx ≤ h. Indexing selects some of them."""

    G: Matrix
    h: Floats

    def __len__(self) -> int:
        return len(self.h)

    def __getitem__(self, rows: NDArray[Any]) -> "Inequalities":
        return Inequalities(self.G[rows], self.h[rows])

    @cached_property
    def _signed(self) -> tuple[Matrix, Matrix]:
        """The positive and the negative entries of G, as two matrices."""
        data = self.G.data
        return with_data(self.G, np.maximum(data, 0)), with_data(self.G, np.minimum(data, 0))

    @cached_property
    def transposed(self) -> Matrix:
        return self.G.T.tocsr()

    def combine(self, multipliers: Floats) -> Floats:
        """Gᵀλ for multipliers λ: what a tilt subtracts from each variable's log weight."""
        return times(self.transposed, multipliers)

    def slack(self, points: NDArray[Any]) -> Floats:
        """h − Gx for each point, a column. It is negative where a row is broken."""
        return self.h[:, None] - times(self.G, points)

    def max_slack(self, lower: Floats, upper: Floats) -> Floats:
        """The maximum of h − Gx over each box."""
        positive, negative = self._signed
        slack: Floats = self.h[:, None] - positive @ lower - negative @ upper
        return slack

    def min_slack(self, lower: Floats, upper: Floats) -> Floats:
        """The minimum of h − Gx over each box, which is at the opposite corner."""
        return self.max_slack(upper, lower)

"""What a modeller's constraints say beyond their rows: which variables are functions of others."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from truedraw.model.logic.linear import Linear


class Operation(IntEnum):
    """Functions of integer arguments x₀, x₁, … and fixed parameters. Each has a value everywhere.

    SUBTOURS and STEPS describe a tour: xᵢ is the stop that follows stop i, and a stop that follows
    itself is skipped. The *root* is the first stop that is not skipped.
    """

    CHOICE = 0  # no function: any value of a domain
    SUM = 1  # the parameter, plus multiples of arguments and of literals
    MEMBER = 2  # 1 if x₀ is in one of the intervals whose ends are the parameters, and otherwise 0
    LOOKUP = 3  # the parameters are a value v, and then the results for x₀ = v, v + 1, …
    PRODUCT = 4
    QUOTIENT = 5  # rounded towards 0, and 0 for a divisor of 0
    REMAINDER = 6  # with the dividend's sign, and 0 for a divisor of 0
    ABSOLUTE = 7
    MAXIMUM = 8
    ELEMENT = 9  # (x₁, x₂, …)[x₀], or x₁ if x₀ is out of range
    DIGIT = 10  # the binary digit of x₀ at the parameter's place
    TABLE = 11  # the position of the arguments among the sorted rows in the parameters, or −1
    SUBTOURS = 12  # the number of cycles of several stops that miss the root
    # The number of steps from the parameter's stop to the root. It is 0 for a skipped stop, and the
    # number of stops if the root is never reached.
    STEPS = 13


@dataclass(frozen=True, eq=False)
class Definition:
    """target = operation(arguments), in whole multiples of the model's integer columns.

    With a list of literals as the target, the result is the position of the one that is 1.
    """

    operation: Operation
    target: Linear | Sequence[Linear]
    arguments: Sequence[Linear]
    parameters: Sequence[int] = ()


@dataclass(frozen=True, eq=False)
class Definitions:
    """A model's definitions, which hold at every feasible point.

    Together with the other rows they imply the `implied_rows`. That is only true of the model as it
    was written, so `A`, `sides` and `bounds` record that model for `hold_for` to compare with.
    """

    all: Sequence[Definition]
    implied_rows: NDArray[np.int64]
    A: "csr_array[np.float64]"
    sides: NDArray[np.float64]  # the rows' lower bounds, and their upper ones
    bounds: NDArray[np.float64]  # the same for the columns

    def hold_for(
        self, A: "csr_array[np.float64]", sides: NDArray[np.float64], bounds: NDArray[np.float64]
    ) -> bool:
        """Whether they still apply: a model may only gain rows, columns or tighter bounds."""
        rows, columns = self.A.shape
        if A.shape[0] < rows or A.shape[1] < columns or A[:rows].nnz != self.A.nnz:
            return False
        lower, upper = bounds[:, :columns]
        return bool(
            not (A[:rows, :columns] - self.A).count_nonzero()
            and np.array_equal(sides[:, :rows], self.sides)
            and (lower >= self.bounds[0]).all()
            and (upper <= self.bounds[1]).all()
        )

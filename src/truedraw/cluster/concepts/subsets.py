"""The concept class of all subsets of the rows, equally likely."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from truedraw._errors import ModelError
from truedraw.cluster.concepts.program import ProgramBuilder, minimal
from truedraw.cluster.concepts.protocol import Encoding, Family
from truedraw.cluster.partition import components
from truedraw.model.core import Floats, Ints


@dataclass(frozen=True)
class Subsets:
    """The uniform prior on subsets. It reaches any clustering, in about one answer a row.

    With `closure="box"`, an answer about some rows covers every row in their bounding box.
    """

    closure: Literal["box"] | None = None

    def __post_init__(self) -> None:
        if self.closure not in (None, "box"):
            raise ModelError(f"closure must be None or 'box', not {self.closure!r}")

    def over(self, X: Floats, init: Ints | None) -> Family:
        return _Subsets(X, self.closure == "box")


def box_closure(X: Floats | Ints, rows: Ints) -> Ints:
    """The rows in the bounding box of the given ones."""
    lower, upper = X[rows].min(axis=0), X[rows].max(axis=0)
    return np.flatnonzero(((lower <= X) & (upper >= X)).all(axis=1))


@dataclass(frozen=True, eq=False)
class _Subsets:
    """The `Family` of subsets over one table, with a 0/1 variable for each row or tied group."""

    X: Floats
    boxed: bool

    def closure(self, rows: Ints) -> Ints:
        return box_closure(self.X, rows) if self.boxed else rows

    def encode(
        self, together: Sequence[Ints], apart: Sequence[Ints], marked: Ints, coarse: bool
    ) -> Encoding:
        merged = components(len(self.X), map(self.closure, together))
        # Under a uniform prior, one variable for a tied group is the same distribution.
        group = merged if coarse else np.arange(len(self.X))
        program = ProgramBuilder()
        x = program.variables("x", int(group.max()) + 1)
        if not coarse:
            program.tie(x, merged)
        for columns in minimal(np.unique(group[self.closure(rows)]) for rows in apart):
            program.not_all(columns)
        return Encoding(program.model(), x[group], lambda values: values > 0, group)

"""A small builder of integer programs, with the rows that concept classes share."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from truedraw.model.core import Floats, Ints, Model


class ProgramBuilder:
    """Collects variables and rows. Variables are known by their column numbers."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._columns: list[Floats] = []  # lower, upper and log weight
        self._blocks: list[tuple[Ints, Floats, float, float]] = []  # the arguments of `rows`

    @classmethod
    def extending(cls, model: Model) -> "ProgramBuilder":
        """A program that starts with the variables and rows of an all-integer model."""
        program = cls()
        program._names = list(model.names)
        program._columns = [np.array([model.lower, model.upper, model.log_weight])]
        for row, (start, stop) in enumerate(pairwise(model.A.indptr)):
            bounds = model.row_lower[row], model.row_upper[row]
            program.rows(model.A.indices[start:stop], model.A.data[start:stop], *bounds)
        return program

    def variables(
        self,
        prefix: str,
        count: int,
        lower: ArrayLike = 0,
        upper: ArrayLike = 1,
        log_weight: ArrayLike = 0.0,
    ) -> Ints:
        """New integer variables, each named by the prefix and its column number."""
        columns = np.arange(len(self._names), len(self._names) + count)
        self._names += [f"{prefix}{column}" for column in columns.tolist()]
        parts = [np.broadcast_to(part, count) for part in (lower, upper, log_weight)]
        self._columns.append(np.array(parts, dtype=float))
        return columns

    def rows(
        self,
        columns: ArrayLike,
        coefficients: ArrayLike,
        lower: float = -np.inf,
        upper: float = np.inf,
    ) -> None:
        """One row lower ≤ Σ coefficient·variable ≤ upper for each line of `columns`."""
        block = np.atleast_2d(np.asarray(columns, dtype=np.int64))
        values = np.broadcast_to(np.asarray(coefficients, dtype=float), block.shape)
        self._blocks.append((block, values, lower, upper))

    def tie(self, x: Ints, labels: Ints) -> None:
        """Rows that make the variables with one label equal."""
        order = np.argsort(labels, kind="stable")
        links = np.column_stack([x[order[:-1]], x[order[1:]]])
        self.rows(links[np.diff(labels[order]) == 0], [1, -1], lower=0, upper=0)

    def not_all(self, columns: Ints) -> None:
        """A row that keeps these 0/1 variables from all being 1, as a split requires."""
        self.rows(columns, 1, upper=len(columns) - 1)

    def conjunctions(self, prefix: str, inputs: Ints, log_weight: ArrayLike = 0.0) -> Ints:
        """For each line of `inputs`, a new variable that is the product of those variables."""
        count, width = inputs.shape
        both = self.variables(prefix, count, log_weight=log_weight)
        self.rows(np.column_stack([np.repeat(both, width), inputs.ravel()]), [1, -1], upper=0)
        self.rows(np.column_stack([inputs, both]), [1] * width + [-1], upper=width - 1)
        return both

    def model(self) -> Model:
        lower, upper, log_weight = np.concatenate(self._columns, axis=1)
        # The empty block lets a program without rows be concatenated too.
        blocks = [(np.empty((0, 1), np.int64), np.empty((0, 1)), 0.0, 0.0), *self._blocks]
        columns, values, row_lower, row_upper = zip(*blocks, strict=True)
        counts = [len(block) for block in columns]
        widths = np.repeat([block.shape[1] for block in columns], counts)
        entries = np.concatenate(values, axis=None), np.concatenate(columns, axis=None)
        A = csr_array((*entries, np.r_[0, np.cumsum(widths)]), shape=(len(widths), len(lower)))
        A.sum_duplicates()
        A.eliminate_zeros()
        return Model(
            A=A,
            row_lower=np.repeat(np.array(row_lower, dtype=float), counts),
            row_upper=np.repeat(np.array(row_upper, dtype=float), counts),
            lower=lower,
            upper=upper,
            integer=np.ones(len(lower), dtype=bool),
            log_weight=log_weight,
            objective=np.zeros(len(lower)),
            names=tuple(self._names),
            row_names=tuple(f"r{row}" for row in range(len(widths))),
        )


def minimal(sets: Iterable[Ints]) -> Sequence[Ints]:
    """The sets that contain no other. Not holding all of a set implies the same for a superset."""
    kept: list[frozenset[int]] = []
    for items in sorted((frozenset(s.tolist()) for s in sets), key=len):
        if not any(other <= items for other in kept):
            kept.append(items)
    return [np.array(sorted(items)) for items in kept]

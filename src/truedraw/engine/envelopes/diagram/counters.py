"""Rows as counters that only grow, which is how a diagram's states remember them."""

import math
from dataclasses import dataclass

import numpy as np

from truedraw.program.inequalities import entry_rows
from truedraw.program.program import Program


@dataclass(frozen=True)
class Counter:
    """Starts at 0, could reach `total`, and must end in [need, cap]. A cap of `total` is none."""

    need: int
    cap: int
    total: int

    @property
    def bits(self) -> int:
        """Enough for a state's value, and for a test on the sum of two."""
        return (self.cap if self.cap < self.total else 2 * self.need - 1).bit_length()

    @property
    def log_values(self) -> float:
        return math.log2(1 + (self.cap if self.cap < self.total else self.need))


class Counters:
    """A program's rows and columns as plain lists.

    A variable with step a > 0 adds a·x to the counter, and one with a < 0 adds |a|·(upper − x).
    Each row counts from whichever end keeps its values small: a clause takes one bit.
    """

    def __init__(self, program: Program) -> None:
        A, (least, most) = program.A, program.activity
        total = most - least
        need = np.maximum(program.row_lower - least, 0)
        cap = np.minimum(program.row_upper - least, total)
        flip = np.where(need > 0, total - need, total - cap) < np.where(cap < total, cap, need)
        need, cap = np.where(flip, [total - cap, total - need], [need, cap])
        self.counters = [Counter(*row) for row in np.array([need, cap, total], np.int64).T.tolist()]
        self.upper: list[int] = program.upper.astype(np.int64).tolist()
        rows, ends, columns = entry_rows(A), A.indptr.tolist(), A.indices.tolist()
        steps = np.where(flip[rows], -A.data, A.data).astype(np.int64)
        self.scopes: list[list[int]] = [columns[ends[i] : ends[i + 1]] for i in range(len(total))]
        self.columns: list[list[tuple[int, int]]] = [[] for _ in self.upper]
        for row, j, step in zip(rows.tolist(), columns, steps.tolist(), strict=True):
            self.columns[j].append((row, step))
        # Rows that let at most one of their binary variables be 1.
        self.exclusive: list[set[int]] = [set() for _ in self.upper]
        for row in np.flatnonzero((least == 0) & (program.row_upper == 1)).tolist():
            for j in self.scopes[row]:
                if self.upper[j] == 1:
                    self.exclusive[j].add(row)

"""Rows that an envelope does not enforce. They are tilted, and each draw is tested on them.

With the rows as Gx ≤ h and multipliers λ ≥ 0, the envelope is ln q(x) = c·x + λ·(h − Gx), as in a
Lagrangian relaxation.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from truedraw._core import kernels
from truedraw.model import Floats
from truedraw.program.program import Program


@dataclass(frozen=True, eq=False)
class Relaxed:
    """Rows with a multiplier for each inequality. q is the target times exp(multipliers·slack)."""

    program: Program
    multipliers: Floats

    def rates(self, c: Floats) -> Floats:
        """The coefficients of x in ln q(x) = rates·x + offset."""
        return c - self.program.inequalities.combine(self.multipliers)

    @property
    def offset(self) -> float:
        return float(self.multipliers @ self.program.inequalities.h)

    def compiled(self) -> kernels.Relaxed:
        """The kernel's form: two multipliers a row, for its upper and lower side, 0 if infinite."""
        program = self.program
        by_side = np.zeros((2, len(program.row_upper)))
        by_side[np.isfinite([program.row_upper, program.row_lower])] = self.multipliers
        return kernels.Relaxed(np.arange(by_side.shape[1], dtype=np.int32), *by_side)


@cache
def none_relaxed() -> tuple[kernels.Rows, kernels.Relaxed]:
    """The arguments with which a kernel tests no row."""
    none = np.zeros(0)
    program = Program(csr_array((0, 0)), row_lower=none, row_upper=none, upper=none)
    return program.compiled(), Relaxed(program, multipliers=none).compiled()

"""Write wide variables in binary, so that a diagram never unrolls a long range."""

import numpy as np
from scipy.sparse import csr_array, vstack

from truedraw.model import Floats
from truedraw.program.inequalities import Matrix, entry_rows, times
from truedraw.program.program import Program

_NARROW = 15


def in_digits(program: Program) -> tuple[Program, Matrix | None]:
    """The program over digits, and the matrix from digits to variables; None if none is wide.

    The rows that hold each wide variable to its upper bound come first.
    """
    wide = program.upper > _NARROW
    if not wide.any():
        return program, None
    counts = np.where(wide, np.frexp(program.upper)[1], 1)
    ends = np.concatenate([[0], np.cumsum(counts)])
    values = 2.0 ** (np.repeat(ends[1:], counts) - 1 - np.arange(ends[-1]))
    places = csr_array((values, np.arange(ends[-1]), ends))
    capped = np.flatnonzero(wide & (program.upper < 2.0**counts - 1))
    digits = Program(
        csr_array(vstack([places[capped], program.A @ places])).sorted_indices(),
        np.r_[np.full(len(capped), -np.inf), program.row_lower],
        np.r_[program.upper[capped], program.row_upper],
        np.where(wide, 1, program.upper)[entry_rows(places)],
    )
    return digits, places


def digit_rates(c: Floats, places: Matrix | None) -> Floats:
    """The log weight of each digit, from that of each variable."""
    return c if places is None else times(places.T, c)

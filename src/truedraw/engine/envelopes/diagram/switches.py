"""Big-M rows: a binary *switch* that, set one way, holds the row's other variables at a bound.

A diagram that forgets such a row's sum can still keep that fact, at one bit, if the switch comes
first. So the fact gets a row of its own. The program implies it, and no point is lost.
"""

import numpy as np
from scipy.sparse import csr_array, vstack

from truedraw.program.inequalities import entry_rows, row_sums, with_data
from truedraw.program.program import Program

_FEWEST_TERMS = 4


def with_switch_rows(program: Program) -> tuple[Program, dict[int, set[int]]]:
    """The program with the implied rows first, and the variables that each switch holds."""
    G, upper = program.inequalities.G, program.upper
    row, size, lengths = entry_rows(G), np.abs(G.data), np.diff(G.indptr)
    slack = program.inequalities.most_slack(0 * upper[:, None], upper[:, None])[:, 0]
    least, largest = np.full(len(slack), np.inf), np.zeros(len(slack))
    np.minimum.at(least, row, size)
    np.maximum.at(largest, row, size)
    switch = (upper[G.indices] == 1) & (size == largest[row]) & (size > 2 * least[row])
    switch &= (slack - largest < least)[row] & (lengths >= _FEWEST_TERMS)[row]
    switch &= (row_sums(G, switch) == 1)[row]
    if not switch.any():
        return program, {}

    held: dict[int, set[int]] = {}
    for j, i in zip(G.indices[switch].tolist(), row[switch].tolist(), strict=True):
        held.setdefault(j, set()).update(G.indices[G.indptr[i] : G.indptr[i + 1]].tolist())
    # The others' distances from their bounds add up to at most `span`, or to 0 once it is set.
    span = row_sums(G, upper[G.indices] * ~switch)
    unit = with_data(G, np.sign(G.data) * np.where(switch, span[row], 1))
    bound = span + row_sums(G, np.minimum(unit.data, 0) * upper[G.indices])
    # A row that the switch alone can settle says no more than this already.
    rows = row[switch & (row_sums(G, size * upper[G.indices] * ~switch) > slack)[row]]
    extended = Program(
        csr_array(vstack([unit[rows], program.A])),
        np.r_[np.full(len(rows), -np.inf), program.row_lower],
        np.r_[bound[rows], program.row_upper],
        upper,
    )
    return extended, held

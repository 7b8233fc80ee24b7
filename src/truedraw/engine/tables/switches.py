"""Big-M rows: a binary *switch* that, set one way, holds the row's other variables at a bound.

A table that relaxes such a row can still enforce that implication with one bit of state, if the
switch comes first. So the implication gets a row of its own. The program implies that row, so no
point is lost.
"""

import numpy as np

from truedraw.program.inequalities import entry_rows, row_sums, with_data
from truedraw.program.program import Program


def switch_rows(program: Program, switches: list[tuple[int, int]]) -> Program:
    """The implied rows of these (side, switch variable) pairs.

    Side 2·r is the upper bound of row r, and side 2·r + 1 its lower bound.
    """
    sides, variables = np.array(switches).T
    rows, is_lower = np.divmod(sides, 2)
    # Write each side as Gx ≤ h.
    sign = np.where(is_lower, -1.0, 1.0)
    A = program.rows(rows).A
    G = with_data(A, A.data * sign[entry_rows(A)])
    h = np.where(is_lower, -program.row_lower[rows], program.row_upper[rows])

    is_switch = G.indices == variables[entry_rows(G)]
    ranges = program.upper[G.indices]
    # The implied row has coefficients ±1 for the other variables, and ±span for the switch. It says
    # that their distances from their bounds add up to at most `span`, or to 0 once the switch is
    # set.
    span = row_sums(G, ranges * ~is_switch)
    unit = with_data(G, np.sign(G.data) * np.where(is_switch, span[entry_rows(G)], 1))
    bound = span + row_sums(G, np.minimum(unit.data, 0) * ranges)
    implied = Program(unit, np.full(len(rows), -np.inf), bound, program.upper)

    # If the other variables cannot break the row without the switch, it says no more than its
    # implied row, which is then left out.
    slack = h - row_sums(G, np.minimum(G.data, 0) * ranges)
    others_range = row_sums(G, np.abs(G.data) * ranges * ~is_switch)
    return implied.rows(np.flatnonzero(others_range > slack))

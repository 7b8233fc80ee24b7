"""Carry the rows with hidden variables through presolve's change of variables, and into parts.

A `Joint` has all the rows of a model. Its variables are the known ones, then the hidden bounded
integers, and then the other hidden ones, which its `lower`, `upper` and `integer` describe. Its
`program` has the integer rows over the first two kinds, and its `rows` are the rest.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.sparse import block_diag, csr_array, eye_array, vstack

from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.backends.linear import Constraint
from truedraw.model import Ints
from truedraw.program.extension import Joint
from truedraw.program.inequalities import Matrix, row_sums
from truedraw.program.program import Program, Substitution


def adds_to_program(joint: Joint, n_known: int) -> bool:
    """Whether a joint holds more than integer rows over its first `n_known` variables."""
    return joint.program.size > n_known or joint.has_leftovers


def reduced_joint(
    joint: Joint, program: Program, change: Substitution, limits: Limits
) -> Joint | None:
    """The joint after `change`, which has reduced its known variables' rows to `program`.

    It has that program's rows first, and then the rows that the program lacks. None if it lacks
    none.
    """
    n_known = len(change.offset)
    if not adds_to_program(joint, n_known):
        return None
    # Extend the change to the hidden integers, which it leaves as they are.
    hidden_upper = joint.program.upper[n_known:]
    matrix = csr_array(block_diag([change.matrix, eye_array(len(hidden_upper))]))
    offset = np.concatenate([change.offset, np.zeros(len(hidden_upper))])
    full_change = Substitution(matrix, offset, np.concatenate([program.upper, hidden_upper]))
    A = joint.program.A
    mentions_hidden = np.flatnonzero(row_sums(A, A.indices >= n_known))
    hidden_rows = joint.program.rows(mentions_hidden).substitute(full_change)
    combined = Program(
        A=csr_array(vstack([_widened(program.A, hidden_rows.size), hidden_rows.A])),
        row_lower=np.concatenate([program.row_lower, hidden_rows.row_lower]),
        row_upper=np.concatenate([program.row_upper, hidden_rows.row_upper]),
        upper=hidden_rows.upper,
    )
    return replace(joint, program=combined, rows=_substituted(joint, full_change, limits))


def sparsity_pattern(joint: Joint, limits: Limits) -> Matrix:
    """The sparsity pattern of all of a joint's rows: its program's first, and then the others."""
    size = joint.program.size + len(joint.lower)
    columns = np.array([j for row in limits.checked(joint.rows) for j in row.terms], dtype=int)
    starts = np.cumsum([0, *(len(row.terms) for row in joint.rows)])
    others = csr_array((np.ones(len(columns)), columns, starts), shape=(len(joint.rows), size))
    return csr_array(vstack([_widened(joint.program.A, size), others]))


def split_joint(
    joint: Joint | None, program: Program, parts: list[tuple[Ints, Ints]], limits: Limits
) -> list[Joint | None]:
    """A joint for each of `parts`, which are the components of `sparsity_pattern(joint)`.

    A part gets None if the reduced `program` has all its variables and rows.
    """
    if joint is None or len(parts) == 1:
        return [joint] * len(parts)
    n_rows, n_variables = joint.program.A.shape
    joints: list[Joint | None] = []
    for variables, rows in limits.checked(parts):
        if (variables < program.size).all() and (rows < program.A.shape[0]).all():
            joints.append(None)
            continue
        position = {j: at for at, j in enumerate(variables.tolist())}
        others = variables[variables >= n_variables] - n_variables
        part = Joint(
            program=joint.program.part(variables[variables < n_variables], rows[rows < n_rows]),
            rows=[joint.rows[i].renumbered(position) for i in rows[rows >= n_rows] - n_rows],
            lower=[joint.lower[j] for j in others],
            upper=[joint.upper[j] for j in others],
            integer=joint.integer[others],
        )
        joints.append(part)
    return joints


def _widened(A: Matrix, columns: int) -> Matrix:
    """The matrix, padded with empty columns."""
    return csr_array((A.data, A.indices, A.indptr), shape=(A.shape[0], columns))


def _substituted(joint: Joint, change: Substitution, limits: Limits) -> list[Constraint]:
    """`joint.rows` in the new variables. Those that `change` does not cover are only renumbered."""
    if not joint.rows:
        return []
    n_old, n_new = change.matrix.shape
    starts, columns = change.matrix.indptr.tolist(), change.matrix.indices.tolist()
    factors = change.matrix.data.astype(np.int64).tolist()
    offsets = change.offset.astype(np.int64).tolist()
    rows = []
    for row in limits.checked(joint.rows):
        terms: dict[int, int] = defaultdict(int)
        bound = row.bound
        for j, a in row.terms.items():
            if j >= n_old:
                terms[j - n_old + n_new] = a
                continue
            bound -= a * offsets[j]
            for k in range(starts[j], starts[j + 1]):
                terms[columns[k]] += a * factors[k]
        nonzero = {j: a for j, a in terms.items() if a}
        changed = Constraint(nonzero, bound, row.equal, row.noise, row.name)
        if nonzero:
            rows.append(changed)
        elif not changed.holds({}):  # no term is left, and 0 breaks the row
            raise InfeasibleError
    return rows

"""Solve equalities over the integers, with a reduced basis (Aardal, Hurkens and Lenstra, 2000).

The integer solutions of Ax = b are x₀ + By, for every integer y, one to one. In terms of y, no
proposal breaks those equalities. That helps where they say "is a multiple of" or leave few points,
and it is kept only there: elsewhere the rows as written have the more useful structure.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import block_diag, csr_array, eye_array

from truedraw._core import kernels
from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.model import Floats, Ints
from truedraw.presolve.components import components
from truedraw.program.inequalities import row_sums, times
from truedraw.program.program import Program, Substitution
from truedraw.program.scaling import LARGEST

_MOST_VARIABLES = 128  # of one system; reducing its basis takes up to about a second
_WIDE = 16  # values, from which a range is no longer cheap to go through
_LEAST_GAIN = math.log(2) - 1e-9
_MOST_FILL = 3  # terms of the basis, for each term of the equalities
_NEARLY_SQUARE = 0.75  # rows for each variable


@dataclass(frozen=True)
class _Solution:
    """x = basis·y + offset, with 0 ≤ y ≤ upper at every solution that is within the bounds."""

    basis: Floats
    offset: Floats
    upper: Floats


def solve_equalities(program: Program, limits: Limits) -> Substitution | None:
    """For `Program.rewritten`; None if no system of equalities gains by it."""
    equality = program.row_lower == program.row_upper
    if not equality.any():
        return None
    equalities = program.rows(np.flatnonzero(equality))
    solved: list[tuple[Ints, _Solution]] = []
    known: dict[bytes, _Solution | None] = {}  # models often repeat one system
    for variables, rows in limits.checked(_promising(equalities)):
        system = equalities.part(variables, rows)
        key = np.r_[len(rows), system.A.toarray().ravel(), system.row_upper, system.upper].tobytes()
        if key not in known:
            known[key] = _if_smaller(system)
        if solution := known[key]:
            solved.append((variables, solution))
    if not solved:
        return None
    change = _substitution(program, solved)
    reach = times(abs(change.matrix), np.maximum(change.upper, 1)) + np.abs(change.offset)
    largest = max(reach.max(), times(abs(program.A), reach).max())
    return change if largest <= LARGEST else None


def _promising(equalities: Program) -> list[tuple[Ints, Ints]]:
    """The small systems with a multiple of a wide variable, or with nearly a row a variable."""
    A = equalities.A
    is_wide = equalities.upper[A.indices] >= _WIDE
    scaled = (row_sums(A, is_wide) > 0) & (row_sums(A, np.abs(A.data) > 1) > 0)
    return [
        (variables, rows)
        for variables, rows in components(A)
        if len(rows)
        and len(variables) <= _MOST_VARIABLES
        and (scaled[rows].any() or (len(rows) > 1 and len(rows) >= _NEARLY_SQUARE * len(variables)))
    ]


def _if_smaller(system: Program) -> _Solution | None:
    """The solution, if it is sparse and leaves fewer points to draw from than the rows do."""
    solution = _solve(system)
    if solution is None or np.count_nonzero(solution.basis) > _MOST_FILL * system.A.nnz:
        return None
    computed = [d.variable for d in kernels.RowDefinitions(system.compiled()).parents_first()]
    before = np.log1p(np.delete(system.upper, computed)).sum()
    return solution if before - np.log1p(solution.upper).sum() >= _LEAST_GAIN else None


def _solve(system: Program) -> _Solution | None:
    from flint import fmpq, fmpq_mat, fmpz_mat

    upper = [int(top) for top in system.upper]
    scales = [max(upper) // top for top in upper]  # so that all ranges look about equally long
    if (lattice := _lattice(system, scales)) is None:
        return None
    origin, basis = lattice
    lower_y: list[int] = []
    upper_y: list[int] = []
    if basis:
        # Any left inverse of the basis gives y from x, and so bounds y. This one is the shortest.
        B = fmpz_mat(basis)
        weighted = fmpz_mat([[a * s * s for a, s in zip(b, scales, strict=True)] for b in basis])
        for row in (fmpq_mat(weighted * B.transpose()).inv() * weighted).tolist():
            ends = [(-w * x, w * (top - x)) for w, x, top in zip(row, origin, upper, strict=True)]
            lower_y.append(int(sum(map(min, ends), fmpq()).ceil()))
            upper_y.append(int(sum(map(max, ends), fmpq()).floor()))
    columns = np.array(basis, dtype=object).reshape(len(basis), len(upper)).T
    offset = np.array(origin, dtype=object) + columns @ np.array(lower_y, dtype=object)
    widths = [high - low for low, high in zip(lower_y, upper_y, strict=True)]
    if min(widths, default=0) < 0:
        raise InfeasibleError
    if max(map(abs, [*offset, *widths, *columns.ravel()])) > LARGEST:
        return None
    return _Solution(columns.astype(float), offset.astype(float), np.array(widths, dtype=float))


def _lattice(system: Program, scales: list[int]) -> tuple[list[int], list[list[int]]] | None:
    """One integer solution, and a short basis of the integer solutions of Ax = 0.

    Reduction is unimodular. So if as many of its vectors (x, t) have Ax = bt as that space has
    dimensions, they generate all its integer points. Heavy weights on Ax − bt and on t make it so.
    """
    from flint import fmpz_mat

    size = system.size
    terms: Any = np.column_stack([system.A.toarray(), -system.row_upper]).astype(np.int64).T
    terms = fmpz_mat(terms.tolist())
    # No minor exceeds Hadamard's bound, and the solutions are made of minors.
    lengths = 1 + np.sqrt(row_sums(system.A, system.A.data**2) + system.row_upper**2)
    heavy = max(scales) << (int(np.log2(lengths).sum()) + size)
    embedded = [
        [scale * (k == j) for k in range(size + 1)] + [heavy * heavy * int(a) for a in row]
        for j, (scale, row) in enumerate(zip([*scales, heavy], terms.tolist(), strict=True))
    ]
    _, transform = fmpz_mat(embedded).lll(True)
    solutions = [
        [int(x) for x in vector]
        for vector, residue in zip(transform.tolist(), (transform * terms).tolist(), strict=True)
        if not any(residue)
    ]
    particular = [vector for vector in solutions if vector[-1]]
    if len(solutions) != size + 1 - terms.rank() or len(particular) > 1:
        return None
    if not particular or abs(t := particular[0][-1]) != 1:
        raise InfeasibleError
    basis = [vector[:-1] for vector in solutions if not vector[-1]]
    return [t * x for x in particular[0][:-1]], basis


def _substitution(program: Program, solved: list[tuple[Ints, _Solution]]) -> Substitution:
    """All systems at once. New variables stand where their system's first variable did."""
    rewritten = np.concatenate([variables for variables, _ in solved])
    kept = np.delete(np.arange(program.size), rewritten)
    blocks = [eye_array(len(kept)), *(csr_array(solution.basis) for _, solution in solved)]
    offset = np.concatenate([np.zeros(len(kept)), *(solution.offset for _, solution in solved)])
    upper = np.concatenate([program.upper[kept], *(solution.upper for _, solution in solved)])
    places = [kept, *(np.full(len(s.upper), variables[0]) for variables, s in solved)]
    old = np.argsort(np.concatenate([kept, rewritten]))
    new = np.argsort(np.concatenate(places), kind="stable")
    return Substitution(csr_array(block_diag(blocks))[old][:, new], offset[old], upper[new])

"""Solve equalities over the integers by LLL basis reduction (Aardal, Hurkens and Lenstra, 2000).

The integer solutions of Ax = b are x₀ + By, one for each integer vector y. Here x₀ is any one
solution, and the columns of B are a basis of the lattice of integer solutions of Ax = 0. In terms
of y, no proposal breaks those equalities. That helps where they say "is a multiple of" or leave few
points, and the change is kept only there: elsewhere the rows as written have the more useful
structure.

A *system* is a set of equalities that are connected by shared variables.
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
from truedraw.program.scaling import MAX_EXACT_SUM

_MAX_VARIABLES = 128  # of one system; reducing its basis takes up to about a second
_MIN_WIDE_RANGE = 16  # a variable with at least this upper bound is costly to enumerate
_MIN_LOG_GAIN = math.log(2) - 1e-9  # the number of points to draw from must at least halve
_MAX_FILL_RATIO = 3  # nonzeros of the basis, per nonzero of the equalities
_MIN_ROWS_PER_VARIABLE = 0.75  # for a system to count as nearly square


@dataclass(frozen=True)
class _Parametrisation:
    """x = basis·y + offset, with 0 ≤ y ≤ upper at every solution that is within the bounds."""

    basis: Floats
    offset: Floats
    upper: Floats


def solve_equalities(program: Program, limits: Limits) -> Substitution | None:
    """The change from x to y in every system that gains by it, or None if none does.

    The bounds on y do not imply those on x, so apply it with `Program.rewritten`, which keeps
    those as rows.
    """
    is_equality = program.row_lower == program.row_upper
    if not is_equality.any():
        return None
    equalities = program.rows(np.flatnonzero(is_equality))
    solved: list[tuple[Ints, _Parametrisation]] = []
    cache: dict[bytes, _Parametrisation | None] = {}  # models often repeat one system
    for variables, rows in limits.checked(_promising_systems(equalities)):
        system = equalities.part(variables, rows)
        key = np.r_[len(rows), system.A.toarray().ravel(), system.row_upper, system.upper].tobytes()
        if key not in cache:
            cache[key] = _solve_if_worthwhile(system)
        if solution := cache[key]:
            solved.append((variables, solution))
    if not solved:
        return None
    change = _substitution(program, solved)
    # Each x, and each row's activity, must stay small enough to be exact in floats.
    max_abs_x = times(abs(change.matrix), np.maximum(change.upper, 1)) + np.abs(change.offset)
    largest = max(max_abs_x.max(), times(abs(program.A), max_abs_x).max())
    return change if largest <= MAX_EXACT_SUM else None


def _promising_systems(equalities: Program) -> list[tuple[Ints, Ints]]:
    """The variables and rows of each small system that is worth trying to solve.

    Either one of its rows has both a wide variable and a coefficient other than ±1, and so may say
    "is a multiple of", or it has nearly as many rows as variables, and so few solutions.
    """
    A = equalities.A
    is_wide = equalities.upper[A.indices] >= _MIN_WIDE_RANGE
    has_multiple = (row_sums(A, is_wide) > 0) & (row_sums(A, np.abs(A.data) > 1) > 0)
    systems = []
    for variables, rows in components(A):
        if not len(rows) or len(variables) > _MAX_VARIABLES:
            continue
        is_nearly_square = len(rows) > 1 and len(rows) >= _MIN_ROWS_PER_VARIABLE * len(variables)
        if has_multiple[rows].any() or is_nearly_square:
            systems.append((variables, rows))
    return systems


def _solve_if_worthwhile(system: Program) -> _Parametrisation | None:
    """The solution, if it is sparse and leaves fewer points to draw from than the rows do."""
    solution = _solve(system)
    if solution is None or np.count_nonzero(solution.basis) > _MAX_FILL_RATIO * system.A.nnz:
        return None
    # Compare the volumes of the boxes of x and y. An x that the rows define is computed rather than
    # drawn, so it does not count.
    computed = [d.variable for d in kernels.RowDefinitions(system.compiled()).parents_first()]
    log_volume_x = np.log1p(np.delete(system.upper, computed)).sum()
    log_volume_y = np.log1p(solution.upper).sum()
    return solution if log_volume_x - log_volume_y >= _MIN_LOG_GAIN else None


def _solve(system: Program) -> _Parametrisation | None:
    """All solutions of a system, with y shifted to start at 0.

    None if LLL gives no basis, or if the numbers are too large for floats to hold exactly.
    """
    upper = [int(high) for high in system.upper]
    scales = [max(upper) // high for high in upper]  # so that all ranges look about equally long
    if (lattice := _lattice(system, scales)) is None:
        return None
    x0, basis = lattice
    lower_y, upper_y = _bounds_on_y(x0, basis, scales, upper)
    B = np.array(basis, dtype=object).reshape(len(basis), len(upper)).T
    offset = np.array(x0, dtype=object) + B @ np.array(lower_y, dtype=object)
    widths = [high - low for low, high in zip(lower_y, upper_y, strict=True)]
    if min(widths, default=0) < 0:
        raise InfeasibleError  # some y has no integer between its bounds
    if max(map(abs, [*offset, *widths, *B.ravel()])) > MAX_EXACT_SUM:
        return None
    return _Parametrisation(
        basis=B.astype(float), offset=offset.astype(float), upper=np.array(widths, dtype=float)
    )


def _bounds_on_y(
    x0: list[int], basis: list[list[int]], scales: list[int], upper: list[int]
) -> tuple[list[int], list[int]]:
    """Lower and upper bounds on y that follow from 0 ≤ x₀ + By ≤ upper. `basis` has B's columns.

    Any left inverse L of B gives y = L(x − x₀), which interval arithmetic bounds. We take the
    weighted pseudo-inverse L = (BᵀWB)⁻¹BᵀW, with W = diag(scales²). Its rows are the shortest when
    each x is measured against its range, which keeps the bounds tight.
    """
    from flint import fmpq, fmpq_mat, fmpz_mat  # here, since most models never need it

    if not basis:
        return [], []  # x₀ is the only solution
    B = fmpz_mat(basis).transpose()
    BtW = fmpz_mat([[a * s * s for a, s in zip(column, scales, strict=True)] for column in basis])
    left_inverse = fmpq_mat(BtW * B).inv() * BtW
    lower_y: list[int] = []
    upper_y: list[int] = []
    for row in left_inverse.tolist():
        # Each term of L(x − x₀), at x = 0 and at x = upper.
        ends = [(-w * x, w * (high - x)) for w, x, high in zip(row, x0, upper, strict=True)]
        lower_y.append(int(sum(map(min, ends), fmpq()).ceil()))
        upper_y.append(int(sum(map(max, ends), fmpq()).floor()))
    return lower_y, upper_y


def _lattice(system: Program, scales: list[int]) -> tuple[list[int], list[list[int]]] | None:
    """One integer solution x₀ and the columns of a short basis B, or None if LLL misses them.

    A further integer t makes the system homogeneous: Ax = bt. Its solutions with t = 1 solve
    Ax = b, and those with t = 0 solve Ax = 0. LLL reduces the lattice of the vectors

        (scales·x, penalty·t, penalty²·(Ax − bt)).

    With a large penalty, the short ones have Ax = bt, and t = 0 where possible.

    The result is checked, so nothing rests on the size of the penalty. LLL's transform is
    unimodular. So if as many of its rows (x, t) satisfy Ax = bt as that space has dimensions, they
    generate all the integer points of that space.
    """
    from flint import fmpz_mat  # here, since most models never need it

    size = system.size
    # The transpose of [A | −b]: a row for each x, and a last one for t.
    coefficients: Any = np.column_stack([system.A.toarray(), -system.row_upper]).astype(np.int64).T
    coefficients = fmpz_mat(coefficients.tolist())
    # No minor exceeds Hadamard's bound, and the solutions are made of minors.
    row_norms = 1 + np.sqrt(row_sums(system.A, system.A.data**2) + system.row_upper**2)
    penalty = max(scales) << (int(np.log2(row_norms).sum()) + size)
    diagonal = [*scales, penalty]
    embedded = [
        [scale * (k == j) for k in range(size + 1)] + [penalty * penalty * int(a) for a in row]
        for j, (scale, row) in enumerate(zip(diagonal, coefficients.tolist(), strict=True))
    ]
    _, transform = fmpz_mat(embedded).lll(True)  # True asks for the transform too
    residuals = (transform * coefficients).tolist()  # Ax − bt for each row (x, t)
    solutions = [
        [int(x) for x in vector]
        for vector, residual in zip(transform.tolist(), residuals, strict=True)
        if not any(residual)
    ]
    particular = [vector for vector in solutions if vector[-1]]
    nullity = size + 1 - coefficients.rank()
    if len(solutions) != nullity or len(particular) > 1:
        return None  # they do not span the solutions, or do not single out x₀
    # Every solution's t is a multiple of the particular one's, so t = 1 needs that to be ±1.
    if not particular or abs(t := particular[0][-1]) != 1:
        raise InfeasibleError
    basis = [vector[:-1] for vector in solutions if not vector[-1]]
    return [t * x for x in particular[0][:-1]], basis


def _substitution(program: Program, solved: list[tuple[Ints, _Parametrisation]]) -> Substitution:
    """One substitution for all solved systems, which leaves the other variables as they are.

    A system's new variables stand where its first variable did.
    """
    rewritten = np.concatenate([variables for variables, _ in solved])
    kept = np.delete(np.arange(program.size), rewritten)
    blocks = [eye_array(len(kept)), *(csr_array(solution.basis) for _, solution in solved)]
    offset = np.concatenate([np.zeros(len(kept)), *(solution.offset for _, solution in solved)])
    upper = np.concatenate([program.upper[kept], *(solution.upper for _, solution in solved)])
    places = [kept, *(np.full(len(s.upper), variables[0]) for variables, s in solved)]
    row_order = np.argsort(np.concatenate([kept, rewritten]))
    column_order = np.argsort(np.concatenate(places), kind="stable")
    return Substitution(
        matrix=csr_array(block_diag(blocks))[row_order][:, column_order],
        offset=offset[row_order],
        upper=upper[column_order],
    )

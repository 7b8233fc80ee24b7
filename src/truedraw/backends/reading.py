"""Read a model's float rows as exact ones, by the rules of `model.numbers`.

A float that is close to a short decimal or a small fraction stands for that number. Any other is
*inexact*, and its row may miss its bound by an allowance for rounding, its *noise*.

A row's *scale* is the common denominator of its coefficients, so at integer points its sum moves in
*steps* of 1 / scale. A bound is *on the grid* if it is a whole number of steps, and *blurred* if
its float is too coarse to tell how many steps it allows. Floats count exactly up to MAX_STEPS.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, vstack

from truedraw._errors import ModelError
from truedraw._limits import Limits
from truedraw.backends.linear import Constraint, ExactBound, Number, System, Terms, ratio
from truedraw.model import Bools, Floats, Ints, Model
from truedraw.model.numbers import (
    MAX_STEPS,
    NOISE,
    SOLVER_INFINITY,
    fractions,
    integer_bounds,
    steps,
)

_MAX_SCALE = 2**256  # a row with a larger common denominator is read as inexact
_MAX_SHORT_SCALE = 10**6  # up to this scale, one step is a difference that the user means
_NO_BOUND = 1e18  # modellers write numbers past this for a missing bound
_MAX_NARROW_RANGE = 2.0**20  # a wider range says little about the values that a variable takes
_BATCH = 2**16  # of coefficients, between looks at the clock
_CONTINUOUS_SUBSTEPS = 1000  # a bound on continuous terms may have three more decimal places


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CappedModel(Model):
    """A model in which the upper bound of one row is a fraction, which no float may hold."""

    capped_row: int
    cap: Fraction
    optimum: Floats | None  # a point at which that row is least, unless rows were added since


def with_capped_objective(model: Model, cap: Fraction, optimum: Floats) -> CappedModel:
    """The model with one more row: objective·x ≤ cap."""
    given = {field.name: getattr(model, field.name) for field in fields(Model)}
    given["A"] = vstack([model.A, csr_array(model.objective[None])])
    given["row_lower"] = np.append(model.row_lower, -np.inf)
    given["row_upper"] = np.append(model.row_upper, float(cap))
    given["row_names"] = (*model.row_names, "objective")
    return CappedModel(**given, capped_row=len(model.row_names), cap=cap, optimum=optimum)


def read_form(coefficients: Floats) -> tuple[Terms, int]:
    """A dense linear form as integers, and the number that they are to be divided by."""
    columns = np.flatnonzero(coefficients)
    floats = coefficients[columns]
    terms, scale, _ = _read_terms(columns, floats, *fractions(floats))
    return terms, scale


def _read_terms(
    columns: Ints, floats: Floats, numerators: Floats, denominators: Ints
) -> tuple[Terms, int, bool]:
    """Integer terms, their scale, and whether every coefficient was exact."""
    scale = 1
    for denominator in set(denominators.tolist()):
        scale = math.lcm(scale, denominator)
        if not 0 < scale <= _MAX_SCALE:
            # A coefficient is inexact (denominator 0), or the scale is too large: take the floats
            # at their binary values.
            ratios = list(map(float.as_integer_ratio, floats.tolist()))
            scale = max(denominator for _, denominator in ratios)  # they are powers of two
            wholes = (numerator * (scale // denominator) for numerator, denominator in ratios)
            return dict(zip(columns.tolist(), wholes, strict=True)), scale, False
    entries = zip(columns.tolist(), numerators.tolist(), denominators.tolist(), strict=True)
    terms = {j: int(numerator) * (scale // denominator) for j, numerator, denominator in entries}
    return terms, scale, True


class Reading:
    """The exact rows and bounds of one model.

    Most rows are *plain*: times their scale they have the integer coefficients `data`, and integer
    points satisfy them between `low` and `high`. That holds while a row's terms add up to less than
    MAX_STEPS in size. `constraints` gives any row, plain or not, at the speed of Python.
    """

    def __init__(self, model: Model, limits: Limits) -> None:
        self.model = model
        A = model.A
        self.entry_rows = np.repeat(np.arange(A.shape[0]), np.diff(A.indptr))
        batches = np.array_split(A.data, A.nnz // _BATCH + 1)
        numerators, denominators = zip(*map(fractions, limits.checked(batches)), strict=True)
        self._numerators = np.concatenate(numerators)
        self._denominators = np.concatenate(denominators)
        self._scale, self._has_scale = self._common_denominators()
        factors = self._scale[self.entry_rows] / np.maximum(self._denominators, 1)
        with np.errstate(over="ignore"):
            self.data: Floats = self._numerators * factors

        self._sides = np.array([model.row_upper, -model.row_lower])  # both as upper bounds
        self._steps = steps(self._sides, self._scale)
        # `floor` is the greatest whole number of steps that each side allows.
        self.high: Floats = self._steps.floor[0]
        self.low: Floats = -self._steps.floor[1]
        self.plain: Bools = self._has_scale.copy()
        if isinstance(model, CappedModel):
            self.plain[model.capped_row] = False
        if self._steps.blurred.any():
            self._refuse_blurred()
            # A plain row's sum stays within MAX_STEPS, so a bound beyond that does not matter.
            can_bind = np.abs(self._steps.floor) <= MAX_STEPS
            self.plain &= ~(self._steps.blurred & can_bind).any(axis=0)

    def row_sums(self, entries: Floats | Bools) -> Floats:
        """For each row, the sum of one number given for each coefficient."""
        return np.bincount(self.entry_rows, entries, len(self.plain)).astype(float, copy=False)

    @cached_property
    def is_cnf(self) -> bool:
        """Whether all variables are binary, and each row asks for at least one of some literals."""
        model = self.model
        is_binary = model.integer.all() and not model.lower.any() and (model.upper == 1).all()
        if not (
            is_binary and (np.abs(model.A.data) == 1).all() and np.isinf(model.row_upper).all()
        ):
            return False
        # A clause with k negated literals is Σ ±x ≥ 1 − k.
        return bool((self.low <= 1 - self.row_sums(self.data < 0)).all())

    @cached_property
    def box(self) -> tuple[Floats, Floats]:
        """The variables' bounds: exact for integers, and never too tight for the others."""
        model = self.model
        lower, upper = integer_bounds(model.lower, model.upper)
        if model.integer.all():
            return lower, upper
        # A continuous variable's bound is snapped to the grid if it is on it, and widened by the
        # noise.
        grid = steps(np.array([-model.lower, model.upper]), _CONTINUOUS_SUBSTEPS)
        ends = np.array([-model.lower, model.upper])
        ends = np.where(grid.on_grid, grid.floor / _CONTINUOUS_SUBSTEPS, ends)
        ends += 2 * NOISE * np.abs(ends)
        return np.where(model.integer, lower, -ends[0]), np.where(model.integer, upper, ends[1])

    def constraints(self, rows: Ints, limits: Limits) -> list[Constraint]:
        """Each row as an equality, or as an inequality for each of its finite bounds."""
        if not len(rows):
            return []
        model = self.model
        A = self.model.A
        continuous = self.row_sums(~model.integer[A.indices]) > 0
        small = self.row_sums(np.abs(self.data) > MAX_STEPS) == 0
        # Rounding a bound down to a whole step is valid only on integers, and if it is not blurred.
        settled = (self._steps.on_grid | ~(continuous | self._steps.blurred)).all(axis=0)
        is_quick = (self.plain & small & settled)[rows].tolist()
        data = np.clip(self.data, -MAX_STEPS, MAX_STEPS).astype(np.int64)
        result = []
        for at, row in enumerate(limits.checked(rows.tolist())):
            if is_quick[at]:
                span = slice(A.indptr[row], A.indptr[row + 1])
                terms = dict(zip(A.indices[span].tolist(), data[span].tolist(), strict=True))
                sides = [_whole_side(floor) for floor in self._steps.floor[:, row].tolist()]
            else:
                terms, sides = self._read_slowly(row, bool(continuous[row]))
            result += _rows_between(terms, sides, model.row_names[row])
        return result

    def bound_rows(self, variables: Ints, limits: Limits) -> list[Constraint]:
        """The bounds of some variables, as rows."""
        rows = []
        for j, sides in zip(variables.tolist(), self._bound_sides(variables, limits), strict=True):
            rows += _rows_between({j: 1}, sides, self.model.names[j])
        return rows

    def exact_bounds(
        self, variables: Ints, limits: Limits
    ) -> tuple[list[ExactBound], list[ExactBound]]:
        """The exact lower and upper bounds of some variables."""
        lower: list[ExactBound] = []
        upper: list[ExactBound] = []
        for above, below in self._bound_sides(variables, limits):
            lower.append(-(below.bound + below.noise) if below else -math.inf)
            upper.append(above.bound + above.noise if above else math.inf)
        return lower, upper

    def system(self, limits: Limits, rows: Ints | None = None) -> System:
        """All the variables, with all the rows or the given ones."""
        all_rows, variables = map(np.arange, self.model.A.shape)
        constraints = self.constraints(all_rows if rows is None else rows, limits)
        return System(constraints, *self.exact_bounds(variables, limits), self.model.integer)

    def _bound_sides(self, variables: Ints, limits: Limits) -> Iterator[list["_Side | None"]]:
        """For each variable, the upper bounds on x and on −x. None stands for no bound."""
        model = self.model
        lower, upper = self.box
        integer = model.integer[variables]
        whole = zip(upper[variables].tolist(), (-lower[variables]).tolist(), strict=True)
        given = np.array([model.upper, -model.lower]).T[variables[~integer]]
        continuous_sides = _continuous_sides(given.ravel(), scale=1)
        for is_integer, ends in zip(limits.checked(integer.tolist()), whole, strict=True):
            if is_integer:
                yield [_whole_side(end) for end in ends]
            else:
                yield [next(continuous_sides), next(continuous_sides)]

    def _common_denominators(self) -> tuple[Floats, Bools]:
        """Each row's scale, and whether it has one that floats hold. If not, 1 stands in for it."""
        scale = np.ones(self.model.A.shape[0], dtype=np.int64)
        found = np.ones(len(scale), dtype=bool)
        found[self.entry_rows[self._denominators == 0]] = False
        # The lcm of all rows at once: each round multiplies a row's scale by the largest factor
        # that one of its denominators still lacks.
        waiting = np.flatnonzero(self._denominators > 1)
        while len(waiting := waiting[found[self.entry_rows[waiting]]]):
            rows, denominators = self.entry_rows[waiting], self._denominators[waiting]
            missing = denominators // np.gcd(denominators, scale[rows])
            factor = np.ones_like(scale)
            np.maximum.at(factor, rows, missing)
            found &= scale.astype(float) * factor <= MAX_STEPS
            scale = np.where(found, scale * factor, 1)
            waiting = waiting[missing > 1]
        return scale.astype(float), found

    def _refuse_blurred(self) -> None:
        """Raise ModelError for a bound that may bind, but whose float has lost the last step."""
        model = self.model
        A = self.model.A
        max_abs_x = np.maximum(np.abs(model.lower), np.abs(model.upper))
        max_activity = self.row_sums(np.abs(A.data) * max_abs_x[A.indices])
        is_unbounded = self.row_sums(max_abs_x[A.indices] >= SOLVER_INFINITY) > 0
        suspect = self._steps.blurred & self.plain & (self._scale <= _MAX_SHORT_SCALE)
        for side, row in np.argwhere(suspect).tolist():
            size = abs(self._sides[side, row])
            # Such as 10^15 or 999,999,999,999,999, which are written for "no bound".
            repeats_a_digit = len(set(f"{size:.0f}"[1:])) == 1
            if is_unbounded[row] and (size >= _NO_BOUND or repeats_a_digit):
                continue
            if size <= max_activity[row] * (1 + NOISE):
                raise too_many_digits(model.row_names[row])

    def _read_slowly(self, row: int, continuous: bool) -> tuple[Terms, list["_Side | None"]]:
        """Any row's integer terms, and the upper bounds on their sum and on its negative."""
        model = self.model
        A = self.model.A
        span = slice(A.indptr[row], A.indptr[row + 1])
        columns = A.indices[span].astype(np.int64)
        floats = A.data[span]
        parts = self._numerators[span], self._denominators[span]
        terms, scale, is_exact = _read_terms(columns, floats, *parts)
        # What the errors of the coefficients, or of a sum of the terms, can add up to.
        sizes = np.abs(floats) * self._magnitudes[columns]
        term_size = float(sizes[floats != np.rint(floats)].sum())

        sides: list[_Side | None] = []
        for side, bound in enumerate(self._sides[:, row].tolist()):
            on_grid = self._steps.on_grid[side, row]
            floored = not (continuous or self._steps.blurred[side, row])
            if bound == math.inf:
                sides.append(None)
            elif isinstance(model, CappedModel) and row == model.capped_row and side == 0:
                noise = 0 if is_exact else _noise(abs(bound) + term_size, scale)
                sides.append(_Side(ratio(model.cap * scale, 1), noise))
            elif not is_exact:
                binary_value = ratio(Fraction(bound) * scale, 1)
                sides.append(_Side(binary_value, _noise(abs(bound) + term_size, scale)))
            elif self._has_scale[row] and (on_grid or floored):
                sides.append(_whole_side(self._steps.floor[side, row]))
            else:
                sides += _continuous_sides(np.array([bound]), scale, term_size)
        return terms, sides

    @cached_property
    def _magnitudes(self) -> Floats:
        """The size of each integer variable's values, as far as its own bounds tell it."""
        model = self.model
        farthest = np.maximum(np.abs(model.lower), np.abs(model.upper))
        nearest = np.maximum(np.abs(np.clip(0, model.lower, model.upper)), 1)
        narrow = model.upper - model.lower <= _MAX_NARROW_RANGE
        return np.where(model.integer, np.where(narrow, farthest, nearest), 0.0)


def too_many_digits(row_name: str) -> ModelError:
    return ModelError(
        f"row {row_name!r} needs more than 15 digits to be summed exactly: give its coefficients "
        "fewer digits, or its variables tighter bounds and values nearer to 0"
    )


@dataclass(frozen=True, slots=True)
class _Side:
    """An upper bound on a row or on its negative, in the units of its integer terms."""

    bound: Number
    noise: Number = 0


def _whole_side(floor: float) -> _Side | None:
    """A bound of a whole number of steps, or None for an infinite one."""
    return None if floor == math.inf else _Side(int(floor))


def _noise(size: float, scale: int) -> Number:
    """The rounding error to allow in floats of this size, in the units of a row's integer terms."""
    return ratio(Fraction(NOISE * size) * scale, 1)


def _continuous_sides(bounds: Floats, scale: int, term_size: float = 0.0) -> Iterator[_Side | None]:
    """Read upper bounds that cannot be rounded down to whole steps of their row.

    Each is taken as a point of a finer grid, or else as a simple fraction, or else at its binary
    value with an allowance for noise.
    """
    finite = np.where(np.isfinite(bounds), bounds, 0.0)
    numerators, denominators = fractions(finite)
    is_short = scale <= _MAX_SHORT_SCALE
    finer = steps(finite, float(_CONTINUOUS_SUBSTEPS * scale if is_short else 1))
    for at, bound in enumerate(bounds.tolist()):
        if bound == math.inf:
            yield None
        elif is_short and finer.on_grid[at]:
            yield _Side(ratio(int(finer.floor[at]), _CONTINUOUS_SUBSTEPS))
        elif denominators[at]:
            yield _Side(ratio(int(numerators[at]) * scale, int(denominators[at])))
        else:
            binary_value = ratio(Fraction(bound) * scale, 1)
            yield _Side(binary_value, _noise(abs(bound) + term_size, scale))


def _rows_between(terms: Terms, sides: list[_Side | None], name: str) -> list[Constraint]:
    """The constraints for a row's two sides: an equality if they meet, and otherwise one each."""
    above, below = sides
    if above and below and above.bound == -below.bound:
        return [Constraint(terms, above.bound, equal=True, noise=above.noise, name=name)]
    rows = []
    if above:
        rows.append(Constraint(terms, above.bound, noise=above.noise, name=name))
    if below:
        opposite = {j: -a for j, a in terms.items()}
        rows.append(Constraint(opposite, below.bound, noise=below.noise, name=name))
    return rows

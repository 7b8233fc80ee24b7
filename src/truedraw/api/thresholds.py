"""Helper variables [x ≥ k], by which linear rows and weights can speak of single values of x.

Each helper has one value at every point, so none changes a count or a chance.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from truedraw._errors import InfeasibleError, ModelError
from truedraw._limits import Limits
from truedraw.api.values import Values
from truedraw.backends.reading import CappedModel, Reading
from truedraw.model import Model
from truedraw.model.definitions import Definition, Definitions, Operation
from truedraw.model.indicators import matrix_of
from truedraw.model.logic.linear import Linear
from truedraw.model.propagation import fill_bounds
from truedraw.presolve.bounds import implied_bounds

MOST_THRESHOLDS = 20_000  # of one variable


def spans(model: Model, columns: Sequence[int], limits: Limits) -> dict[int, tuple[int, int]]:
    """Finite bounds of these integer variables, drawn in to what single rows imply."""
    chosen = np.isin(np.arange(len(model.names)), columns)
    lower, upper = implied_bounds(Reading(model, limits), chosen, limits)
    rows = model.A, model.row_lower, model.row_upper
    from_rows_above = fill_bounds(*rows, lower, np.where(chosen, np.inf, upper), limits)[1]
    from_rows_below = fill_bounds(*rows, np.where(chosen, -np.inf, lower), upper, limits)[0]
    lower = np.maximum(lower, np.ceil(from_rows_below))
    upper = np.minimum(upper, np.floor(from_rows_above))
    if (lower > upper)[chosen].any():
        raise InfeasibleError
    return {j: (int(lower[j]), int(upper[j])) for j in columns}


class Extender:
    """Gathers helpers and rows for a model. `place` names the rows, and starts error messages.

    Chains move best on the variables as the user wrote them, so `for_chains` keeps those.
    """

    def __init__(self, model: Model, place: str, for_chains: bool = False) -> None:
        # A modeller's definitions hold only for its rows as written.
        self._may_rewrite = model.definitions is None and not for_chains
        self._model = model
        self._place = place
        self._helpers: list[tuple[int, int, int]] = []  # a variable of the model, and two bounds
        self._rows: list[tuple[dict[int, float], float, float]] = []
        self._stand_ins: dict[int, list[int]] = {}
        self._definitions: list[Definition] = []
        self._defining_rows: list[int] = []

    def thresholds(self, j: int, span: tuple[int, int], values: Sequence[int]) -> list[int]:
        """The columns of [x ≥ k] for ascending k, which are within the span but above its start."""
        least, most = span
        if (least, most) == (0, 1):
            return [j] * len(values)
        is_dense = 0 < most - least <= min(2 * len(values), MOST_THRESHOLDS)
        if not (is_dense and self._may_rewrite):
            return self.gates(j, span, values)
        steps = self._in_unary(j, least, most)
        return [steps[k - least - 1] for k in values]

    def gates(self, j: int, span: tuple[int, int], values: Sequence[int]) -> list[int]:
        """As `thresholds`, each pinned by two rows of its own."""
        if len(values) > MOST_THRESHOLDS:
            raise ModelError(
                f"{self._place} tells more than {MOST_THRESHOLDS:,} ranges of "
                f"{self._model.names[j]!r} apart: treat neighbouring values alike"
            )
        least, most = span
        columns = [self.helper(j) for _ in values]
        self.row({j: 1}, least, most)
        first_row = len(self._rows)
        for k, column in zip(values, columns, strict=True):
            self.row({j: 1, column: least - k}, least, np.inf)
            self.row({j: 1, column: k - 1 - most}, -np.inf, k - 1)
            self._definitions.append(
                Definition(Operation.MEMBER, Linear({column: 1}), [Linear({j: 1})], [k, most])
            )
        if len(values) > 1:
            # These follow, and make the LP relaxation tight: x lies in the range that it reaches.
            self._descend(columns)
            below, above = -np.diff([least, *values]), -np.diff([*values, most + 1])
            self.row({j: 1, **dict(zip(columns, below.tolist(), strict=True))}, least, np.inf)
            self.row(
                {j: 1, **dict(zip(columns, above.tolist(), strict=True))}, -np.inf, values[0] - 1
            )
        self._defining_rows += range(first_row, len(self._rows))
        return columns

    def indicators(self, j: int, span: tuple[int, int], values: Sequence[int]) -> list[int]:
        """The columns of [x = k]."""
        least, most = span
        cuts = sorted({cut for k in values for cut in (k, k + 1) if least < cut <= most})
        at_least = dict(zip(cuts, self.thresholds(j, span, cuts), strict=True))
        columns = [self.helper(j) for _ in values]
        for k, column in zip(values, columns, strict=True):
            terms = {at_least[cut]: sign for cut, sign in ((k, -1), (k + 1, 1)) if cut in at_least}
            constant = (k <= least) - (k + 1 <= least)
            self.row({column: 1, **terms}, constant, constant)
        return columns

    def helper(self, j: int, lower: int = 0, upper: int = 1) -> int:
        """A new column, which the caller's rows must make a function of column j."""
        self._helpers.append((j, lower, upper))
        return len(self._model.names) + len(self._helpers) - 1

    def row(self, terms: dict[int, float], low: float, high: float) -> None:
        self._rows.append((terms, low, high))

    def model(self) -> Model:
        model = self._model
        if not self._rows:
            return model
        inputs, lower, upper = np.array(self._helpers, dtype=np.int64).reshape(-1, 3).T
        names = [f"(helper {len(model.helpers) + k})" for k in range(len(inputs))]
        helpers = {name: (model.names[j],) for name, j in zip(names, inputs, strict=True)}
        terms, row_lower, row_upper = zip(*self._rows, strict=True)
        size = len(model.names) + len(names)
        fields: dict[str, Any] = {"optimum": None} if isinstance(model, CappedModel) else {}
        extended = replace(
            model,
            A=csr_array(vstack([self._old_rows(size), matrix_of(terms, size)])),
            row_lower=np.append(model.row_lower, row_lower),
            row_upper=np.append(model.row_upper, row_upper),
            row_names=(*model.row_names, *[self._place] * len(terms)),
            names=(*model.names, *names),
            helpers={**model.helpers, **helpers},
            lower=np.append(model.lower, lower),
            upper=np.append(model.upper, upper),
            integer=np.pad(model.integer, (0, len(names)), constant_values=True),
            log_weight=np.pad(model.log_weight, (0, len(names))),
            objective=np.pad(model.objective, (0, len(names))),
            **fields,
        )
        if self._stand_ins or not self._definitions:
            return extended
        return replace(extended, definitions=self._all_definitions(extended))

    def _all_definitions(self, extended: Model) -> Definitions:
        sides = np.array([extended.row_lower, extended.row_upper])
        bounds = np.array([extended.lower, extended.upper])
        definitions, rows = (
            self._definitions,
            [len(self._model.row_names) + i for i in self._defining_rows],
        )
        if (earlier := self._model.definitions) and earlier.hold_for(extended.A, sides, bounds):
            definitions, rows = [*earlier.all, *definitions], [*earlier.implied_rows, *rows]
        return Definitions(definitions, np.array(rows), extended.A, sides, bounds)

    def _in_unary(self, j: int, least: int, most: int) -> list[int]:
        """x is its least value plus all its thresholds, and they take its place in the rows.

        The rows then see the very variables that carry the weights, so tables and tilts can set
        one against the other.
        """
        steps = [self.helper(j) for _ in range(most - least)]
        self._stand_ins[j] = [self.helper(j, least, least), *steps]
        self.row({j: -1, **dict.fromkeys(self._stand_ins[j], 1)}, 0, 0)
        self._descend(steps)
        return steps

    def _descend(self, columns: Iterable[int]) -> None:
        for first, second in pairwise(columns):
            self.row({first: 1, second: -1}, 0, np.inf)

    def _old_rows(self, size: int) -> "csr_array[np.float64]":
        """Coefficients are only copied, so no row is read differently."""
        A = self._model.A
        if not self._stand_ins:
            return csr_array(hstack([A, csr_array((A.shape[0], size - A.shape[1]))]))
        copies = [dict.fromkeys(self._stand_ins.get(j, [j]), 1.0) for j in range(A.shape[1])]
        return csr_array(A @ matrix_of(copies, size))


def restricted(
    model: Model, allowed: Iterable[tuple[int, Values]], place: str, limits: Limits
) -> Model:
    """The model in which each of these columns has only its values."""
    lower, upper = model.lower.copy(), model.upper.copy()
    with_gaps = []
    for j, values in allowed:
        lower[j] = max(lower[j], values.least)
        upper[j] = min(upper[j], values.most)
        if values.has_gaps:
            with_gaps.append((j, values))
    model = replace(model, lower=lower, upper=upper)
    if not with_gaps or (lower > upper).any():
        return model
    extender = Extender(model, place)
    span_of = spans(model, [j for j, _ in with_gaps], limits)
    for j, values in with_gaps:
        _bar_gaps(extender, j, span_of[j], values.between(*span_of[j]))
    return extender.model()


def _bar_gaps(extender: Extender, j: int, span: tuple[int, int], values: Values) -> None:
    if not values.runs:
        raise InfeasibleError
    extender.row({j: 1}, values.least, values.most)
    if values.step > 1:
        steps = extender.helper(j, 0, (values.most - values.least) // values.step)
        extender.row({j: 1, steps: -values.step}, values.least, values.least)
        return
    # A value that has reached a gap has also passed it.
    ends = [end for (_, last), (first, _) in pairwise(values.runs) for end in (last + 1, first)]
    columns = extender.gates(j, span, ends)
    for reached, passed in zip(columns[::2], columns[1::2], strict=True):
        extender.row({reached: 1, passed: -1}, 0, 0)

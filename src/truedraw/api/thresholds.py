"""Threshold helpers [x ≥ k], which let linear rows and weights refer to single values of x.

A *helper* is an added variable that samples leave out. Each has exactly one value at every point,
so none changes a count or a probability. Thresholds come from the unary (order) encoding of x, or
from big-M rows. A *span* is the pair of a variable's least and greatest value.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from truedraw._errors import InfeasibleError, ModelError
from truedraw._limits import Limits
from truedraw.api.values import IntegerSet
from truedraw.backends.reading import CappedModel, Reading
from truedraw.model import Model
from truedraw.model.definitions import Definition, Definitions, Operation
from truedraw.model.indicators import matrix_of
from truedraw.model.logic.linear import Linear
from truedraw.model.propagation import fill_bounds
from truedraw.presolve.bounds import implied_bounds

MAX_THRESHOLDS = 20_000  # of one variable


def implied_spans(
    model: Model, columns: Sequence[int], limits: Limits
) -> dict[int, tuple[int, int]]:
    """Finite bounds of these integer variables, tightened to what single rows imply."""
    is_wanted = np.isin(np.arange(len(model.names)), columns)
    exact_rows = Reading(model, limits)
    lower, upper = implied_bounds(exact_rows, is_wanted, limits)
    rows = model.A, model.row_lower, model.row_upper
    # `fill_bounds` replaces only infinite bounds, so drop each side in turn to have it derived.
    _, derived_upper = fill_bounds(*rows, lower, np.where(is_wanted, np.inf, upper), limits)
    derived_lower, _ = fill_bounds(*rows, np.where(is_wanted, -np.inf, lower), upper, limits)
    lower = np.maximum(lower, np.ceil(derived_lower))
    upper = np.minimum(upper, np.floor(derived_upper))
    if (lower > upper)[is_wanted].any():
        raise InfeasibleError
    return {j: (int(lower[j]), int(upper[j])) for j in columns}


class ModelExtender:
    """Collects new helpers and rows, and builds the model that has them.

    `label` names the new rows, and starts error messages. Chains move best on the variables as the
    user wrote them, so with `for_chains` no variable is replaced in the existing rows.
    """

    def __init__(self, model: Model, label: str, for_chains: bool = False) -> None:
        # `definitions` say which function of others a variable is, and hold only for the rows as
        # they were written.
        self._may_rewrite = model.definitions is None and not for_chains
        self._model = model
        self._label = label
        self._helpers: list[tuple[int, int, int]] = []  # each one's input column and bounds
        self._rows: list[tuple[dict[int, float], float, float]] = []
        self._unary_columns: dict[int, list[int]] = {}
        self._definitions: list[Definition] = []
        self._defining_rows: list[int] = []  # the new rows that the new definitions imply

    def thresholds(self, j: int, span: tuple[int, int], values: Sequence[int]) -> list[int]:
        """The columns of [x ≥ k] for each k in `values`, where x is column j.

        The values ascend, and lie within the span but above its start. If they are at least half of
        the span, x may be written in unary. Otherwise each threshold is a gate.
        """
        least, most = span
        if (least, most) == (0, 1):
            return [j] * len(values)  # a binary is its own threshold [x ≥ 1]
        is_dense = 0 < most - least <= min(2 * len(values), MAX_THRESHOLDS)
        if not (is_dense and self._may_rewrite):
            return self.gates(j, span, values)
        steps = self._in_unary(j, least, most)
        return [steps[k - least - 1] for k in values]

    def gates(self, j: int, span: tuple[int, int], values: Sequence[int]) -> list[int]:
        """As `thresholds`, but always as gates: each is pinned by two big-M rows."""
        if len(values) > MAX_THRESHOLDS:
            raise ModelError(
                f"{self._label} tells more than {MAX_THRESHOLDS:,} ranges of "
                f"{self._model.names[j]!r} apart: treat neighbouring values alike"
            )
        least, most = span
        columns = [self.add_helper(j) for _ in values]
        self.add_row({j: 1}, least, most)
        first_row = len(self._rows)
        for k, column in zip(values, columns, strict=True):
            self.add_row({j: 1, column: least - k}, least, np.inf)  # if the gate is 1, x ≥ k
            self.add_row({j: 1, column: k - 1 - most}, -np.inf, k - 1)  # if it is 0, x < k
            in_interval = Definition(
                Operation.MEMBER,
                target=Linear({column: 1}),
                arguments=[Linear({j: 1})],
                parameters=[k, most],
            )
            self._definitions.append(in_interval)
        if len(values) > 1:
            # These rows are redundant, but make the LP relaxation tight: x is at least the last
            # threshold that it reaches, and below the next.
            self._require_descending(columns)
            below, above = -np.diff([least, *values]), -np.diff([*values, most + 1])
            lower_terms = dict(zip(columns, below.tolist(), strict=True))
            upper_terms = dict(zip(columns, above.tolist(), strict=True))
            self.add_row({j: 1, **lower_terms}, least, np.inf)
            self.add_row({j: 1, **upper_terms}, -np.inf, values[0] - 1)
        self._defining_rows += range(first_row, len(self._rows))
        return columns

    def indicators(self, j: int, span: tuple[int, int], values: Sequence[int]) -> list[int]:
        """The columns of [x = k] for each k in `values`, as [x ≥ k] − [x ≥ k + 1]."""
        least, most = span
        cuts = sorted({cut for k in values for cut in (k, k + 1) if least < cut <= most})
        at_least = dict(zip(cuts, self.thresholds(j, span, cuts), strict=True))
        columns = [self.add_helper(j) for _ in values]
        for k, column in zip(values, columns, strict=True):
            terms = {at_least[cut]: sign for cut, sign in ((k, -1), (k + 1, 1)) if cut in at_least}
            constant = int(k == least)  # [x ≥ least] is always 1, and has no column
            self.add_row({column: 1, **terms}, constant, constant)
        return columns

    def add_helper(self, j: int, lower: int = 0, upper: int = 1) -> int:
        """Return a new column, which the caller's rows must make a function of column j."""
        self._helpers.append((j, lower, upper))
        return len(self._model.names) + len(self._helpers) - 1

    def add_row(self, terms: dict[int, float], low: float, high: float) -> None:
        """Add the row low ≤ Σ coefficient·x[column] ≤ high. `terms` is keyed by column."""
        self._rows.append((terms, low, high))

    def model(self) -> Model:
        """The model with the helpers and rows added so far."""
        model = self._model
        if not self._rows:
            return model
        inputs, lower, upper = np.array(self._helpers, dtype=np.int64).reshape(-1, 3).T
        names = [f"(helper {len(model.helpers) + k})" for k in range(len(inputs))]
        helpers = {name: (model.names[j],) for name, j in zip(names, inputs, strict=True)}
        terms, row_lower, row_upper = zip(*self._rows, strict=True)
        size = len(model.names) + len(names)
        # A stored optimum does not carry over to a model with more rows.
        fields: dict[str, Any] = {"optimum": None} if isinstance(model, CappedModel) else {}
        extended = replace(
            model,
            A=csr_array(vstack([self._old_rows(size), matrix_of(terms, size)])),
            row_lower=np.append(model.row_lower, row_lower),
            row_upper=np.append(model.row_upper, row_upper),
            row_names=(*model.row_names, *[self._label] * len(terms)),
            names=(*model.names, *names),
            helpers={**model.helpers, **helpers},
            lower=np.append(model.lower, lower),
            upper=np.append(model.upper, upper),
            integer=np.pad(model.integer, (0, len(names)), constant_values=True),
            log_weight=np.pad(model.log_weight, (0, len(names))),
            objective=np.pad(model.objective, (0, len(names))),
            **fields,
        )
        if self._unary_columns or not self._definitions:
            return extended
        return replace(extended, definitions=self._all_definitions(extended))

    def _all_definitions(self, extended: Model) -> Definitions:
        """The new definitions, after any of the model's own that still hold."""
        sides = np.array([extended.row_lower, extended.row_upper])
        bounds = np.array([extended.lower, extended.upper])
        definitions = self._definitions
        rows = [len(self._model.row_names) + i for i in self._defining_rows]
        if (earlier := self._model.definitions) and earlier.hold_for(extended.A, sides, bounds):
            definitions, rows = [*earlier.all, *definitions], [*earlier.implied_rows, *rows]
        return Definitions(
            definitions, implied_rows=np.array(rows), A=extended.A, sides=sides, bounds=bounds
        )

    def _in_unary(self, j: int, least: int, most: int) -> list[int]:
        """Write x as its least value plus all its thresholds, and return the thresholds' columns.

        That sum replaces x in the model's rows. The rows then contain the very variables that carry
        the weights, so tables and tilts can trade one against the other.
        """
        steps = [self.add_helper(j) for _ in range(most - least)]
        self._unary_columns[j] = [self.add_helper(j, lower=least, upper=least), *steps]
        self.add_row({j: -1, **dict.fromkeys(self._unary_columns[j], 1)}, 0, 0)
        self._require_descending(steps)
        return steps

    def _require_descending(self, columns: Iterable[int]) -> None:
        for first, second in pairwise(columns):
            self.add_row({first: 1, second: -1}, 0, np.inf)

    def _old_rows(self, size: int) -> "csr_array[np.float64]":
        """The model's own rows, widened to `size` columns, with the unary sums substituted.

        Coefficients are only copied, never combined, so their floats are read as before.
        """
        A = self._model.A
        if not self._unary_columns:
            return csr_array(hstack([A, csr_array((A.shape[0], size - A.shape[1]))]))
        copies = [dict.fromkeys(self._unary_columns.get(j, [j]), 1.0) for j in range(A.shape[1])]
        return csr_array(A @ matrix_of(copies, size))


def restricted(
    model: Model, allowed: Iterable[tuple[int, IntegerSet]], label: str, limits: Limits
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
    extender = ModelExtender(model, label)
    span_of = implied_spans(model, [j for j, _ in with_gaps], limits)
    for j, values in with_gaps:
        _forbid_gaps(extender, j, span_of[j], values.between(*span_of[j]))
    return extender.model()


def _forbid_gaps(
    extender: ModelExtender, j: int, span: tuple[int, int], values: IntegerSet
) -> None:
    """Add rows that keep column j out of the gaps in `values`."""
    if not values.runs:
        raise InfeasibleError
    extender.add_row({j: 1}, values.least, values.most)
    if values.step > 1:  # x = least + step·steps
        steps = extender.add_helper(j, 0, (values.most - values.least) // values.step)
        extender.add_row({j: 1, steps: -values.step}, values.least, values.least)
        return
    # x is outside a gap exactly if [x ≥ the gap's first value] = [x ≥ the first value after it].
    ends = [end for (_, last), (first, _) in pairwise(values.runs) for end in (last + 1, first)]
    columns = extender.gates(j, span, ends)
    for reached, passed in zip(columns[::2], columns[1::2], strict=True):
        extender.add_row({reached: 1, passed: -1}, 0, 0)

"""Rows that hold only when a binary variable has a given value, written as plain rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from scipy.sparse import csr_array, vstack

from truedraw._errors import ModelError
from truedraw._limits import Limits
from truedraw.model.core import Model
from truedraw.model.numbers import MOST_STEPS, NOISE, exact, simple_fraction
from truedraw.model.propagation import fill_bounds


@dataclass(frozen=True)
class Indicator:
    """If column `switch` equals `value`, then low ≤ Σ terms[j]·x[j] ≤ high."""

    name: str
    switch: int
    value: int
    terms: Mapping[int, float]
    low: float = -math.inf
    high: float = math.inf


def with_indicators(model: Model, indicators: Sequence[Indicator], limits: Limits) -> Model:
    """The model with a row more for each side of each indicator. Its variables stay the same."""
    rows: list[dict[int, float]] = []
    sides: list[float] = []
    names: list[str] = []
    bounded = _with_implied_bounds(model, limits)
    for indicator in indicators:
        for sign, side in ((1, indicator.high), (-1, -indicator.low)):
            if side == math.inf:
                continue
            terms = {j: sign * a for j, a in indicator.terms.items() if a}
            big_m = _most_excess(bounded, indicator.name, terms, side)
            # Off, the switch lets the sum pass its side by M: it cannot pass it by more.
            step = big_m if indicator.value == 1 else -big_m
            terms[indicator.switch] = _shifted(terms.get(indicator.switch, 0), step, indicator)
            side = _shifted(side, step * indicator.value, indicator)
            rows.append(terms)
            sides.append(side)
            names.append(indicator.name)
    added = matrix_of(rows, len(model.names))
    return replace(
        model,
        A=csr_array(vstack([model.A, added])),
        row_lower=np.append(model.row_lower, np.full(len(rows), -np.inf)),
        row_upper=np.append(model.row_upper, sides),
        row_names=(*model.row_names, *names),
    )


def matrix_of(rows: Sequence[dict[int, float]], columns: int) -> "csr_array[np.float64]":
    """The matrix whose rows map columns to coefficients."""
    coefficients = np.fromiter(chain.from_iterable(map(dict.values, rows)), dtype=np.float64)
    indices = np.fromiter(chain.from_iterable(rows), dtype=np.int64)
    starts = np.cumsum([0, *map(len, rows)])
    return csr_array((coefficients, indices, starts), shape=(len(rows), columns))


def _with_implied_bounds(model: Model, limits: Limits) -> Model:
    """The model with whole bounds that its rows imply, in place of missing ones."""
    rows = model.A, model.row_lower, model.row_upper
    lower, upper = fill_bounds(*rows, model.lower, model.upper, limits)
    return replace(
        model,
        lower=np.where(np.isinf(model.lower), np.floor(lower), lower),
        upper=np.where(np.isinf(model.upper), np.ceil(upper), upper),
    )


def _most_excess(model: Model, name: str, terms: Mapping[int, float], side: float) -> int:
    """A whole number that the sum never passes its side by, within the variables' bounds."""
    parts = [-side]
    for j, coefficient in terms.items():
        bound = float(model.upper[j] if coefficient > 0 else model.lower[j])
        if math.isinf(bound):
            raise ModelError(
                f"{name}: an indicator constraint needs bounded variables: give "
                f"{model.names[j]!r} {'an upper' if coefficient > 0 else 'a lower'} bound"
            )
        parts.append(coefficient * bound)
    size = sum(map(abs, parts))
    if size >= MOST_STEPS:
        raise _too_wide(name)
    is_whole = all(float(number).is_integer() for number in (*terms.values(), *parts))
    rounding = 0.0 if is_whole else NOISE * size
    return max(0, math.ceil(math.fsum(parts) + rounding))


def _shifted(number: float, shift: int, indicator: Indicator) -> float:
    """number + shift. A short decimal must stay one, or points on the row's edge could be lost."""
    total = exact(number) + shift
    if simple_fraction(float(number)) is not None and exact(float(total)) != total:
        raise _too_wide(indicator.name)
    return float(total)


def _too_wide(name: str) -> ModelError:
    return ModelError(
        f"{name}: the indicator constraint cannot be written exactly within bounds so wide: "
        "tighten its variables' bounds"
    )

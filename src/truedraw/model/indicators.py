"""Indicator constraints as big-M rows. Each holds only when a binary has a given value."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from scipy.sparse import csr_array, vstack

from truedraw._errors import ModelError
from truedraw._limits import Limits
from truedraw.model.core import Model
from truedraw.model.numbers import MAX_STEPS, NOISE, exact, simple_fraction
from truedraw.model.propagation import fill_bounds


@dataclass(frozen=True)
class Indicator:
    """If the binary column `switch` equals `value`, then low ≤ Σ terms[j]·x[j] ≤ high."""

    name: str
    switch: int
    value: int
    terms: Mapping[int, float]
    low: float = -math.inf
    high: float = math.inf


def with_indicators(model: Model, indicators: Sequence[Indicator], limits: Limits) -> Model:
    """The model with one big-M row for each finite side of each indicator, and no new variable."""
    rows: list[dict[int, float]] = []
    sides: list[float] = []
    names: list[str] = []
    bounded = _with_implied_bounds(model, limits)
    for indicator in indicators:
        for sign, side in ((1, indicator.high), (-1, -indicator.low)):
            # Each side is written as sign·Σ terms ≤ side.
            if side == math.inf:
                continue
            terms = {j: sign * a for j, a in indicator.terms.items() if a}
            big_m = _big_m(bounded, indicator.name, terms, side)
            # With switch s, the row is sum + M·s ≤ side + M for value 1, and sum − M·s ≤ side for
            # value 0. At the other value it reads sum ≤ side + M, which the bounds already imply.
            switch_coefficient = big_m if indicator.value == 1 else -big_m
            existing = terms.get(indicator.switch, 0)
            terms[indicator.switch] = _add_exactly(existing, switch_coefficient, indicator)
            side = _add_exactly(side, switch_coefficient * indicator.value, indicator)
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
    """A sparse matrix from one dict for each row, which maps columns to coefficients."""
    coefficients = np.fromiter(chain.from_iterable(map(dict.values, rows)), dtype=np.float64)
    indices = np.fromiter(chain.from_iterable(rows), dtype=np.int64)
    starts = np.cumsum([0, *map(len, rows)])
    return csr_array((coefficients, indices, starts), shape=(len(rows), columns))


def _with_implied_bounds(model: Model, limits: Limits) -> Model:
    """The model with missing bounds replaced by those that rows imply, rounded outward."""
    rows = model.A, model.row_lower, model.row_upper
    lower, upper = fill_bounds(*rows, model.lower, model.upper, limits)
    return replace(
        model,
        lower=np.where(np.isinf(model.lower), np.floor(lower), lower),
        upper=np.where(np.isinf(model.upper), np.ceil(upper), upper),
    )


def _big_m(model: Model, name: str, terms: Mapping[int, float], side: float) -> int:
    """An integer M ≥ 0 such that Σ terms ≤ side + M everywhere within the variables' bounds."""
    summands = [-side]
    for j, coefficient in terms.items():
        bound = float(model.upper[j] if coefficient > 0 else model.lower[j])
        if math.isinf(bound):
            raise ModelError(
                f"{name}: an indicator constraint needs bounded variables: give "
                f"{model.names[j]!r} {'an upper' if coefficient > 0 else 'a lower'} bound"
            )
        summands.append(coefficient * bound)
    magnitude = sum(map(abs, summands))
    if magnitude >= MAX_STEPS:  # past this, floats do not count exactly
        raise _too_wide(name)
    is_integral = all(float(number).is_integer() for number in (*terms.values(), *summands))
    rounding = 0.0 if is_integral else NOISE * magnitude  # NOISE is a float's relative error
    return max(0, math.ceil(math.fsum(summands) + rounding))


def _add_exactly(number: float, shift: int, indicator: Indicator) -> float:
    """Return number + shift, as a float that is read as their exact sum.

    If `number` stands for a simple fraction and no float does that, raise ModelError: rounding
    could cut off points on the row's boundary. Any other number is inexact already.
    """
    total = exact(number) + shift
    if simple_fraction(float(number)) is not None and exact(float(total)) != total:
        raise _too_wide(indicator.name)
    return float(total)


def _too_wide(name: str) -> ModelError:
    return ModelError(
        f"{name}: the indicator constraint cannot be written exactly within bounds so wide: "
        "tighten its variables' bounds"
    )

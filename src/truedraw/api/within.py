"""`within`: only the points whose objective is near the optimum."""

import math
import re
from fractions import Fraction
from numbers import Real

from truedraw._errors import InfeasibleError, ModelError
from truedraw._limits import Limits
from truedraw.backends.mip import Mip
from truedraw.backends.reading import read_form, with_capped_objective
from truedraw.model import Model
from truedraw.model.numbers import exact

# An absolute gap, or a share of the optimum's size such as "2%".
Within = float | str | None

_PERCENTAGE = re.compile(r"\s*((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?)\s*%\s*")


def check_within(within: object) -> None:
    if isinstance(within, str):
        relative_gap(within)
    elif within is not None and not (isinstance(within, Real) and float(within) >= 0):
        raise _not_a_gap(within)


def relative_gap(text: str) -> Fraction:
    """The exact share that a percentage such as "2%" stands for."""
    if not (match := _PERCENTAGE.fullmatch(text)):
        raise _not_a_gap(text)
    return Fraction(match[1]) / 100


def _not_a_gap(within: object) -> ModelError:
    return ModelError(
        f'within must be None, a number from 0 up or a percentage such as "2%", not {within!r}'
    )


def near_optimal(model: Model, within: Within, limits: Limits) -> Model:
    """The model with one more row, which holds the objective within `within` of its optimum."""
    if within is None or within == math.inf or not model.objective.any():
        return model
    # In exact arithmetic, so that a point on the edge of the gap is not lost to rounding.
    cost, denominator = read_form(model.objective)  # integers, over that denominator
    if (optimal_point := Mip(model, limits).vertex(cost)) is None:
        raise InfeasibleError
    optimum = Fraction(optimal_point.value(cost), denominator)
    if isinstance(within, str):
        gap = relative_gap(within) * abs(optimum + exact(model.objective_constant))
    else:
        gap = exact(within)
    return with_capped_objective(model, optimum + gap, optimal_point.floats())

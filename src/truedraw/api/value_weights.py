"""`weights`: a factor in a point's weight for each value of some variables."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from numbers import Rational, Real
from typing import Any

import numpy as np

from truedraw._errors import InfeasibleError, ModelError, warn
from truedraw._limits import Limits
from truedraw.api.columns import Columns
from truedraw.api.thresholds import MOST_THRESHOLDS, Extender, restricted, spans
from truedraw.api.values import Values
from truedraw.model import Floats, Ints, Model
from truedraw.model.modellers import Reference

_MOST_CALLS = 1_000_000  # of a function, for one variable
_KINDS = "dicts or functions"

_Factor = tuple[int, int, float]  # the first and last of some values, and their log weight


@dataclass(frozen=True, eq=False)
class WeightedModel:
    """`allowed` lacks the values of weight 0. `model` has the same points, with more helpers.

    On that, the weights are exp(log_weight·x + constant). `caveat` starts a message about what
    `allowed` rules out, since its bounds may not be the user's.
    """

    allowed: Model
    model: Model
    log_weight: Floats
    constant: float = 0.0
    caveat: str = ""


@dataclass(frozen=True, eq=False)
class _Staircase:
    """The log weight is `heights[k]` from `starts[k]` until the next start, or past `last`."""

    starts: Ints
    heights: Floats
    last: int

    @classmethod
    def of(cls, factors: list[_Factor], span: tuple[int, int]) -> "_Staircase":
        ends = {end for first, last, _ in factors for end in (first, last + 1)}
        starts = np.array(sorted((ends | {span[0]}) - {span[1] + 1}))
        heights = np.zeros(len(starts))
        for first, last, log in factors:
            heights[starts.searchsorted(first) : starts.searchsorted(last + 1)] += log
        return cls(starts, heights, span[1])

    def support(self) -> Values:
        lasts = np.append(self.starts[1:] - 1, self.last)
        runs = np.column_stack([self.starts, lasts])[self.heights > -np.inf]
        return Values.joining(map(tuple, runs.tolist()))

    def rises(self) -> tuple[float, dict[int, float]]:
        """On its support: the first height, and the change at each value where there is one."""
        is_possible = self.heights > -np.inf
        heights = self.heights[is_possible]
        changes = zip(self.starts[is_possible][1:].tolist(), np.diff(heights).tolist(), strict=True)
        return float(heights[0]), {value: rise for value, rise in changes if rise}


def weighed(model: Model, weights: Any, for_chains: bool, limits: Limits) -> WeightedModel:
    if weights is None:
        return WeightedModel(model, model, np.zeros(len(model.names)))
    if isinstance(weights, Iterator):
        weights = list(weights)  # they are read twice
    staircases = _staircases(model, weights, limits)
    supports = {j: staircase.support() for j, staircase in staircases.items()}
    for j, support in supports.items():
        if not support.runs:
            raise InfeasibleError(f"weights gives every value of {model.names[j]!r} the weight 0")
    bars = any(staircase.heights.min() == -np.inf for staircase in staircases.values())
    caveat = "without the values of weight 0, " if bars else ""
    try:
        allowed = restricted(model, supports.items(), "weights", limits)
    except InfeasibleError:
        raise InfeasibleError(f"{caveat}no point satisfies all the model's rows") from None

    extender = Extender(allowed, "weights", for_chains)
    rises: dict[int, float] = {}
    constant = _log_weight_of_constants(model, weights, limits)
    for j, staircase in limits.checked(staircases.items()):
        first_height, own = staircase.rises()
        constant += first_height
        columns = extender.thresholds(j, (supports[j].least, supports[j].most), list(own))
        rises |= zip(columns, own.values(), strict=True)
    extended = extender.model()
    log_weight = np.zeros(len(extended.names))
    log_weight[list(rises)] = list(rises.values())
    return WeightedModel(allowed, extended, log_weight, constant, caveat)


def _staircases(model: Model, weights: Any, limits: Limits) -> dict[int, _Staircase]:
    entries = Columns(model, "weights").entries(weights, _is_for_one, _KINDS)
    for reference, j, _ in entries:
        if not model.integer[j]:
            raise ModelError(
                f"weights names {reference.name!r}, which is continuous: only the values of an "
                "integer variable can have weights"
            )
    span_of = spans(model, [j for _, j, _ in entries], limits)
    factors: dict[int, list[_Factor]] = defaultdict(list)
    for reference, j, own in limits.checked(entries):
        factors[j] += _factors(own, reference, span_of[j], limits)
    return {j: _Staircase.of(own, span_of[j]) for j, own in factors.items()}


def _log_weight_of_constants(model: Model, weights: Any, limits: Limits) -> float:
    """A constant among the variables, such as a clue in a grid, weighs every point alike."""
    total = 0.0
    for value, own in Columns(model, "weights").constants(weights, _is_for_one, _KINDS):
        factors = _factors(own, Reference(str(value)), (value, value), limits)
        total += sum(log for _, _, log in factors)
        if total == -math.inf:
            raise InfeasibleError(f"weights gives the constant {value} the weight 0")
    return total


def _factors(
    weights: Any, reference: Reference, span: tuple[int, int], limits: Limits
) -> list[_Factor]:
    """The weights of one variable's values, from the least to the greatest in `span`."""
    place = f"weights of {reference.name!r}"
    if not _is_for_one(weights):
        raise ModelError(
            f"{place} must be a dict from values to weights, such as {{0: 1, 1: 5}}, or a "
            f"function of the value, not {weights!r}"
        )
    if callable(weights):
        return _called(weights, reference, span, place, limits)
    return _listed(weights, reference, span, place)


def _is_for_one(weights: Any) -> bool:
    """Whether it weighs values, and is no collection of such things."""
    if hasattr(weights, "items"):
        return not any(callable(each) or hasattr(each, "items") for _, each in weights.items())
    return callable(weights)


def _listed(
    weights: Mapping[Any, Any], reference: Reference, span: tuple[int, int], place: str
) -> list[_Factor]:
    factors = []
    for key, weight in weights.items():
        log = _log(weight, place, key)
        values = Values.of(key, f"a value in {place}").behind(reference).between(*span)
        if values.step > 1:
            members = range(values.least, values.most + 1, values.step)
            if len(members) > MOST_THRESHOLDS:
                raise ModelError(
                    f"{place} has {key!r}, which sets more than {MOST_THRESHOLDS:,} values apart: "
                    "add a variable for the remainder by the step, and weigh that"
                )
            values = Values.listing(members)
        factors += [(first, last, log) for first, last in values.runs]
    return factors


def _called(
    function: Callable[[int], Any],
    reference: Reference,
    span: tuple[int, int],
    place: str,
    limits: Limits,
) -> list[_Factor]:
    least, most = span
    if most - least >= _MOST_CALLS:
        raise ModelError(
            f"{place} is a function, and the variable has more than {_MOST_CALLS:,} values: use a "
            "dict whose keys are ranges, such as {range(0, 4096): 10}"
        )
    factors = []
    underflows = False
    for value in limits.checked(range(least, most + 1)):
        argument = reference.offset + reference.sign * value
        try:
            weight = function(argument)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise ModelError(f"{place} fails at the value {argument}: {error!r}") from error
        factors.append((value, value, _log(weight, place, argument)))
        underflows |= isinstance(weight, float) and 0 < weight < sys.float_info.min
    if underflows:
        warn(
            "weights has a function whose floats run out near 1e-308, and a weight of 0.0 bars its "
            "value: if such values matter, return a Fraction, such as Fraction(1, factorial(k))"
        )
    return factors


def _log(weight: Any, place: str, value: Any) -> float:
    is_number = isinstance(weight, Real | Decimal | np.bool_)
    if not is_number or weight != weight or not 0 <= weight < math.inf:
        raise ModelError(f"{place} at {value!r} must be a finite number from 0 up, not {weight!r}")
    if not weight:
        return -math.inf
    if isinstance(weight, Rational):  # which may be beyond the range of floats
        return math.log(weight.numerator) - math.log(weight.denominator)
    return float(weight.ln()) if isinstance(weight, Decimal) else math.log(weight)

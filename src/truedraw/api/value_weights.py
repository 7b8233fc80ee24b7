"""`weights`: a factor in a point's weight for each value of some variables.

The engine takes only log weights that are linear in the variables. So each variable's log weight is
written as a step function of its value, a *staircase*, and each step at k becomes the log weight of
an added binary [x ≥ k], a *threshold helper*. Values of weight 0 are ruled out by bounds and rows.
A *span* is a variable's least and greatest value.
"""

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
from truedraw.api.thresholds import MAX_THRESHOLDS, ModelExtender, implied_spans, restricted
from truedraw.api.values import IntegerSet
from truedraw.model import Floats, Ints, Model
from truedraw.model.modellers import Reference

_MAX_CALLS = 1_000_000  # of a function, for one variable
_WEIGHTING_KINDS = "dicts or functions"

_Factor = tuple[int, int, float]  # the first and last of some values, and their log weight


@dataclass(frozen=True, eq=False)
class WeightedModel:
    """A model whose `weights` have been made log-linear.

    `allowed` is the original without the values of weight 0. `model` has the same points, with
    threshold helpers, and on it the weights are exp(log_weight·x + log_constant). `error_prefix`
    starts any message about what `allowed` rules out, since its bounds may not be the user's.
    """

    allowed: Model
    model: Model
    log_weight: Floats
    log_constant: float = 0.0
    error_prefix: str = ""


@dataclass(frozen=True, eq=False)
class _Staircase:
    """One variable's log weight, as a step function of its value.

    It is `log_heights[k]` from `starts[k]` up to the next start. The final step ends at `last`,
    inclusive.
    """

    starts: Ints
    log_heights: Floats
    last: int

    @classmethod
    def of(cls, factors: list[_Factor], span: tuple[int, int]) -> "_Staircase":
        """The sum of the factors' log weights over the span, with 0 where there is no factor."""
        ends = {end for first, last, _ in factors for end in (first, last + 1)}
        starts = np.array(sorted((ends | {span[0]}) - {span[1] + 1}))
        log_heights = np.zeros(len(starts))
        for first, last, log_weight in factors:
            log_heights[starts.searchsorted(first) : starts.searchsorted(last + 1)] += log_weight
        return cls(starts, log_heights, span[1])

    def support(self) -> IntegerSet:
        """The values whose weight is not 0."""
        lasts = np.append(self.starts[1:] - 1, self.last)
        runs = np.column_stack([self.starts, lasts])[self.log_heights > -np.inf]
        return IntegerSet.joining(map(tuple, runs.tolist()))

    def rises(self) -> tuple[float, dict[int, float]]:
        """On its support: the first height, and the change at each value where there is one."""
        is_possible = self.log_heights > -np.inf
        log_heights = self.log_heights[is_possible]
        changes = zip(
            self.starts[is_possible][1:].tolist(), np.diff(log_heights).tolist(), strict=True
        )
        return float(log_heights[0]), {value: rise for value, rise in changes if rise}


def with_value_weights(
    model: Model, weights: Any, for_chains: bool, limits: Limits
) -> WeightedModel:
    """Make `weights` log-linear: each rise of a staircase at k is a log weight on [x ≥ k]."""
    if weights is None:
        return WeightedModel(allowed=model, model=model, log_weight=np.zeros(len(model.names)))
    if isinstance(weights, Iterator):
        weights = list(weights)  # they are read twice
    staircases = _staircases(model, weights, limits)
    supports = {j: staircase.support() for j, staircase in staircases.items()}
    for j, support in supports.items():
        if not support.runs:
            raise InfeasibleError(f"weights gives every value of {model.names[j]!r} the weight 0")
    has_zero_weight = any(
        staircase.log_heights.min() == -np.inf for staircase in staircases.values()
    )
    error_prefix = "without the values of weight 0, " if has_zero_weight else ""
    try:
        allowed = restricted(model, supports.items(), "weights", limits)
    except InfeasibleError:
        raise InfeasibleError(f"{error_prefix}no point satisfies all the model's rows") from None

    extender = ModelExtender(allowed, "weights", for_chains)
    rises: dict[int, float] = {}
    log_constant = _log_weight_of_constants(model, weights, limits)
    for j, staircase in limits.checked(staircases.items()):
        first_log_height, rise_at = staircase.rises()
        log_constant += first_log_height
        columns = extender.thresholds(j, (supports[j].least, supports[j].most), list(rise_at))
        rises |= zip(columns, rise_at.values(), strict=True)
    extended = extender.model()
    log_weight = np.zeros(len(extended.names))
    log_weight[list(rises)] = list(rises.values())
    return WeightedModel(allowed, extended, log_weight, log_constant, error_prefix)


def _staircases(model: Model, weights: Any, limits: Limits) -> dict[int, _Staircase]:
    entries = Columns(model, "weights").entries(weights, _is_single_weighting, _WEIGHTING_KINDS)
    for reference, j, _ in entries:
        if not model.integer[j]:
            raise ModelError(
                f"weights names {reference.name!r}, which is continuous: only the values of an "
                "integer variable can have weights"
            )
    span_of = implied_spans(model, [j for _, j, _ in entries], limits)
    factors: dict[int, list[_Factor]] = defaultdict(list)
    for reference, j, weighting in limits.checked(entries):
        factors[j] += _factors(weighting, reference, span_of[j], limits)
    return {j: _Staircase.of(factors[j], span_of[j]) for j in factors}


def _log_weight_of_constants(model: Model, weights: Any, limits: Limits) -> float:
    """The log weight that all points get from constants, such as the clues in a grid."""
    total = 0.0
    constants = Columns(model, "weights").constants(weights, _is_single_weighting, _WEIGHTING_KINDS)
    for value, weighting in constants:
        factors = _factors(weighting, Reference(str(value)), (value, value), limits)
        total += sum(log_weight for _, _, log_weight in factors)
        if total == -math.inf:
            raise InfeasibleError(f"weights gives the constant {value} the weight 0")
    return total


def _factors(
    weights: Any, reference: Reference, span: tuple[int, int], limits: Limits
) -> list[_Factor]:
    """The weights of one variable's values, from the least to the greatest in `span`."""
    label = f"weights of {reference.name!r}"
    if not _is_single_weighting(weights):
        raise ModelError(
            f"{label} must be a dict from values to weights, such as {{0: 1, 1: 5}}, or a "
            f"function of the value, not {weights!r}"
        )
    if callable(weights):
        return _function_factors(weights, reference, span, label, limits)
    return _dict_factors(weights, reference, span, label)


def _is_single_weighting(weights: Any) -> bool:
    """Whether it is one dict or function of values, rather than a collection of those."""
    if hasattr(weights, "items"):
        return not any(callable(each) or hasattr(each, "items") for _, each in weights.items())
    return callable(weights)


def _dict_factors(
    weights: Mapping[Any, Any], reference: Reference, span: tuple[int, int], label: str
) -> list[_Factor]:
    factors = []
    for key, weight in weights.items():
        log_weight = _checked_log(weight, label, key)
        values = IntegerSet.of(key, f"a value in {label}").of_variable(reference).between(*span)
        if values.step > 1:
            members = range(values.least, values.most + 1, values.step)
            if len(members) > MAX_THRESHOLDS:
                raise ModelError(
                    f"{label} has {key!r}, which sets more than {MAX_THRESHOLDS:,} values apart: "
                    "add a variable for the remainder by the step, and weigh that"
                )
            values = IntegerSet.listing(members)
        factors += [(first, last, log_weight) for first, last in values.runs]
    return factors


def _function_factors(
    function: Callable[[int], Any],
    reference: Reference,
    span: tuple[int, int],
    label: str,
    limits: Limits,
) -> list[_Factor]:
    least, most = span
    if most - least >= _MAX_CALLS:
        raise ModelError(
            f"{label} is a function, and the variable has more than {_MAX_CALLS:,} values: use a "
            "dict whose keys are ranges, such as {range(0, 4096): 10}"
        )
    factors = []
    underflows = False
    for value in limits.checked(range(least, most + 1)):
        # The user's object may be the variable's negation, and the function takes that one's value.
        argument = reference.offset + reference.sign * value
        try:
            weight = function(argument)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise ModelError(f"{label} fails at the value {argument}: {error!r}") from error
        factors.append((value, value, _checked_log(weight, label, argument)))
        underflows |= isinstance(weight, float) and 0 < weight < sys.float_info.min
    if underflows:
        warn(
            "weights has a function whose floats run out near 1e-308, and a weight of 0.0 bars its "
            "value: if such values matter, return a Fraction, such as Fraction(1, factorial(k))"
        )
    return factors


def _checked_log(weight: Any, label: str, value: Any) -> float:
    """ln of a weight, which is checked first. `label` and `value` locate it in an error."""
    is_number = isinstance(weight, Real | Decimal | np.bool_)
    # NaN is tested first, by `!=`, since ordering a Decimal NaN raises an error.
    if not is_number or weight != weight or not 0 <= weight < math.inf:
        raise ModelError(f"{label} at {value!r} must be a finite number from 0 up, not {weight!r}")
    if not weight:
        return -math.inf
    if isinstance(weight, Rational):  # which may be beyond the range of floats
        return math.log(weight.numerator) - math.log(weight.denominator)
    return float(weight.ln()) if isinstance(weight, Decimal) else math.log(weight)

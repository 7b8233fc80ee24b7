"""Nonlinear functions, linearised. Each has a value everywhere, even for a divisor of 0.

Each function adds rows and *helpers*, which are auxiliary variables that their inputs determine,
and returns a linear expression in them. A *literal* is an expression whose value is 0 or 1.
`encoder.defining` also records which function a helper is, for the engine to compute directly.
"""

import math
from collections.abc import Sequence
from functools import partial, reduce

from truedraw._errors import ModelError
from truedraw.model.definitions import Operation
from truedraw.model.logic.conditions import Condition, Every, Some, at_least, at_most, equal
from truedraw.model.logic.encoder import Encoder
from truedraw.model.logic.grid import common_denominator
from truedraw.model.logic.linear import (
    ONE,
    ZERO,
    Linear,
    Span,
    constant,
    count_of_exclusive,
    total,
    weighted,
)

_MAX_DIVISORS = 1000  # each value of a variable divisor takes a division of its own
_MAX_PRODUCT = 2**40  # a larger product gets no helper of its own, and stays a sum over digits

# An operation, and its arguments.
Formula = tuple[Operation, Sequence[Linear]]


def select(
    encoder: Encoder, cases: Sequence[tuple[Linear, Linear]], formula: Formula | None = None
) -> Linear:
    """From pairs of a literal and a value: the value whose literal is 1. Exactly one must be.

    `formula` is the definition to record for the result, if there is one more direct than ELEMENT.
    """
    cases = [(literal, value) for literal, value in cases if literal.terms or literal.constant]
    if len(cases) == 1:
        return cases[0][1]
    values = [value for _, value in cases]
    lows, highs = zip(*(_bounds(encoder, value) for value in values), strict=True)
    span = min(lows), max(highs)
    if not any(value.terms for value in values):
        chosen = weighted((value.constant, literal) for literal, value in cases)
        return Linear(chosen.terms, chosen.constant, span)
    result = _result_helper(encoder, values, span, [literal for literal, _ in cases])
    position = weighted(enumerate(literal for literal, _ in cases))
    operation, arguments = formula or (Operation.ELEMENT, [position, *values])
    with encoder.defining(operation, result, arguments):
        for literal, value in cases:
            encoder.require(equal(result, value), when=[literal])
    return result


def if_then_else(encoder: Encoder, condition: Condition, then: Linear, other: Linear) -> Linear:
    literal = encoder.reify(condition)
    return select(encoder, [(literal, then), (1 - literal, other)])


def element(encoder: Encoder, items: Sequence[Linear], index: Linear) -> Linear:
    """items[index], or items[0] where the index is out of range: the caller must handle that."""
    if not items:
        return ZERO
    if encoder.count_values(index) <= 2 * len(items):
        encoder.one_hot(index)  # `reify` then reuses its literals
    literals = [encoder.reify(equal(index, position)) for position in range(len(items))]
    low, high = encoder.propagator.bounds(index)
    if low < 0 or high >= len(items):
        literals[0] = 1 - count_of_exclusive(literals[1:])
    return select(
        encoder,
        list(zip(literals, items, strict=True)),
        formula=(Operation.ELEMENT, [index, *items]),
    )


def maximum(encoder: Encoder, items: Sequence[Linear]) -> Linear:
    if all(_is_literal(encoder, item) for item in items):
        return encoder.reify(Some(items))
    return reduce(partial(_larger, encoder), items)


def minimum(encoder: Encoder, items: Sequence[Linear]) -> Linear:
    # Reflecting by 1 − x rather than −x keeps literals as literals.
    return 1 - maximum(encoder, [1 - item for item in items])


def absolute(encoder: Encoder, value: Linear) -> Linear:
    return _larger(encoder, value, -value, formula=(Operation.ABSOLUTE, [value]), lower_bound=0)


def product(encoder: Encoder, factors: Sequence[Linear]) -> Linear:
    if all(_is_literal(encoder, factor) for factor in factors):
        return encoder.reify(Every(factors))
    return reduce(partial(_times, encoder), factors, ONE)


def divide(encoder: Encoder, dividend: Linear, divisor: Linear) -> tuple[Linear, Linear]:
    """The quotient, rounded towards 0, and the remainder, of integers. A divisor of 0 gives 0s."""
    numbers = (a for each in (dividend, divisor) for a in (each.constant, *each.terms.values()))
    if common_denominator(numbers) != 1:
        raise ModelError("integer division of fractions is not supported: scale them to integers")
    if encoder.count_values(divisor) > _MAX_DIVISORS:
        raise ModelError(
            f"division by a variable with more than {_MAX_DIVISORS} values is not supported"
        )
    cases = [
        (literal, _divide_by(encoder, dividend, int(value)) if value else (ZERO, ZERO))
        for value, literal in encoder.one_hot(divisor).items()
    ]
    quotients = [(literal, quotient) for literal, (quotient, _) in cases]
    remainders = [(literal, remainder) for literal, (_, remainder) in cases]
    quotient = select(encoder, quotients, formula=(Operation.QUOTIENT, [dividend, divisor]))
    remainder = select(encoder, remainders, formula=(Operation.REMAINDER, [dividend, divisor]))
    return quotient, remainder


def _divide_by(encoder: Encoder, dividend: Linear, divisor: int) -> tuple[Linear, Linear]:
    """The quotient, rounded towards 0, and the remainder, for a constant divisor other than 0."""
    low, high = map(int, _bounds(encoder, dividend))
    size = abs(divisor)
    least, most = (end // size if end >= 0 else -(abs(end) // size) for end in (low, high))
    quotient = encoder.helper((least, most), [dividend])
    # The remainder has the dividend's sign, and is smaller than the divisor in size.
    remainder = encoder.helper(
        (max(min(low, 0), 1 - size), min(max(high, 0), size - 1)), [dividend]
    )
    arguments = [dividend, constant(size)]
    with (
        encoder.defining(Operation.QUOTIENT, quotient, arguments),
        encoder.defining(Operation.REMAINDER, remainder, arguments),
    ):
        encoder.add_row(dividend - quotient * size - remainder, low=0, high=0)
        positive = encoder.reify(at_least(dividend, 0))
        encoder.require(at_least(remainder, 0), when=[positive])
        encoder.require(at_most(remainder, 0), when=[1 - positive])
    return (quotient if divisor > 0 else -quotient), remainder


def _larger(
    encoder: Encoder,
    first: Linear,
    second: Linear,
    formula: Formula | None = None,
    lower_bound: float = -math.inf,
) -> Linear:
    """max(first, second). The caller may know a `lower_bound` on the result."""
    min_difference, max_difference = encoder.propagator.bounds(first - second)
    if min_difference >= 0:
        return first
    if max_difference <= 0:
        return second
    lows, highs = zip(_bounds(encoder, first), _bounds(encoder, second), strict=True)
    result = _result_helper(
        encoder, [first, second], (max(lower_bound, *lows), max(highs)), literals=[]
    )
    if encoder.propagator.grid(result):
        first_wins = encoder.reify(at_least(first, second))
    else:
        first_wins = encoder.binary_helper(inputs=[result])  # free at a tie
    operation, arguments = formula or (Operation.MAXIMUM, [first, second])
    with encoder.defining(operation, result, arguments):
        for literal, value in ((first_wins, first), (1 - first_wins, second)):
            encoder.require(at_least(result, value))
            encoder.require(at_most(result, value), when=[literal])
    return result


def _times(encoder: Encoder, first: Linear, second: Linear) -> Linear:
    """first·second. A product of bounded integers with over two values each gets a helper."""
    if not (first.terms and second.terms):
        return first * second.constant if first.terms else second * first.constant
    factors = [first, second]
    ends = [encoder.propagator.bounds(factor) for factor in factors]
    if not encoder.is_whole(factors) or not all(1 < high - low < math.inf for low, high in ends):
        return _times_by_digits(encoder, first, second)
    corners = [a * b for a in ends[0] for b in ends[1]]
    if max(map(abs, corners)) > _MAX_PRODUCT:
        return _times_by_digits(encoder, first, second)
    result = encoder.helper((min(corners), max(corners)), factors)
    with encoder.defining(Operation.PRODUCT, result, factors):
        encoder.add_row(result - _times_by_digits(encoder, first, second), low=0, high=0)
    return result


def _times_by_digits(encoder: Encoder, first: Linear, second: Linear) -> Linear:
    """first·second by binary expansion: the factor with fewer values is written in digits."""
    choices = [
        (grid, other)
        for factor, other in ((first, second), (second, first))
        if (grid := encoder.propagator.grid(factor))
    ]
    if not choices:
        raise ModelError("a product of two continuous variables is not supported")
    grid, other = min(choices, key=lambda choice: choice[0].size)
    # That factor takes evenly spaced values, numbered by k. The digits are those of k − grid.low.
    width = int(encoder.require_finite(grid.k, grid.size)) - 1
    if width == 1:
        digits = [grid.k - grid.low]
    else:
        digits = [encoder.binary_helper(inputs=[grid.k]) for _ in range(width.bit_length())]
        from_digits = total(digit * 2**place for place, digit in enumerate(digits))
        for place, digit in enumerate(digits):
            encoder.define(Operation.DIGIT, digit, [grid.k - int(grid.low)], parameters=[place])
        encoder.add_row(grid.k - from_digits, low=grid.low, high=grid.low)
    step = grid.stride if grid.scale == 1 else grid.stride / grid.scale
    parts = [(grid.value(int(grid.low)), other)]
    for place, digit in enumerate(digits):
        if _is_literal(encoder, other):
            parts.append((step * 2**place, encoder.reify(Every([digit, other]))))
        else:
            parts.append((step * 2**place, if_then_else(encoder, digit, other, ZERO)))
    return weighted(parts)


def _result_helper(
    encoder: Encoder, values: Sequence[Linear], span: Span, literals: Sequence[Linear]
) -> Linear:
    """A helper that can equal each value: a multiple of an integer, if they all are."""
    values = [encoder.propagator.resolved(value) for value in values]
    scale = common_denominator(a for each in values for a in (each.constant, *each.terms.values()))
    if scale and all(encoder.propagator.integer[j] for value in values for j in value.terms):
        bounds = math.floor(span[0] * scale), math.ceil(span[1] * scale)
        whole = encoder.helper(bounds, [*values, *literals])
        return whole if scale == 1 else whole * (1 / scale)
    bounds = math.floor(span[0]) - 1, math.ceil(span[1]) + 1  # so that rounding cuts nothing off
    return encoder.helper(bounds, [*values, *literals], integer=False)


def _bounds(encoder: Encoder, value: Linear) -> Span:
    """The value's bounds, or ModelError if one is infinite."""
    low, high = encoder.propagator.bounds(value)
    return encoder.require_finite(value, low), encoder.require_finite(value, high)


def _is_literal(encoder: Encoder, value: Linear) -> bool:
    if not encoder.is_whole([value]):
        return False
    low, high = encoder.propagator.bounds(value)
    return low >= 0 and high <= 1

"""Global constraints of constraint programming, decomposed into simpler conditions.

The *items* of a constraint are linear expressions. A *literal* is one whose value is 0 or 1.
Nothing is enforced until the caller gives the returned condition to `Encoder.require`.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import TypeVar

from truedraw.model.logic.builder import check_size
from truedraw.model.logic.conditions import (
    Condition,
    Every,
    Some,
    TwoEncodings,
    among,
    at_least,
    at_most,
    between,
    equal,
    implies,
    negation,
)
from truedraw.model.logic.encoder import FEW_VALUES, Encoder
from truedraw.model.logic.functions import divide
from truedraw.model.logic.linear import (
    FALSE,
    TRUE,
    Linear,
    constant,
    total,
)

T = TypeVar("T")

# With more values than this for each item, all-different seldom binds, and pairs are fewer rows.
_MAX_VALUES_PER_ITEM = 4


def odd(encoder: Encoder, conditions: Sequence[Condition]) -> Condition:
    """An odd number of them hold."""
    count = total(map(encoder.reify, conditions))
    if len(conditions) < 3:  # 1 is the only odd count
        return equal(count, 1)
    _, remainder = divide(encoder, count, constant(2))
    return equal(remainder, 1)


def different(encoder: Encoder, first: Linear, second: Linear) -> Condition:
    """first ≠ second. Two variables with few values are compared by their one-hot literals."""
    difference = first - second
    plain = negation(equal(difference, 0))
    if len(difference.terms) != 2 or not difference.is_whole:
        return plain
    # Write first ≠ second as a·x[i] + constant ≠ −b·x[j].
    (i, a), (j, b) = difference.terms.items()
    pair = [Linear({i: a}, difference.constant), Linear({j: -b})]
    if any(encoder.count_values(item) > FEW_VALUES for item in pair):
        return plain
    return TwoEncodings(
        decompose=lambda: plain, post=lambda: encoder.require(_each_value_once(encoder, pair))
    )


def all_different(encoder: Encoder, items: Sequence[Linear]) -> Condition:
    """No two items are equal: by one row for each value, or else by comparing each pair."""
    max_values = max(FEW_VALUES, _MAX_VALUES_PER_ITEM * len(items))
    counts = [encoder.count_values(item) for item in items]
    if all(item.is_whole for item in items) and max(counts, default=0) <= max_values:
        check_size(sum(counts))
        return _each_value_once(encoder, items)
    return Every([negation(equal(first, second)) for first, second in pairs_of(items)])


def _each_value_once(encoder: Encoder, items: Sequence[Linear]) -> Condition:
    """No value is taken by more than one item."""
    literals_by_value = defaultdict(list)
    for item in items:
        for value, literal in encoder.one_hot(item).items():
            literals_by_value[value].append(literal)
    # With no value to spare, each is taken.
    least = 1 if len(literals_by_value) == len(items) else 0
    return Every([between(total(literals), least, 1) for literals in literals_by_value.values()])


def all_different_except(items: Sequence[Linear], exempt: Sequence[float]) -> Condition:
    """Only the exempt values may be taken twice."""
    return Every([Some([among(x, exempt), negation(equal(x, y))]) for x, y in pairs_of(items)])


def all_equal_except(items: Sequence[Linear], exempt: Sequence[float]) -> Condition:
    """The items that have no exempt value are equal."""
    return Every(
        [Some([among(x, exempt), among(y, exempt), equal(x, y)]) for x, y in pairs_of(items)]
    )


def precedence(encoder: Encoder, items: Sequence[Linear], values: Sequence[float]) -> Condition:
    """Each value but the first occurs only after an item that has the value before it."""
    parts = []
    for earlier, later in pairwise(values):
        seen = FALSE
        for item in items:
            parts.append(implies(equal(item, later), seen))
            seen = encoder.reify(Some([seen, equal(item, earlier)]))
    return Every(parts)


def inverse(encoder: Encoder, forward: Sequence[Linear], back: Sequence[Linear]) -> Condition:
    """forward[i] = j exactly where back[j] = i, and all values are valid positions."""
    size = len(forward)
    check_size(2 * size * size)
    parts: list[Condition] = [between(item, 0, size - 1) for item in (*forward, *back)]
    forward_is = [equalities(encoder, x, range(size)) for x in forward]
    back_is = [equalities(encoder, x, range(size)) for x in back]
    parts += [equal(forward_is[i][j], back_is[j][i]) for i in range(size) for j in range(size)]
    return Every(parts)


def lexicographic(
    encoder: Encoder, first: Sequence[Linear], second: Sequence[Linear], strict: bool
) -> Condition:
    """first comes before second, or equals it unless `strict`."""
    tied = TRUE
    parts: list[Condition] = []
    for x, y in zip(first, second, strict=True):
        parts.append(implies(tied, at_most(x, y)))
        tied = encoder.reify(Every([tied, at_least(x, y)]))
    return Every([*parts, 1 - tied] if strict else parts)


def equalities(encoder: Encoder, item: Linear, values: Sequence[int]) -> dict[int, Linear]:
    """For each value, the literal that the item has it."""
    if encoder.count_values(item) <= 2 * len(values):
        encoder.one_hot(item)  # `reify` then reuses its literals
    return {value: encoder.reify(equal(item, value)) for value in values}


def pairs_of(things: Sequence[T]) -> Iterator[tuple[T, T]]:
    """All unordered pairs. ModelError if a helper for each pair would be too many."""
    check_size(math.comb(len(things), 2))
    return combinations(things, 2)

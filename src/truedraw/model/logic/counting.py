"""Functions that count items or their values, each as a sum of literals.

An *item* is a linear expression, and a *literal* is one whose value is 0 or 1.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

from truedraw.model.logic.builder import check_size
from truedraw.model.logic.conditions import Some, among, equal, negation
from truedraw.model.logic.encoder import FEW_VALUES, Encoder
from truedraw.model.logic.linear import Linear, total


def occurrences(encoder: Encoder, items: Sequence[Linear], value: Linear) -> Linear:
    """How many items equal the value."""
    return total(encoder.reify(equal(item, value)) for item in items)


def count_among(encoder: Encoder, items: Sequence[Linear], values: Sequence[float]) -> Linear:
    """How many items have one of the values."""
    return total(encoder.reify(among(item, values)) for item in items)


def count_distinct(
    encoder: Encoder, items: Sequence[Linear], ignored: Sequence[float] = ()
) -> Linear:
    """How many different values the items have, apart from the ignored ones."""
    max_values = max(FEW_VALUES, len(items))
    if not all(item.is_whole and encoder.count_values(item) <= max_values for item in items):
        return _count_first_occurrences(encoder, items, ignored)
    literals_by_value = defaultdict(list)
    for item in items:
        for value, literal in encoder.one_hot(item).items():
            literals_by_value[value].append(literal)
    return total(
        encoder.reify(Some(literals_by_value[value]))
        for value in literals_by_value
        if value not in ignored
    )


def _count_first_occurrences(
    encoder: Encoder, items: Sequence[Linear], ignored: Sequence[float]
) -> Linear:
    """Count the items unlike all before them. With many values, this needs fewer helpers."""
    check_size(math.comb(len(items), 2))
    firsts = []
    for position, item in enumerate(items):
        repeats = [equal(item, earlier) for earlier in items[:position]]
        firsts.append(encoder.reify(negation(Some([among(item, ignored), *repeats]))))
    return total(firsts)

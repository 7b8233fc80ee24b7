"""Global constraints, as conditions."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TypeVar

from truedraw.model.logic.builder import check_size
from truedraw.model.logic.conditions import (
    Condition,
    Every,
    Shortcut,
    Some,
    at_least,
    at_most,
    between,
    equal,
    implies,
    less,
    negation,
)
from truedraw.model.logic.encoder import FEW_VALUES, Encoder
from truedraw.model.logic.functions import divide, product
from truedraw.model.logic.linear import (
    FALSE,
    TRUE,
    Linear,
    constant,
    count_of_exclusive,
    total,
    weighted,
)

T = TypeVar("T")

# With more values than this for each item, all-different seldom binds, and pairs are fewer rows.
_VALUES_AN_ITEM = 4


@dataclass(frozen=True, eq=False)
class Task:
    """It takes the time from `start` up to start + size, if the literal `present` is 1."""

    start: Linear
    size: Linear
    present: Linear = TRUE

    @property
    def end(self) -> Linear:
        return self.start + self.size


def odd(encoder: Encoder, conditions: Sequence[Condition]) -> Condition:
    """An odd number of them hold."""
    count = total(map(encoder.truth, conditions))
    return equal(count if len(conditions) < 3 else divide(encoder, count, constant(2))[1], 1)


def different(encoder: Encoder, first: Linear, second: Linear) -> Condition:
    """first ≠ second."""
    difference = first - second
    plain = negation(equal(difference, 0))
    if len(difference.terms) != 2 or not difference.is_whole:
        return plain
    (i, a), (j, b) = difference.terms.items()
    pair = [Linear({i: a}, difference.constant), Linear({j: -b})]
    if any(encoder.count_values(item) > FEW_VALUES for item in pair):
        return plain
    return Shortcut(lambda: plain, lambda: encoder.require(_each_value_once(encoder, pair)))


def all_different(encoder: Encoder, items: Sequence[Linear]) -> Condition:
    most = max(FEW_VALUES, _VALUES_AN_ITEM * len(items))
    counts = [encoder.count_values(item) for item in items]
    if all(item.is_whole for item in items) and max(counts, default=0) <= most:
        check_size(sum(counts))
        return _each_value_once(encoder, items)
    return Every([negation(equal(first, second)) for first, second in _pairs(items)])


def _each_value_once(encoder: Encoder, items: Sequence[Linear]) -> Condition:
    takers = defaultdict(list)
    for item in items:
        for value, literal in encoder.one_hot(item).items():
            takers[value].append(literal)
    least = 1 if len(takers) == len(items) else 0  # with no value to spare, each is taken
    return Every([between(total(literals), least, 1) for literals in takers.values()])


def inverse(encoder: Encoder, forward: Sequence[Linear], back: Sequence[Linear]) -> Condition:
    """forward[i] = j just where back[j] = i, and all are positions."""
    size = len(forward)
    check_size(2 * size * size)
    parts: list[Condition] = [between(item, 0, size - 1) for item in (*forward, *back)]
    to, fro = ([_equalities(encoder, x, range(size)) for x in side] for side in (forward, back))
    parts += [equal(to[i][j], fro[j][i]) for i in range(size) for j in range(size)]
    return Every(parts)


def table(
    encoder: Encoder, items: Sequence[Linear], rows: Iterable[Sequence[int | None]]
) -> Condition:
    """The items equal one of the rows, in which None matches any value."""
    distinct = list(dict.fromkeys(map(tuple, rows)))
    check_size(len(distinct))

    def meaning() -> Condition:
        pairs = (zip(items, row, strict=True) for row in distinct)
        return Some([Every([equal(x, v) for x, v in row if v is not None]) for row in pairs])

    def post() -> None:
        # The rows differ, so the items tell which one is chosen.
        chosen = [encoder.helper((0, 1), items) for _ in distinct]
        encoder.add_row(total(chosen), 1, 1)
        for item, column in zip(items, zip(*distinct, strict=True), strict=False):
            if encoder.count_values(item) > FEW_VALUES:
                encoder.add_row(item - weighted(zip(column, chosen, strict=True)), 0, 0)
                continue
            supports = defaultdict(list)
            for value, literal in zip(column, chosen, strict=True):
                supports[value].append(literal)
            literals = encoder.one_hot(item)
            for value in dict.fromkeys([*literals, *supports]):
                encoder.add_row(literals.get(value, FALSE) - total(supports[value]), 0, 0)

    return meaning() if any(None in row for row in distinct) else Shortcut(meaning, post)


def automaton(
    encoder: Encoder,
    items: Sequence[Linear],
    transitions: Iterable[tuple[Hashable, int, Hashable]],
    start: Hashable,
    accepting: Iterable[Hashable],
) -> Condition:
    """A deterministic automaton accepts the items. A transition is (state, value, next state)."""
    labels: dict[tuple[Hashable, Hashable], set[int]] = defaultdict(set)
    for state, value, following in transitions:
        labels[state, following].add(value)
    alphabet = sorted({value for values in labels.values() for value in values})
    current = {start: TRUE}
    parts: list[Condition] = []
    for item in items:
        reads = _equalities(encoder, item, alphabet)
        ways = defaultdict(list)
        for (state, following), values in labels.items():
            if state in current:
                read = count_of_exclusive(reads[value] for value in sorted(values))
                ways[following].append(encoder.truth(Every([current[state], read])))
        current = {state: count_of_exclusive(literals) for state, literals in ways.items()}
        parts.append(count_of_exclusive(current.values()))  # implied, but it prunes at once
    ends = (current[state] for state in dict.fromkeys(accepting) if state in current)
    return Every([*parts, count_of_exclusive(ends)])


def lexicographic(
    encoder: Encoder, first: Sequence[Linear], second: Sequence[Linear], strict: bool
) -> Condition:
    """first comes before second, or equals it unless `strict`."""
    tied = TRUE
    parts: list[Condition] = []
    for x, y in zip(first, second, strict=True):
        parts.append(implies(tied, at_most(x, y)))
        tied = encoder.truth(Every([tied, at_least(x, y)]))
    return Every([*parts, 1 - tied] if strict else parts)


def no_overlap(encoder: Encoder, tasks: Sequence[Task]) -> Condition:
    """Of any two tasks that are present, one ends before the other starts."""
    return Every(
        [
            Some([1 - first.present, 1 - second.present, _apart(encoder, first, second)])
            for first, second in _pairs(tasks)
        ]
    )


def no_overlap_2d(encoder: Encoder, boxes: Sequence[tuple[Task, Task]]) -> Condition:
    """Any two boxes that are present lie apart along one of the axes."""
    parts = []
    for first, second in _pairs(boxes):
        absent = [1 - side.present for side in (*first, *second)]
        apart = [_apart(encoder, *sides) for sides in zip(first, second, strict=True)]
        parts.append(Some([*absent, *apart]))
    return Every(parts)


def cumulative(
    encoder: Encoder, tasks: Sequence[Task], demands: Sequence[Linear], capacity: Linear
) -> Condition:
    """Running tasks never demand more than the capacity. The load peaks where one starts."""
    check_size(3 * len(tasks) ** 2)
    parts: list[Condition] = [at_least(capacity, 0)]
    for moment in (task.start for task in tasks):
        load = []
        for task, demand in zip(tasks, demands, strict=True):
            running = Every([task.present, at_most(task.start, moment), less(moment, task.end)])
            load.append(product(encoder, [encoder.truth(running), demand]))
        parts.append(at_most(total(load), capacity))
    return Every(parts)


def _apart(encoder: Encoder, first: Task, second: Task) -> Condition:
    orders = at_most(first.end, second.start), at_most(second.end, first.start)
    # Both orders hold only if the sizes add up to 0 or less.
    exclusive = encoder.known.bounds(first.size + second.size)[0] > 0
    return encoder.either(*orders) if exclusive else Some(orders)


def _equalities(encoder: Encoder, item: Linear, values: Sequence[int]) -> dict[int, Linear]:
    """For each value, the literal that the item has it."""
    if encoder.count_values(item) <= 2 * len(values):
        encoder.one_hot(item)
    return {value: encoder.truth(equal(item, value)) for value in values}


def _pairs(things: Sequence[T]) -> Iterator[tuple[T, T]]:
    check_size(math.comb(len(things), 2))
    return combinations(things, 2)

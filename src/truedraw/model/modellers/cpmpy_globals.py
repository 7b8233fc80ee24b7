"""CPMpy's global constraints and counting functions, as conditions and linear expressions.

Each means what its class's `value()` computes. CPMpy's decompositions are not used: they make
conditions of their own, which would catch an undefined argument that should make the whole
constraint false, and some differ from `value()` on negative durations and repeated values.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any

from cpmpy.expressions.utils import flatlist

from truedraw._errors import ModelError
from truedraw.model.logic import circuits, constraints, counting
from truedraw.model.logic.conditions import (
    Condition,
    Every,
    among,
    at_least,
    at_most,
    equal,
    implies,
    less,
)
from truedraw.model.logic.encoder import Encoder
from truedraw.model.logic.linear import TRUE, ZERO, Linear, constant, number, total
from truedraw.model.logic.scheduling import Task, cumulative, no_overlap, reservoir

Items = Sequence[Linear]


def global_constraint(encoder: Encoder, node: Any, read: Callable[[Any], Any]) -> Condition | None:
    """The node as a condition, or None for an unknown kind.

    `read` turns a CPMpy expression into a Linear, and nested lists of them into nested lists.
    """
    args = node.args
    match node.name:
        case "alldifferent":
            return constraints.all_different(encoder, read(args))
        case "alldifferent_except_0" | "alldifferent_except_n":
            return constraints.all_different_except(read(args[0]), _numbers(args[1]))
        case "allequal":
            return _each_with_next(equal, read(args))
        case "allequal_except_n":
            return constraints.all_equal_except(read(args[0]), _numbers(args[1]))
        case "increasing":
            return _each_with_next(at_most, read(args))
        case "decreasing":
            return _each_with_next(at_least, read(args))
        case "strictly_increasing":
            return _each_with_next(less, read(args))
        case "strictly_decreasing":
            return _each_with_next(less, read(args)[::-1])
        case "lex_less" | "lex_lesseq" | "lex_chain_less" | "lex_chain_lesseq":
            strict = node.name.endswith("less")
            pairs = pairwise(read(args))
            return Every([constraints.lexicographic(encoder, *pair, strict) for pair in pairs])
        case "precedence":
            return constraints.precedence(encoder, read(args[0]), _numbers(args[1]))
        case "circuit":
            return circuits.successor_circuit(encoder, read(args))
        case "inverse":
            return constraints.inverse(encoder, *read(args))
        case "indomain":
            return among(read(args[0]), _numbers(args[1]))
        case "gcc":
            items, values, counts = read(args[0]), _numbers(args[1]), read(args[2])
            return _cardinalities(encoder, items, values, counts, node.closed)
        case "no_overlap" | "no_overlap_optional":
            return _no_overlap(encoder, *_with_presence(node, read))
        case "cumulative" | "cumulative_optional":
            return _cumulative(encoder, *_with_presence(node, read))
        case "reservoir" | "reservoir_optional":
            (times, *_), presence = _with_presence(node, read)
            least, most = _numbers(args[2:4])
            return reservoir(encoder, times, _numbers(args[1]), presence, (least, most))
    return None


def counting_function(encoder: Encoder, node: Any, read: Callable[[Any], Any]) -> Linear | None:
    """The node as a linear expression, or None for an unknown kind."""
    args = node.args
    match node.name:
        case "count":
            return counting.occurrences(encoder, read(flatlist(args[0])), read(args[1]))
        case "among":
            return counting.count_among(encoder, read(flatlist(args[0])), _numbers(args[1]))
        case "nvalue":
            return counting.count_distinct(encoder, read(flatlist(args)))
        case "nvalue_except":
            items = read(flatlist(args[0]))
            return counting.count_distinct(encoder, items, ignored=_numbers(args[1:]))
    return None


def _numbers(constants: Iterable[Any]) -> list[float]:
    numbers = []
    for each in constants:
        try:
            numbers.append(number(each))
        except TypeError:  # CPMpy lets a variable be the exempt value of AllDifferentExceptN
            raise ModelError(
                f"{str(each)!r} is not a constant: give integers, or write the constraint with "
                "== and !="
            ) from None
    return numbers


def _each_with_next(compare: Callable[[Linear, Linear], Condition], items: Items) -> Condition:
    return Every([compare(first, second) for first, second in pairwise(items)])


def _cardinalities(
    encoder: Encoder, items: Items, values: Sequence[float], counts: Items, closed: bool
) -> Condition:
    """Each value occurs as often as its count says. If `closed`, no other value occurs."""
    found = {value: counting.occurrences(encoder, items, constant(value)) for value in values}
    parts = [equal(found[value], count) for value, count in zip(values, counts, strict=True)]
    if closed:
        parts.append(equal(total(found.values()), len(items)))
    return Every(parts)


def _with_presence(node: Any, read: Callable[[Any], Any]) -> tuple[list[Any], Items]:
    """A scheduling constraint's arguments, and the literal that each of its tasks is present."""
    args = read(node.args)
    if node.name.endswith("_optional"):
        return args[:-1], args[-1]
    return args, [TRUE] * len(args[0])


def _tasks(times: Sequence[Items], presence: Items) -> tuple[list[Task], Condition]:
    """The tasks from starts, durations and perhaps ends, and the condition that they are valid.

    A task that is present needs a duration of at least 0, and must finish at its stated end.
    """
    starts, durations, *ends = times
    tasks = [Task(*each) for each in zip(starts, durations, presence, strict=True)]
    rules = [implies(task.present, at_least(task.size, 0)) for task in tasks]
    if ends:
        pairs = zip(tasks, ends[0], strict=True)
        rules += [implies(task.present, equal(task.end, end)) for task, end in pairs]
    return tasks, Every(rules)


def _no_overlap(encoder: Encoder, times: Sequence[Items], presence: Items) -> Condition:
    """No two tasks overlap. In CPMpy a task that takes no time overlaps nothing."""
    tasks, are_valid = _tasks(times, presence)
    lasting = [
        Task(task.start, task.size, encoder.reify(Every([task.present, less(ZERO, task.size)])))
        for task in tasks
    ]
    return Every([are_valid, no_overlap(encoder, lasting)])


def _cumulative(encoder: Encoder, args: Sequence[Any], presence: Items) -> Condition:
    *times, demands, capacity = args
    tasks, are_valid = _tasks(times, presence)
    pairs = zip(presence, demands, strict=True)
    none_negative = [implies(present, at_least(demand, 0)) for present, demand in pairs]
    return Every([are_valid, *none_negative, cumulative(encoder, tasks, demands, capacity)])

"""Table and regular constraints, which list the allowed tuples, or the moves of an automaton.

The *items* are the linear expressions that are constrained. A *literal* is one whose value is 0 or
1. Each constraint has two encodings: `decompose` can be negated or made conditional, and `post`,
which cannot, writes fewer rows.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from truedraw.model.definitions import Operation
from truedraw.model.logic.builder import check_size
from truedraw.model.logic.conditions import Condition, Every, Some, TwoEncodings, equal
from truedraw.model.logic.constraints import equalities
from truedraw.model.logic.encoder import FEW_VALUES, Encoder
from truedraw.model.logic.linear import FALSE, TRUE, Linear, count_of_exclusive, total, weighted


class _Move(NamedTuple):
    state: int
    value: int
    next_state: int


def table(
    encoder: Encoder, items: Sequence[Linear], rows: Iterable[Sequence[int | None]]
) -> Condition:
    """The items equal one of the rows, in which None matches any value."""
    distinct = list(dict.fromkeys(map(tuple, rows)))
    check_size(len(distinct))

    def decompose() -> Condition:
        pairs = (zip(items, row, strict=True) for row in distinct)
        return Some([Every([equal(x, v) for x, v in row if v is not None]) for row in pairs])

    def post() -> None:
        # One binary selects each row. The rows are distinct, so the items determine the binaries.
        # No value is None here: `or 0` is for the type checker.
        ordered = sorted(tuple(int(value or 0) for value in row) for row in distinct)
        chosen = [encoder.binary_helper(inputs=items) for _ in ordered]
        cells = [value for row in ordered for value in row]
        with encoder.defining(Operation.TABLE, chosen, items, parameters=cells):
            encoder.add_row(total(chosen), low=1, high=1)
            for item, column in zip(items, zip(*ordered, strict=True), strict=True):
                _tie_to_column(encoder, item, column, chosen)

    if not items or not distinct or any(None in row for row in distinct):
        return decompose()
    return TwoEncodings(decompose, post)


def automaton(
    encoder: Encoder,
    items: Sequence[Linear],
    transitions: Iterable[tuple[Hashable, int, Hashable]],
    start: Hashable,
    accepting: Iterable[Hashable],
) -> Condition:
    """A deterministic automaton accepts the items. A transition is (state, value, next state)."""
    # States are numbered as they are first seen, from 0 for the start.
    state_number: dict[Hashable, int] = defaultdict(lambda: len(state_number), {start: 0})
    moves = sorted(
        {_Move(state_number[a], int(value), state_number[b]) for a, value, b in transitions}
    )
    ends = {state_number[state] for state in accepting}
    layers = _layers(moves, len(items), ends)
    if not items or not all(layers):
        return TRUE if not items and 0 in ends else FALSE
    check_size(sum(map(len, layers)))

    def decompose() -> Condition:
        in_state: dict[float, Linear] = {0: TRUE}  # the literal that the automaton is in each state
        for item, layer in zip(items, layers, strict=True):
            reads = equalities(encoder, item, sorted({move.value for move in layer}))
            taken = [encoder.reify(Every([in_state[m.state], reads[m.value]])) for m in layer]
            in_state = _by_value([move.next_state for move in layer], taken)
        return count_of_exclusive(in_state.values())

    def post() -> None:
        """A unit flow through the layers, each of which is a table on the state and the item."""
        in_state: dict[float, Linear] = {0: TRUE}
        earlier: list[Linear] = []
        for item, layer in zip(items, layers, strict=True):
            taken = [encoder.binary_helper(inputs=[item, *earlier]) for _ in layer]
            states, values, next_states = zip(*layer, strict=True)
            cells = [cell for move in layer for cell in (move.state, move.value)]
            arguments = [weighted(in_state.items()), item]
            with encoder.defining(Operation.TABLE, taken, arguments, parameters=cells):
                encoder.add_row(total(taken), low=1, high=1)
                _equate_literals(encoder, in_state, _by_value(states, taken))
                _tie_to_column(encoder, item, values, taken)
            in_state = _by_value(next_states, taken)
            earlier = taken[:1]  # this helper already depends on all the items so far

    return TwoEncodings(decompose, post)


def _layers(moves: list[_Move], length: int, ends: set[int]) -> list[list[_Move]]:
    """At each position, the moves that lie on some way from state 0 to an end."""
    layers = []
    reached = {0}
    for _ in range(length):
        layers.append([move for move in moves if move.state in reached])
        reached = {move.next_state for move in layers[-1]}
    for layer in reversed(layers):
        layer[:] = [move for move in layer if move.next_state in ends]
        ends = {move.state for move in layer}
    return layers


def _tie_to_column(
    encoder: Encoder, item: Linear, column: Sequence[int], chosen: Sequence[Linear]
) -> None:
    """Make the item equal the column's entry in the chosen row."""
    if encoder.count_values(item) > FEW_VALUES:
        encoder.add_row(item - weighted(zip(column, chosen, strict=True)), low=0, high=0)
    else:
        _equate_literals(encoder, encoder.one_hot(item), _by_value(column, chosen))


def _by_value(values: Sequence[int], literals: Sequence[Linear]) -> dict[float, Linear]:
    """For each value, whether one of these exclusive literals that stand for it is 1."""
    grouped = defaultdict(list)
    for value, literal in zip(values, literals, strict=True):
        grouped[value].append(literal)
    return {value: count_of_exclusive(group) for value, group in grouped.items()}


def _equate_literals(
    encoder: Encoder, first: Mapping[float, Linear], second: Mapping[float, Linear]
) -> None:
    """Make the two literals for each value equal. A missing one counts as 0."""
    for value in dict.fromkeys([*first, *second]):
        encoder.add_row(first.get(value, FALSE) - second.get(value, FALSE), low=0, high=0)

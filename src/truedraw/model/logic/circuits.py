"""Circuit and route constraints on a directed graph, whose nodes are called *stops*.

Each arc has a 0/1 expression, its *literal*, which is 1 if the arc is in use. The *root* is the
first stop that is not skipped. Each stop gets an auxiliary variable (a *helper*) for its number of
steps to the root, which falls by one along every arc in use. No cycle can then miss the root
(Miller, Tucker and Zemlin, 1960).
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from truedraw.model.definitions import Operation
from truedraw.model.logic.builder import check_size
from truedraw.model.logic.conditions import Condition, Every, Some, TwoEncodings, at_most, equal
from truedraw.model.logic.constraints import equalities
from truedraw.model.logic.encoder import Encoder
from truedraw.model.logic.linear import TRUE, ZERO, Linear, constant, total, weighted


class Arc(NamedTuple):
    tail: int
    head: int
    literal: Linear


def circuit(encoder: Encoder, arcs: Sequence[Arc]) -> Condition:
    """The arcs in use form one cycle. A stop that it skips uses its arc to itself."""
    optional = {arc.tail for arc in arcs if arc.tail == arc.head}
    # Mandatory stops go first, so that if there is one, the root is always stop 0.
    stops = sorted(_stops(arcs), key=lambda stop: (stop in optional, stop))
    arcs = _renumbered(arcs, stops)
    size = len(stops)
    return Every([*_once_each(arcs, range(size)), _all_reach_root(encoder, arcs, size)])


def successor_circuit(encoder: Encoder, successors: Sequence[Linear]) -> Condition:
    """Each item is the position of the next, and they form one cycle through all."""
    size = len(successors)
    check_size(size * size)
    arcs = [
        Arc(tail, head, literal)
        for tail, successor in enumerate(successors)
        for head, literal in equalities(encoder, successor, range(size)).items()
        if head != tail
    ]
    return circuit(encoder, arcs)


def routes(encoder: Encoder, arcs: Sequence[Arc]) -> Condition:
    """The arcs in use form cycles that all pass through stop 0, and share no other."""
    stops = sorted({0, *_stops(arcs)})
    arcs = _renumbered(arcs, stops)
    size = len(stops)
    no_loop = [1 - arc.literal for arc in arcs if arc.tail == arc.head == 0]
    # With one arc into and out of every other stop, as many arcs leave the depot as enter it. The
    # depot is the root wherever its own arcs lead, so one fixed arc stands in for them all.
    onward = [Arc(tail=0, head=size - 1, literal=TRUE), *(arc for arc in arcs if arc.tail)]
    return Every(
        [*no_loop, *_once_each(arcs, range(1, size)), _all_reach_root(encoder, onward, size)]
    )


def _stops(arcs: Sequence[Arc]) -> set[int]:
    return {stop for arc in arcs for stop in (arc.tail, arc.head)}


def _renumbered(arcs: Sequence[Arc], stops: Sequence[int]) -> list[Arc]:
    number = {stop: position for position, stop in enumerate(stops)}
    return [Arc(number[tail], number[head], literal) for tail, head, literal in arcs]


def _once_each(arcs: Sequence[Arc], stops: range) -> list[Condition]:
    """Exactly one arc in use leaves each of these stops, and exactly one enters it."""
    leaving, entering = defaultdict(list), defaultdict(list)
    for tail, head, literal in arcs:
        leaving[tail].append(literal)
        entering[head].append(literal)
    return [equal(total(side[stop]), 1) for side in (leaving, entering) for stop in stops]


def _all_reach_root(encoder: Encoder, arcs: Sequence[Arc], size: int) -> Condition:
    """Every stop that is not skipped leads to the root, which is the first such stop.

    This assumes that exactly one arc in use leaves each stop.
    """
    leaving: list[list[Arc]] = [[] for _ in range(size)]
    for arc in arcs:
        leaving[arc.tail].append(arc)
    is_skipped = [
        encoder.reify(Some([arc.literal for arc in outgoing if arc.head == arc.tail]))
        for outgoing in leaving
    ]
    is_root = []
    all_skipped = TRUE
    for skipped in is_skipped:
        is_root.append(encoder.reify(Every([all_skipped, 1 - skipped])))
        all_skipped = encoder.reify(Every([all_skipped, skipped]))

    def decompose() -> Condition:
        """Reachability unrolled, one arc a round. Unlike `post`, this can be negated."""
        check_size(size * len(arcs))
        reaches = is_root
        for _ in range(size - 1):
            ways = (
                [Every([arc.literal, reaches[arc.head]]) for arc in outgoing]
                for outgoing in leaving
            )
            reaches = [encoder.reify(Some([x, *way])) for x, way in zip(is_root, ways, strict=True)]
        return Every([Some(either) for either in zip(reaches, is_skipped, strict=True)])

    def post() -> None:
        successors = [weighted((arc.head, arc.literal) for arc in outgoing) for outgoing in leaving]
        # Together, these rows say that the number of subtours is zero.
        with encoder.defining(Operation.SUBTOURS, ZERO, successors):
            steps = _steps_to_root(encoder, [arc.literal for arc in arcs], successors, is_root)
            for distance, skipped, root in zip(steps, is_skipped, is_root, strict=True):
                encoder.require(equal(distance, 0), when=[skipped])
                encoder.require(equal(distance, 0), when=[root])
            for tail, head, literal in arcs:
                if tail != head:
                    falls = equal(steps[tail], steps[head] + 1)
                    encoder.require(falls, when=[literal, 1 - is_root[tail]])
            # Forbid 2-cycles that miss the root. These rows are redundant, but they spare a MIP
            # solver most of its search.
            onward = {(tail, head): literal for tail, head, literal in arcs if tail < head}
            for tail, head, back in arcs:
                if (head, tail) in onward:
                    there_and_back = onward[head, tail] + back
                    encoder.require(at_most(there_and_back, 1), when=[1 - is_root[head]])

    return TwoEncodings(decompose, post) if size > 1 else TRUE


def _steps_to_root(
    encoder: Encoder, inputs: list[Linear], successors: list[Linear], is_root: list[Linear]
) -> list[Linear]:
    """For each stop, a helper for its number of steps to the root."""
    steps = []
    for stop, root in enumerate(is_root):
        if not root.terms and root.constant:  # this stop is always the root
            steps.append(constant(0))
            continue
        steps.append(encoder.helper((0, len(successors) - 1), inputs))
        encoder.define(Operation.STEPS, steps[-1], successors, parameters=[stop])
        inputs = steps[-1:]  # this helper already depends on all the inputs
    return steps

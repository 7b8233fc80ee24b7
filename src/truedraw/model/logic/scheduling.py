"""Scheduling constraints (no-overlap, cumulative and reservoir), decomposed into conditions."""

from collections.abc import Sequence
from dataclasses import dataclass

from truedraw.model.logic.builder import check_size
from truedraw.model.logic.conditions import Condition, Every, Some, at_least, at_most, between, less
from truedraw.model.logic.constraints import pairs_of
from truedraw.model.logic.encoder import Encoder
from truedraw.model.logic.functions import product
from truedraw.model.logic.linear import TRUE, Linear, Span, constant, total, weighted


@dataclass(frozen=True, eq=False)
class Task:
    """An interval from `start` up to start + size. It counts only where `present` is 1."""

    start: Linear
    size: Linear
    present: Linear = TRUE

    @property
    def end(self) -> Linear:
        return self.start + self.size


def no_overlap(encoder: Encoder, tasks: Sequence[Task]) -> Condition:
    """Of any two tasks that are present, one ends before the other starts."""
    return Every(
        [
            Some([1 - first.present, 1 - second.present, _apart(encoder, first, second)])
            for first, second in pairs_of(tasks)
        ]
    )


def no_overlap_2d(encoder: Encoder, boxes: Sequence[tuple[Task, Task]]) -> Condition:
    """Any two boxes that are present lie apart along one of the axes."""
    parts = []
    for first, second in pairs_of(boxes):
        absent = [1 - side.present for side in (*first, *second)]
        apart = [_apart(encoder, *sides) for sides in zip(first, second, strict=True)]
        parts.append(Some([*absent, *apart]))
    return Every(parts)


def cumulative(
    encoder: Encoder, tasks: Sequence[Task], demands: Sequence[Linear], capacity: Linear
) -> Condition:
    """Running tasks never demand more than the capacity. The load peaks where one starts."""
    moments = _moments(encoder, [task.start for task in tasks])
    check_size(len(moments) * len(tasks))
    parts: list[Condition] = [at_least(capacity, 0)]
    for moment in moments:
        load = []
        for task, demand in zip(tasks, demands, strict=True):
            running = Every([task.present, at_most(task.start, moment), less(moment, task.end)])
            load.append(product(encoder, [encoder.reify(running), demand]))
        parts.append(at_most(total(load), capacity))
    return Every(parts)


def reservoir(
    encoder: Encoder,
    times: Sequence[Linear],
    changes: Sequence[float],
    presence: Sequence[Linear],
    levels: Span,
) -> Condition:
    """The sum of the changes so far stays within the levels, which include 0."""
    moments = _moments(encoder, times)
    check_size(len(moments) * len(times))
    parts = []
    for moment in moments:
        happened = [
            encoder.reify(Every([present, at_most(time, moment)]))
            for time, present in zip(times, presence, strict=True)
        ]
        parts.append(between(weighted(zip(changes, happened, strict=True)), *levels))
    return Every(parts)


def _moments(encoder: Encoder, times: Sequence[Linear]) -> Sequence[Linear]:
    """The times at which to check a load: those given, or every step of a short horizon."""
    if not times or not all(time.is_whole for time in times):
        return times
    lows, highs = zip(*map(encoder.propagator.bounds, times), strict=True)
    first, last = min(lows), max(highs)
    if last - first > len(times):
        return times
    return [constant(moment) for moment in range(int(first), int(last) + 1)]


def _apart(encoder: Encoder, first: Task, second: Task) -> Condition:
    """One of the two tasks ends before the other starts."""
    orders = at_most(first.end, second.start), at_most(second.end, first.start)
    # Both orders hold only if the sizes add up to 0 or less.
    exclusive = encoder.propagator.bounds(first.size + second.size)[0] > 0
    return encoder.either(*orders) if exclusive else Some(orders)

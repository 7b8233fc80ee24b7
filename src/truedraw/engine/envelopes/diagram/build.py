"""Build a diagram: join tables of states, bottom up, merging the states that are equal.

Every feasible point has exactly one derivation. When a table grows too large, some rows are
forgotten. That lets in more points, never fewer, so the diagram stays a valid envelope.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.engine.envelopes.diagram.counters import Counters
from truedraw.engine.envelopes.diagram.shapes import Shape
from truedraw.engine.envelopes.diagram.states import Fields, Window, Words, feasible_pairs, merge
from truedraw.model import Floats

_PAIRS_AN_EDGE = 32
STORED_BYTES = 36  # an edge, with room for the copies that trimming and weighing make


@dataclass(frozen=True, eq=False)
class Leaf:
    """State s gives `variables` the values in column s."""

    variables: list[int]
    values: NDArray[np.int8]


@dataclass(frozen=True, eq=False)
class Join:
    """Edges starts[s]:starts[s + 1] make state s from a state of each of two earlier nodes."""

    nodes: tuple[int, int]
    states: tuple[NDArray[Any], NDArray[Any]]
    starts: NDArray[Any]


class TooWide(Exception):
    """A table is too large, and no row may be forgotten."""


@dataclass
class _Table:
    node: int
    words: Words
    spans: dict[int, int]  # for each open row, the most that this table's variables could add


class Builder:
    """Yields nodes in order; the last is the root. `losses` prices the forgetting of each row."""

    def __init__(
        self,
        rows: Counters,
        shape: Shape,
        most_edges: int,
        limits: Limits,
        losses: Callable[[], Floats] | None = None,
    ) -> None:
        self._rows, self._shape, self._most_edges = rows, shape, most_edges
        self._limits, self._losses = limits, losses and cache(losses)
        self._fields, self._position = Fields(), dict[int, int]()
        self._bits = [counter.bits for counter in rows.counters]
        self._stack: list[_Table] = []
        self._nodes = self.edges = 0
        self.forgotten: set[int] = set()
        self.cramped = False  # whether memory, not `most_edges`, limited a table

    def __iter__(self) -> Iterator[Leaf | Join]:
        closing = {
            row: now
            for now, step in enumerate(self._shape)
            for j in step or ()
            for row, _ in self._rows.columns[j]
        }
        for now, step in enumerate(self._shape):
            if step is not None:
                yield self._leaf(step)
                continue
            while isinstance(join := self._join(self._room(len(self._shape) - now)), float):
                yield from self._shrink(join, now, closing)
            yield join

    def _room(self, steps_left: int) -> int:
        room = self._limits.memory / (40 + 24 * self._fields.words)
        if self._losses:  # the diagram is kept, so all its joins share the memory
            spare = self._limits.memory / STORED_BYTES - self.edges
            room = min(room / 2, spare * min(0.5, 5 / steps_left))
        self.cramped |= room < self._most_edges
        return max(128, int(min(room, self._most_edges)))

    def _push(self, words: Words, spans: dict[int, int]) -> None:
        if not words.shape[1]:
            raise InfeasibleError
        self._stack.append(_Table(self._nodes, words, spans))
        self._nodes += 1

    def _leaf(self, variables: tuple[int, ...]) -> Leaf:
        """One variable with all its values, or several binary ones of which at most one is 1."""
        rows = self._rows
        values = _assignments(len(variables), rows.upper[variables[0]] if variables else 0)
        size = values.shape[1]
        counts: dict[int, list[int]] = defaultdict(lambda: [0] * size)
        spans: dict[int, int] = defaultdict(int)
        for j, taken in zip(variables, values.tolist(), strict=True):
            for row, step in rows.columns[j]:
                if row not in self.forgotten:
                    start = max(0, -step) * rows.upper[j]
                    counts[row] = [
                        c + start + step * x for c, x in zip(counts[row], taken, strict=True)
                    ]
                    spans[row] += abs(step) * rows.upper[j]
        states, dead = [0] * size, set()
        for row, count in counts.items():
            counter = rows.counters[row]
            rest = counter.total - spans[row]
            dead |= {s for s, c in enumerate(count) if not counter.need - rest <= c <= counter.cap}
            if not rest:
                del spans[row]
                continue
            if row not in self._position:
                self._position[row] = self._fields.take(self._bits[row])
            for s, c in enumerate(count):
                if c and s not in dead:
                    settled = counter.need <= c <= counter.cap - rest
                    states[s] += (counter.need if settled else c) << self._position[row]
        alive = [s for s in range(size) if s not in dead]
        self._push(self._fields.pack([states[s] for s in alive]), dict(spans))
        return Leaf(list(variables), values[:, alive] if dead else values)

    def _join(self, room: int) -> Join | float:
        """Join the top two tables; if that takes over `room` edges, give the share that fits."""
        big, small = sorted(self._stack[-2:], key=lambda table: -table.words.shape[1])
        left, right = self._fields.pad(big.words), self._fields.pad(small.words)
        if (size := left.shape[1] * right.shape[1]) > _PAIRS_AN_EDGE * room:
            return _PAIRS_AN_EDGE * room / int(size)
        spans, others = sorted((big.spans, small.spans), key=len, reverse=True)
        shared = {row: spans[row] + span for row, span in others.items() if row in spans}
        feasible, settled, constants, widths = self._tests(shared)
        pairs = feasible_pairs(left, right, feasible, room, self._limits)
        if isinstance(pairs, float):
            return room / pairs
        if not len(pairs[0]):
            raise InfeasibleError

        words = left.take(pairs[0], axis=1)
        words += right.take(pairs[1], axis=1)
        if widths:  # a row that now holds whatever comes gets one value, so that its states merge
            guards = settled.passed(words)
            fields = guards.copy()
            for k, bits in enumerate(widths, 2):
                same = guards & constants[:, k, None]
                fields |= same - (same >> bits)
            words ^= (words ^ constants[:, 1, None]) & fields
        words &= ~constants[:, 0, None]
        words, order, starts = merge(words)
        spans |= others | shared
        for row, span in shared.items():
            if span == self._rows.counters[row].total:
                del spans[row]
                self._fields.give(self._bits[row], self._position.pop(row))
        del self._stack[-2:]
        self._push(words, spans)
        self.edges += len(order)
        narrow = pairs[1].astype(np.min_scalar_type(right.shape[1]))
        states = pairs[0].take(order), narrow.take(order)
        return Join((big.node, small.node), states, starts.astype(np.int32))

    def _tests(self, spans: dict[int, int]) -> tuple[Window, Window, Words, list[int]]:
        """Tests for "can hold" and "must hold"; the closed fields, needs and guards by width."""
        feasible, settled, closed, needs = [0] * 4, [0] * 4, 0, 0
        by_width: dict[int, int] = defaultdict(int)
        for row, span in spans.items():
            counter, bits, at = self._rows.counters[row], self._bits[row], self._position[row]
            rest, guard, capped = counter.total - span, 1 << bits + at, counter.cap < counter.total
            if capped:
                feasible[0] += guard - (counter.cap + 1 << at)
                feasible[1] += guard
            if counter.need > rest:
                feasible[2] += guard - (counter.need - rest << at)
                feasible[3] += guard
            if not rest:
                closed += 2 * guard - (1 << at)
            elif counter.need < counter.cap - rest or not capped:
                if capped:
                    settled[0] += guard - (counter.cap - rest + 1 << at)
                    settled[1] += guard
                settled[2] += guard - (counter.need << at)
                settled[3] += guard
                needs += counter.need << at
                by_width[bits] += guard
        packed = self._fields.pack([*feasible, *settled, closed, needs, *by_width.values()])
        columns = packed.T[:, :, None]
        return Window(*columns[:4]), Window(*columns[4:8]), packed[:, 8:], list(by_width)

    def _shrink(self, share: float, now: int, closing: dict[int, int]) -> Iterator[Leaf | Join]:
        """Forget rows of the larger top table until it has about `share` of its states."""
        if self._losses is None:
            raise TooWide
        losses, counters = self._losses(), self._rows.counters
        self._stack[-2:] = small, big = sorted(self._stack[-2:], key=lambda t: t.words.shape[1])
        goal = max(1, 0.8 * share * big.words.shape[1], small.words.shape[1] // 2)
        # The least acceptance lost for each bit saved, over the steps that it would have lived.
        cheapest = sorted(
            big.spans,
            key=lambda row: (
                losses[row] / counters[row].log_values / (max(closing[row] - now, 0) + 8)
            ),
        )
        done, sample = 0, big.words
        while done < len(cheapest) and sample.shape[1] > goal:
            self._limits.check_time()
            more = cheapest[done : done + 1 + done // 4]
            done += len(more)
            sample = merge(self._fields.pad(sample) & self._forget(more))[0]
        yield self._leaf(())
        join = self._join(big.words.shape[1])
        assert isinstance(join, Join)
        yield join

    def _forget(self, rows: list[int]) -> Words:
        cleared = 0
        for row in rows:
            at = self._position.pop(row)
            self._fields.give(self._bits[row], at)
            cleared += (2 << self._bits[row]) - 1 << at
        self.forgotten.update(rows)
        kept = ~self._fields.pack([cleared])
        for table in self._stack:
            if [table.spans.pop(row) for row in rows if row in table.spans]:
                table.words = self._fields.pad(table.words) & kept
        return kept


@cache
def _assignments(variables: int, upper: int) -> NDArray[np.int8]:
    if variables == 1:
        return np.arange(upper + 1, dtype=np.int8)[None]
    return np.eye(variables, variables + 1, 1, dtype=np.int8)

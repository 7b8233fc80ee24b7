"""A diagram as an envelope: its rows hold by construction, and the forgotten ones are tilted."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truedraw._limits import Limits
from truedraw.engine.envelopes.diagram.build import Join, Leaf
from truedraw.engine.envelopes.diagram.digits import digit_rates
from truedraw.engine.envelopes.diagram.screen import Screen
from truedraw.engine.envelopes.diagram.sums import log_sum
from truedraw.model import Floats, Ints
from truedraw.program.inequalities import Inequalities, Matrix


@dataclass(frozen=True, eq=False)
class Diagram:
    """Structure without weights. `rows` are the program's inequalities at `forgotten`."""

    nodes: list[Leaf | Join]
    size: int
    places: Matrix | None
    forgotten: Ints
    rows: Inequalities

    @cached_property
    def screen(self) -> Screen | None:
        return Screen(self.nodes, self.rows) if len(self.rows) else None


class DiagramEnvelope:
    """ln q(x) = c·x + multipliers·slack(x) + hidden, on the diagram's points."""

    def __init__(
        self, diagram: Diagram, c: Floats, multipliers: Floats, hidden: float | None, limits: Limits
    ) -> None:
        """`hidden` bounds the log weight of an extension, and is None if there is none."""
        self.diagram, self.multipliers, self._hidden = diagram, multipliers, hidden or 0.0
        self._ladders: dict[int, tuple[Ints, int]] = {}
        rates = digit_rates(c, diagram.places) - diagram.rows.combine(multipliers)
        self.log_mass = log_sum(diagram.nodes, rates, limits, self._ladders)
        self.log_mass += float(multipliers @ diagram.rows.h) + self._hidden
        self.exact = hidden is None and not len(diagram.rows)
        self.batch = int(np.clip(2**24 // (diagram.size + 1), 1024, 2**14))
        self.work = 2.0 * diagram.size + 5 * len(diagram.nodes)
        self.nbytes = sum(12 * len(n.states[0]) for n in diagram.nodes if isinstance(n, Join))
        for ladder, depth in self._ladders.values():
            self.nbytes += ladder.nbytes
            self.work += (15 + 6 * depth) * (1 if len(ladder) < 2**16 else 2.5)

    def propose(self, size: int, rng: np.random.Generator) -> tuple[NDArray[Any], Floats]:
        diagram = self.diagram
        digits = self.draw(size, rng, diagram.screen)
        excess = np.full(digits.shape[1], -self._hidden)
        if self.multipliers.any():
            excess -= self.multipliers @ diagram.rows.slack(digits)
        return (digits if diagram.places is None else diagram.places @ digits), excess

    def draw(self, size: int, rng: np.random.Generator, screen: Screen | None) -> NDArray[np.int8]:
        """Walk down from the root. With a screen, only the feasible draws come back."""
        nodes = self.diagram.nodes
        # The state of each draw in each node still to visit, and in each leaf visited.
        waiting: dict[int, NDArray[Any]] = {len(nodes) - 1: np.zeros(size, dtype=np.intp)}
        chosen: dict[int, NDArray[Any]] = {}
        used = np.repeat(screen.start, size, axis=1) if screen else np.zeros((0, size), np.uint64)
        alive = (used[:, :1] & screen.guards[:, None] == 0).all().repeat(size) if screen else None
        while waiting and size:
            k, state = waiting.popitem()
            if isinstance(node := nodes[k], Join):
                edge = self._edges(k, node.starts, state, rng)
                # Leaves are visited first, so that the screen sees them early.
                for side in (0, 1) if isinstance(nodes[node.nodes[1]], Leaf) else (1, 0):
                    waiting[node.nodes[side]] = node.states[side].take(edge)
                continue
            chosen[k] = state
            if screen and alive is not None and k in screen.steps:
                for w, step in screen.steps[k]:
                    used[w] += step.take(state)
                    alive &= used[w] & screen.guards[w] == 0
                if np.count_nonzero(alive) < 0.7 * size:
                    kept = np.flatnonzero(alive)
                    used, alive, size = used.take(kept, axis=1), alive[kept], len(kept)
                    waiting, chosen = (
                        {k: s.take(kept) for k, s in d.items()} for d in (waiting, chosen)
                    )
        digits = np.empty((self.diagram.size, size), dtype=np.int8)
        for k, state in chosen.items():
            if isinstance(leaf := nodes[k], Leaf):
                digits[leaf.variables] = leaf.values.take(state, axis=1)
        return digits if alive is None else digits.compress(alive, axis=1)

    def _edges(
        self, k: int, starts: NDArray[Any], state: NDArray[Any], rng: np.random.Generator
    ) -> NDArray[Any]:
        """One edge into each state, by bisection on the ladder of chances."""
        if k not in self._ladders:
            return state
        ladder, depth = self._ladders[k]
        edge, last = starts.take(state).astype(np.intp), starts[1:].take(state) - 1
        height = ladder.take(edge) + (rng.random(len(edge)) * 2.0**53).astype(np.int64)
        for level in reversed(range(depth)):
            probe = np.minimum(edge + (1 << level), last)
            edge += (probe - edge) * (height - ladder.take(probe) >= 0)
        return edge

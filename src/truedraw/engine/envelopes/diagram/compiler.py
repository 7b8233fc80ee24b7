"""Compile a program with ever larger tables, in whichever shape does best."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from truedraw._errors import LimitError
from truedraw._limits import Limits
from truedraw.engine.envelopes import geometric
from truedraw.engine.envelopes.diagram import shapes
from truedraw.engine.envelopes.diagram.build import STORED_BYTES, Builder, Join, Leaf, TooWide
from truedraw.engine.envelopes.diagram.counters import Counters
from truedraw.engine.envelopes.diagram.digits import digit_rates, in_digits
from truedraw.engine.envelopes.diagram.elimination import Elimination
from truedraw.engine.envelopes.diagram.envelope import Diagram, DiagramEnvelope
from truedraw.engine.envelopes.diagram.orders import ranked_shapes
from truedraw.engine.envelopes.diagram.sums import trim
from truedraw.engine.envelopes.diagram.switches import with_switch_rows
from truedraw.engine.envelopes.tilt import tilt_draws
from truedraw.model import Floats, Ints
from truedraw.presolve.determined import Definition
from truedraw.program.program import Program
from truedraw.program.target import Target

T = TypeVar("T")

_FIRST_EDGES = 2**13
_GROWTH = 6
_JOIN_WORK = 2e5
_EDGE_WORK = 100
_PILOT = 1024
_RESERVE_EDGES = 2**19
_ELIMINATION_LEAD = 512  # few of its joins are near the widest, while most of a path's are
_WIDEST_BYTES = 72


class _Try(NamedTuple):
    log_mass: float
    shape: shapes.Shape
    next_work: float


class Compiler:
    """Keeps shapes and the latest diagram, which stay valid under any weights."""

    def __init__(self, program: Program, definitions: dict[int, Definition]) -> None:
        self._source, self._definitions = program, definitions
        extended, self._held = with_switch_rows(program)
        self._program, self._places = in_digits(extended)
        self._most_edges = _FIRST_EDGES
        self._losses: Floats | None = None
        self._work_done, self._eliminating = 0.0, False
        self._next_work = 1e6 + 4000.0 * self._program.A.nnz
        self._shapes: list[shapes.Shape] = []  # those in use, likeliest first
        self._reserve: list[tuple[float, shapes.Shape]] = []  # the rest, with the work of a try
        self.envelope: DiagramEnvelope | None = None

    @cached_property
    def _rows(self) -> Counters:
        return Counters(self._program)

    def _digits(self, variables: Iterable[int]) -> list[int]:
        if self._places is None:
            return list(variables)
        return [k for j in variables for k in range(*self._places.indptr[j : j + 2])]

    @cached_property
    def _gates(self) -> shapes.Gates:
        gates = shapes.Gates()
        for j, definition in self._definitions.items():
            if definition.is_gate and len(own := self._digits([j])) == 1:
                inputs = (gates.get(k, {k}) for k in self._digits(definition.parents))
                gates[own[0]] = set().union(*inputs)
        return gates

    @cached_property
    def _elimination(self) -> Elimination:
        return Elimination(self._source, self._definitions, self._gates, self._places is None)

    def _find_shapes(self, limits: Limits) -> None:
        if self._shapes:
            return
        gates, switches = self._gates, shapes.Gates()
        for j, held in self._held.items():
            switches[self._digits([j])[0]] = set(self._digits(held))
        likely, others = ranked_shapes(
            self._program, self._rows, gates, switches, _FIRST_EDGES, limits
        )
        self._shapes, self._next_work = [shape for shape, _ in likely], _first_work(likely[0][1])
        self._reserve = [(_first_work(bits), shape) for shape, bits in others]

    def work(self, limits: Limits, rival: float = np.inf) -> float:
        """A guess at the work of the next step; inf if there is none.

        A good guess takes work too, which is put off while a `rival` step costs less.
        """
        if rival >= self._next_work:
            self._find_shapes(limits)
        return self._next_work

    def tighten(
        self, target: Target, tilt: Callable[[], Floats], limits: Limits
    ) -> DiagramEnvelope:
        """Build with the next table size. `tilt` gives the multipliers of the product envelope."""
        self._find_shapes(limits)
        if self._eliminating:
            nodes, none = list(self._elimination.nodes(limits)), np.zeros(0, dtype=int)
            trim(nodes)
            diagram = Diagram(nodes, self._source.size, None, none, self._source.inequalities[none])
            self.envelope = self._weigh(diagram, target, np.zeros(0), limits)
            self._next_work = np.inf
            return self.envelope
        # The ranking is rough, so once steps are dear, the other shapes get a try at small tables.
        cheap = min(self._next_work, self._work_done) / 2
        spare = [shape for work, shape in self._reserve if work <= cheap]
        self._reserve = [(work, shape) for work, shape in self._reserve if work > cheap]
        best = self.envelope
        tries = self._try(spare, _FIRST_EDGES, target, tilt, limits)
        if self.envelope is best:
            self.envelope = None
            tries = self._try(self._shapes, self._most_edges, target, tilt, limits)
        else:
            self._most_edges = _FIRST_EDGES
        assert self.envelope is not None
        # A close second gets one more try, since small tables can mislead.
        close = self._most_edges == _FIRST_EDGES and len(self.envelope.diagram.rows) > 0
        kept = [one for one in tries[: 1 + close] if one.log_mass <= tries[0].log_mass + 1]
        self._work_done += self._next_work
        self._shapes = [one.shape for one in kept]
        self._next_work = sum(one.next_work for one in kept)
        self._most_edges *= _GROWTH
        if len(self.envelope.diagram.rows):
            # Elimination is sure to finish, so it may cost as much as two more steps.
            edges, room = self._elimination.edges, limits.less(self.envelope.nbytes)
            work = _EDGE_WORK / 3 * edges + _JOIN_WORK * self._source.size
            fits = edges < 2**31 and STORED_BYTES * edges <= room.memory  # indices are int32
            if fits and work <= _GROWTH * self._next_work:
                self._eliminating, self._next_work = True, work
        return self.envelope

    def _try(
        self,
        candidates: list[shapes.Shape],
        edges: int,
        target: Target,
        tilt: Callable[[], Floats],
        limits: Limits,
    ) -> list[_Try]:
        """Build each shape, and keep its envelope if it is the lightest. Best first."""
        tries = []
        for shape in candidates:
            room = limits.less(self.envelope.nbytes if self.envelope else 0)
            builder = Builder(
                self._rows, shape, edges, room, lambda: self._first_losses(target, tilt)
            )
            nodes = list(builder)
            trim(nodes)
            lost = np.flatnonzero(np.isin(self._program.sides, list(builder.forgotten)))
            rows = self._program.inequalities[lost]
            diagram = Diagram(nodes, self._program.size, self._places, lost, rows)
            start = self._padded(tilt())[lost] if len(lost) else np.zeros(0)
            envelope = self._weigh(diagram, target, start, limits)
            if self.envelope is None or envelope.log_mass < self.envelope.log_mass or not len(lost):
                self.envelope = envelope
            if not len(lost):
                return [_Try(envelope.log_mass, shape, np.inf)]
            work = _GROWTH * _EDGE_WORK * builder.edges + _JOIN_WORK * len(shape)
            tries.append(_Try(envelope.log_mass, shape, np.inf if builder.cramped else work))
        return sorted(tries, key=lambda one: one.log_mass)

    def reweigh(self, target: Target, limits: Limits) -> DiagramEnvelope | None:
        """The latest diagram under new weights."""
        if old := self.envelope:
            self.envelope = self._weigh(old.diagram, target, old.multipliers, limits)
        return self.envelope

    def fold(self, total: Callable[[Iterator[Leaf | Join]], T], most: int, limits: Limits) -> T:
        """Sum over the whole program, keeping only the tables in use. LimitError if none fits."""
        self._find_shapes(limits)
        edges = _FIRST_EDGES
        while True:
            spare = [shape for _, shape in self._reserve if edges <= _RESERVE_EDGES]
            cramped = True
            for shape in self._shapes + spare:
                builder = Builder(self._rows, shape, min(edges, most), limits)
                try:
                    return total(iter(builder))
                except TooWide:
                    cramped &= builder.cramped
            widest = most if cramped else min(most, _ELIMINATION_LEAD * edges)
            if self._elimination.widest <= min(widest, limits.memory / _WIDEST_BYTES):
                return total(self._elimination.nodes(limits))
            if cramped or edges >= most:
                raise LimitError("the exact sum needs larger tables than memory_limit allows")
            edges *= _GROWTH if len(self._shapes + spare) > 1 else most

    def in_digits(self, c: Floats) -> Floats:
        return digit_rates(c, self._places)

    def _padded(self, multipliers: Floats) -> Floats:
        """Multipliers of the program over digits, whose first inequalities are the extra ones."""
        return np.pad(multipliers, (len(self._program.sides) - len(multipliers), 0))

    def _weigh(
        self, diagram: Diagram, target: Target, multipliers: Floats, limits: Limits
    ) -> DiagramEnvelope:
        """Weigh a diagram, and improve the tilt of its forgotten rows while that pays."""
        hidden, upper = None, target.program.upper[:, None]
        if target.extension:
            hidden = float(target.extension.heaviest(0 * upper, upper, limits)[0])
        best = DiagramEnvelope(diagram, target.c, multipliers, hidden, limits)
        rng = np.random.default_rng(0)
        for _ in range(4 if len(diagram.rows) else 0):
            slack = diagram.rows.slack(best.draw(_PILOT, rng, None))
            if self._losses is not None:
                rows = self._program.sides[diagram.forgotten]
                self._losses[rows] = _losses(rows, slack, best.multipliers)[rows]
            multipliers, gain = tilt_draws(slack, best.multipliers)
            if gain < 0.3 + len(slack) / _PILOT:
                break
            trial = DiagramEnvelope(diagram, target.c, multipliers, hidden, limits)
            if not trial.log_mass < best.log_mass:
                break
            best = trial
        return best

    def _first_losses(self, target: Target, tilt: Callable[[], Floats]) -> Floats:
        """What forgetting each row would cost: by the product envelope, until a diagram tells."""
        if self._losses is None:
            source, multipliers = self._source, tilt()
            rows, shape = source.inequalities, (source.size, 256)
            rates = np.broadcast_to((target.c - rows.combine(multipliers))[:, None], shape)
            upper = np.broadcast_to(source.upper[:, None], shape)
            points = geometric.draw(rates, 0 * upper, upper, np.random.default_rng(0))
            losses = _losses(source.sides, rows.slack(points), multipliers) + 0.05
            pinning = [i for d in self._definitions.values() if d.is_gate for i in d.rows]
            losses[source.sides[pinning]] += 10
            self._losses = np.r_[np.full(self._program.A.shape[0] - len(losses), 10), losses]
        return self._losses


def _first_work(bits: Floats) -> float:
    """The work of a first build, from log2 of a bound on each join's edges."""
    cap = np.log2(_FIRST_EDGES)
    work = _JOIN_WORK * len(bits) + _EDGE_WORK * np.exp2(np.minimum(bits, cap - 1)).sum()
    return float(work * (1 + np.maximum(bits - cap, 0).sum() / (8 * len(bits) + 1)))


def _losses(rows: Ints, slack: Floats, multipliers: Floats) -> Floats:
    """About −ln of the acceptance that each row costs, from draws' slacks on its inequalities."""
    broken = np.bincount(rows, (slack < 0).mean(axis=1))
    one_sided = np.bincount(rows) == 1
    tilted = np.bincount(rows, np.log1p(multipliers * slack.std(axis=1)))
    losses: Floats = tilted * one_sided - np.log(np.clip(1 - broken, 1e-3, 1 - 1e-3))
    return losses

"""Build ever larger tables, which relax the rows that they have no room for.

Each *level* allows more edges in a join. The relaxed rows are tilted, and draws estimate the *loss*
of relaxing each: about −ln of the acceptance rate that it costs. The losses tell the next level's
tables which rows to keep.

Shapes are referred to by their rank in the structure's `layout`, which also adds implied rows to
the program. `program.sides` gives the row of each one-sided inequality, and a tilt has a multiplier
for each of those.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.envelopes.diagram import Diagram, DiagramEnvelope
from truedraw.engine.envelopes.relaxed import Relaxed
from truedraw.engine.envelopes.tilt import minimise, row_units
from truedraw.engine.structure import Structure
from truedraw.model import Floats, Ints
from truedraw.program.inequalities import times
from truedraw.program.program import Program
from truedraw.program.target import Target

_FIRST_JOIN_EDGES = 2**8  # the most in one join, at level 0
_GROWTH = 6  # of those edges, from one level to the next
_EDGE_BYTES = 64  # while a graph is built and weighed, and the one before it is still in use
_TRIED_SHAPES = (3, 2, 2)  # shapes kept after each level, since the bound that ranks them is rough
# A shape is dropped if its log cost is behind the best by more than _CLOSE_NATS plus _CLOSE_SHARE
# of what the best has just gained.
_CLOSE_NATS = 1.0
_CLOSE_SHARE = 0.5
_DRAWS = 256  # to estimate the losses
_PROPOSALS = 32  # to estimate the work of a proposal
_TILT_WORK = 3e7  # the budget for optimising a tilt, within the limits on iterations below
_MIN_ITERATIONS = 6
_MAX_ITERATIONS = 60
_MIN_LOSS = 0.01
_DEFINING_LOSS = 10.0  # of a row that defines a gate, or holds a switch or a wide variable
_FIRST_WORK = 15 * costs.NUMPY_STEP  # of the first step, besides that of each term
_FIRST_TERM_WORK = 4 * costs.SHAPE_TERM
_WORK_GROWTH = 0.7 * _GROWTH  # from one level to the next: not every join fills its room
_MAX_EDGES = 2**30  # of all joins
_NO_MEMORY_LIMIT = 2**62  # on the kernel, which is limited in edges instead


@dataclass(frozen=True, eq=False)
class _Candidate:
    """A tilted diagram, the rows that it relaxes, and the rank of its shape."""

    envelope: DiagramEnvelope
    relaxed_rows: Ints
    shape: int

    @cached_property
    def log_cost(self) -> float:
        """ln of the work of a sample, plus ln Z.

        The work of a proposal is measured, since some shapes detect a broken row far sooner.
        """
        batch = self.envelope.accept(
            max_proposals=_PROPOSALS, wanted=_PROPOSALS, rng=np.random.default_rng(0)
        )
        return self.envelope.log_mass + math.log(1 + batch.work / batch.proposed)


class Relaxer:
    """A `Refiner` that starts with a product measure, and then adds a level in each step.

    The product measure relaxes every row that it can.

    After a change of weights, it takes over the `old` relaxer's diagram and tilts it again.
    """

    phase = "building tables"

    def __init__(self, structure: Structure, target: Target, old: "Relaxer | None" = None) -> None:
        self._structure = structure
        self._target = target
        self._level: int = old._level if old else 0
        self._shapes: list[int] = old._shapes if old else []
        self._built: _Candidate | None = old._built if old else None
        self._multipliers: Floats | None = old._multipliers if old else None  # of all inequalities
        self._losses: Floats | None = old._losses if old else None  # of relaxing each row
        self._next_level_work: float = old._next_level_work if old else 0.0
        self._needs_new_tilt = self._built is not None
        self.spent = 0.0

    @property
    def next_work(self) -> float:
        if self._built is None:
            return _FIRST_WORK + _FIRST_TERM_WORK * self._structure.program.A.nnz
        if self._needs_new_tilt:
            return _MIN_ITERATIONS * _pass_work(self._built.envelope.diagram)
        return self._next_level_work

    @property
    def handicap(self) -> float:
        """Lower for the first step, which is all that a loose model needs."""
        return 1.0 if self._built else 0.5

    @property
    def nbytes(self) -> int:
        return self._built.envelope.nbytes if self._built else 0

    def release(self) -> None:
        """Its tables are its envelope, so they stay."""

    def refine(self, limits: Limits) -> DiagramEnvelope:
        if self._built is None:
            self._built = self._product(limits)
        elif self._needs_new_tilt:
            old = self._built
            self._built = self._tilted(old.envelope.diagram, old.relaxed_rows, old.shape, limits)
        else:
            self._built = self._larger(self._built, limits)
        self._needs_new_tilt = False
        self._update_losses(self._built)
        return self._built.envelope

    def _product(self, limits: Limits) -> _Candidate:
        """The first envelope: independent choices, with the rows between them relaxed."""
        self.spent += self.next_work / 2
        layout = self._structure.layout
        shape = layout.shapes(limits)[0]
        self._shapes = list(range(len(layout.shapes(limits))))
        open_rows = shape.open_rows().astype(int)
        diagram = Diagram(shape.product(), layout.digits)
        built = self._tilted(diagram, relaxed_rows=open_rows, shape=0, limits=limits)
        self._next_level_work = (
            2 * self.spent * len(self._shapes) if len(built.relaxed_rows) else math.inf
        )
        return built

    def _larger(self, best: _Candidate, limits: Limits) -> _Candidate:
        """Build each shape that is still in the running, and keep the cheapest to draw from."""
        before = self.spent
        log_costs = {}
        log_cost_before = best.log_cost
        can_grow = False
        for shape in self._shapes:
            built, short_of_memory = self._build(shape, limits)
            if not len(built.relaxed_rows):
                self._next_level_work = math.inf
                return built
            log_costs[shape] = built.log_cost
            can_grow |= not short_of_memory
            best = min(best, built, key=lambda candidate: candidate.log_cost)
        max_shapes = _TRIED_SHAPES[self._level] if self._level < len(_TRIED_SHAPES) else 1
        self._level += 1
        ranked = sorted(log_costs, key=log_costs.__getitem__)[:max_shapes]
        margin = _CLOSE_NATS + _CLOSE_SHARE * (log_cost_before - best.log_cost)
        self._shapes = [s for s in ranked if log_costs[s] <= log_costs[ranked[0]] + margin]
        work_per_shape = (self.spent - before) / len(log_costs)
        self._next_level_work = (
            _WORK_GROWTH * work_per_shape * len(self._shapes) if can_grow else math.inf
        )
        return best

    def _build(self, shape: int, limits: Limits) -> tuple[_Candidate, bool]:
        """The tables of one shape at this level, and whether memory limited their size."""
        assert self._losses is not None
        layout = self._structure.layout
        max_join_edges = _FIRST_JOIN_EDGES * _GROWTH**self._level
        max_total_edges = min(limits.memory / _EDGE_BYTES, _MAX_EDGES)
        tables = kernels.Tables(
            layout.shapes(limits)[shape], self._losses, max_join_edges, max_total_edges
        )
        while not tables.run(tables.work + int(costs.SLICE / costs.TABLE_UNIT), _NO_MEMORY_LIMIT):
            limits.check_time()
        self.spent += costs.TABLE_UNIT * tables.work
        diagram = Diagram(tables.take(), layout.digits)
        relaxed_rows = tables.relaxed_rows().astype(int)
        return self._tilted(diagram, relaxed_rows, shape, limits), tables.short_of_memory

    def _tilted(
        self, diagram: Diagram, relaxed_rows: Ints, shape: int, limits: Limits
    ) -> _Candidate:
        """The diagram as an envelope, with multipliers that about minimise its mass.

        The gradient of the log mass in the multipliers is the relaxed rows' mean slack.
        """
        c = self._target.c
        bound = self._target.hidden_log_weight_bound(limits) if self._target.extension else None
        if not len(relaxed_rows):
            return _Candidate(
                DiagramEnvelope(diagram, c, hidden_log_bound=bound), relaxed_rows, shape
            )
        whole = self._structure.layout.program
        program = whole.rows(relaxed_rows)
        rows = program.inequalities

        def log_mass(multipliers: Floats) -> tuple[float, Floats]:
            limits.check_time()
            self.spent += _pass_work(diagram)
            log_sum, means = diagram.moments(c - rows.combine(multipliers))
            return log_sum + float(multipliers @ rows.h), rows.h - times(rows.G, means)

        start = np.zeros(len(rows))
        if self._multipliers is not None:
            start = self._multipliers[np.isin(whole.sides, relaxed_rows)]
        affordable = _TILT_WORK / _pass_work(diagram)
        iterations = int(np.clip(affordable, _MIN_ITERATIONS, _MAX_ITERATIONS))
        multipliers = minimise(log_mass, start, row_units(rows, program.upper), iterations)
        self.spent += 2 * _pass_work(diagram)
        envelope = DiagramEnvelope(
            diagram, c, Relaxed(program, multipliers), hidden_log_bound=bound
        )
        return _Candidate(envelope, relaxed_rows, shape)

    def _update_losses(self, built: _Candidate) -> None:
        """Note each relaxed row's tilt, and what relaxing it costs, for the next tables."""
        if (relaxed := built.envelope.relaxed) is None:
            return
        whole = self._structure.layout.program
        slack = relaxed.program.inequalities.slack(
            built.envelope.draw(_DRAWS, np.random.default_rng(0))
        )
        self.spent += _DRAWS * (costs.DIAGRAM_STEP * whole.size + relaxed.program.A.nnz)
        if self._multipliers is None or self._losses is None:
            self._multipliers = np.zeros(len(whole.sides))
            self._losses = np.full(len(whole.row_upper), _DEFINING_LOSS)
        self._multipliers[np.isin(whole.sides, built.relaxed_rows)] = relaxed.multipliers
        self._losses[built.relaxed_rows] = _losses(relaxed.program, slack, relaxed.multipliers)
        self._losses[self._defining_rows()] = _DEFINING_LOSS

    def _defining_rows(self) -> list[int]:
        """The rows that define gates, and those that the layout adds for switches and digits."""
        structure = self._structure
        gates = (d for d in structure.definitions.parents_first() if d.is_gate)
        implied = range(len(structure.program.row_upper), len(structure.layout.program.row_upper))
        # The kernel numbers a row's sides 2·row and 2·row + 1.
        return [*(side // 2 for gate in gates for side in gate.sides), *implied]


def _pass_work(diagram: Diagram) -> float:
    """The work of weighing the graph and finding its means."""
    return costs.NUMPY_STEP + 2 * costs.WEIGHED_EDGE * (diagram.graph.edges + diagram.graph.leaves)


def _losses(program: Program, slack: Floats, multipliers: Floats) -> Floats:
    """About −ln of the acceptance that each row costs, from draws' slacks on its inequalities.

    A draw is rejected if it breaks the row, and with chance 1 − exp(−multiplier·slack) if not. The
    second part does not apply to an equality, whose slack is then 0.
    """
    rows = program.sides
    count = len(program.row_upper)
    broken_share = np.bincount(rows, (slack < 0).mean(axis=1), count)
    tilt_loss = np.bincount(rows, np.log1p(multipliers * slack.std(axis=1)), count)
    is_inequality = program.row_lower < program.row_upper
    kept_share = np.maximum(1 - broken_share, 1 / _DRAWS)
    return np.asarray(tilt_loss * is_inequality - np.log(kept_share) + _MIN_LOSS, dtype=float)

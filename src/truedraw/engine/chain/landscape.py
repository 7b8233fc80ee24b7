"""Set up Markov chains that move one variable at a time, and may break rows at a cost.

This file works out what breaking each row costs, and which moves can *mend* (repair) it, so that
proposals can focus on broken rows, as in WalkSAT. Nothing here changes the weight of a feasible
point, so all of it affects speed alone.

As in `_core/chain.hpp`, a *move* is a variable and a direction: 2j lowers variable j, and 2j + 1
raises it. A *side* is a way to break a row: 2r if row r is too high, and 2r + 1 if too low.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, kron

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.engine.chain.annealing import (
    HIGH_PENALTY_WEIGHTS,
    PENALTY_WEIGHTS,
    UNIT_PENALTIES,
    anneal_to_feasible,
)
from truedraw.engine.chain.penalties import Penalties
from truedraw.engine.chain.protocol import Change, SearchOutcome
from truedraw.engine.envelopes import geometric
from truedraw.engine.envelopes.protocol import kernel_seed
from truedraw.engine.envelopes.tilt import product_tilt_multipliers
from truedraw.model import Floats, Ints
from truedraw.presolve.determined import RowDefinition, definitions
from truedraw.program.inequalities import Inequalities, Matrix, entry_rows, row_sums, with_data
from truedraw.program.program import Program

FOCUS = 0.8  # the chance that a proposal comes from a broken row, if there is one
_NO_VARIABLE = -1
_MAX_WATCHED_ROWS = 256
# Added to inequalities, or one that is always tight would get an infinite multiplier.
_TILT_SLACK = 0.25
_STEPS_PER_SPREAD = 4  # a wide variable's typical step is its spread over this
_MAX_UNITS = 2.0**30  # in a row's range, so that the total violation cannot overflow
_UNIT_PRICE = 0.25  # the price of a unit of violation, which leads downhill between whole units
_MAX_ANCESTORS = 32  # of a gate, through which a broken row tries to change it
_VARIABLE_WORK, _TERM_WORK = 100, 10  # in a sweep


@dataclass(frozen=True, eq=False)
class Landscape:
    """The `Moves` of a chain on rows.

    The log weight of x is c·x. `base` replaces c in a product measure that meets the rows on
    average, and is 0 for gates. The Lagrange multipliers of that tilt are also the `prices` of
    violating each side. They cancel the pull of the weights and of entropy, which would otherwise
    break each row mostly on one side. Each row's violation is counted in its own `units`.
    """

    program: Program
    c: Floats
    gates: dict[int, RowDefinition]
    base: Floats
    prices: Floats
    units: Floats

    @staticmethod
    def of(program: Program, c: Floats, limits: Limits) -> "Landscape":
        gates = {j: rule for j, rule in definitions(program).items() if rule.is_gate}
        multipliers = _row_multipliers(program, c, limits)
        base = c - multipliers @ program.A
        units = _units(program, base)
        base[list(gates)] = 0
        prices = np.column_stack([multipliers, -multipliers]) + _UNIT_PRICE / units[:, None]
        return Landscape(program, c, gates=gates, base=base, prices=prices.ravel(), units=units)

    def unweighted(self) -> "Landscape":
        """A copy for finding any feasible point: its weights are `base`, and prices are nominal."""
        plain = replace(self, c=self.base, prices=np.repeat(_UNIT_PRICE / self.units, 2))
        vars(plain)["kernel"] = self.kernel  # share the cached property
        return plain

    @cached_property
    def free(self) -> Ints:
        """The variables that are not gates."""
        return np.setdiff1d(np.arange(self.program.size), list(self.gates))

    @property
    def upper(self) -> Floats:
        return self.program.upper

    @property
    def switches(self) -> Ints:
        """All variables, ordered by the violation that a change of each can cause, most first."""
        A = self.program.A
        leverage = np.bincount(A.indices, np.abs(A.data) / self.units[entry_rows(A)], A.shape[1])
        return np.argsort(-leverage, kind="stable")

    @property
    def long_sums(self) -> Matrix:
        """The longest rows that are not equalities."""
        program = self.program
        lengths = np.diff(program.A.indptr) * (program.row_lower < program.row_upper)
        longest = np.argsort(-lengths, kind="stable")
        return program.A[longest[: min(_MAX_WATCHED_ROWS, np.count_nonzero(lengths))]]

    @property
    def sweep_work(self) -> float:
        return float(_VARIABLE_WORK * self.program.size + _TERM_WORK * self.program.A.nnz)

    @cached_property
    def log_base_mass(self) -> float:
        upper = self.program.upper[self.free]
        return float(geometric.log_mass(self.base[self.free], 0 * upper, upper).sum())

    def draw_base(self, rng: np.random.Generator) -> Ints:
        """A draw from the product measure. A chain computes its gates."""
        upper = self.program.upper
        return geometric.draw(self.base, 0 * upper, upper, rng).astype(np.int64)

    def draw_uniform(self, rng: np.random.Generator) -> Ints:
        return rng.integers(self.upper.astype(np.int64), endpoint=True)

    def chain(
        self, penalties: Penalties, point: Ints, rng: np.random.Generator, fixed: int = _NO_VARIABLE
    ) -> kernels.MarkovChain:
        """A chain that starts at `point`. The variable `fixed`, if given, keeps its value."""
        return kernels.Chain(
            self.kernel,
            c=self.c,
            base=self.base,
            prices=self.prices,
            penalties=penalties.table,
            tail_slope=penalties.tail_slope,
            focus=FOCUS,
            point=point,
            seed=kernel_seed(rng),
            fixed=fixed,
        )

    def find_feasible(self, work: float, rng: np.random.Generator, limits: Limits) -> SearchOutcome:
        """Anneal from a draw of the product measure, raising the penalties until no row breaks."""
        chain = self.unweighted().chain(UNIT_PENALTIES, self.draw_base(rng), rng)
        return anneal_to_feasible(chain, PENALTY_WEIGHTS, work, limits)

    def mend(
        self,
        point: Ints,
        change: Change | None,
        work: float,
        rng: np.random.Generator,
        limits: Limits,
    ) -> SearchOutcome:
        """Anneal from `point` at high penalties, with the changed variable held fixed."""
        fixed = _NO_VARIABLE
        if change:
            fixed = change.variable
            point = point.copy()
            point[fixed] = change.value + change.direction
        chain = self.unweighted().chain(UNIT_PENALTIES, point, rng, fixed)
        return anneal_to_feasible(chain, HIGH_PENALTY_WEIGHTS, work, limits)

    @cached_property
    def kernel(self) -> kernels.Landscape:
        mending = self.mending()
        row_of_inequality = self.program.sides
        gate_rows = [np.unique(row_of_inequality[list(rule.rows)]) for rule in self.gates.values()]
        return kernels.Landscape(
            self.program.compiled(),
            units=self.units,
            move_starts=mending.indptr.astype(np.int64),
            move_sides=mending.indices.astype(np.int32),
            gates=np.array(list(self.gates), dtype=np.int32),
            gate_starts=np.cumsum([0, *map(len, gate_rows)], dtype=np.int64),
            gate_rows=np.concatenate([[], *gate_rows]).astype(np.int32),
        )

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the kernel, which does not pickle and is made again on demand."""
        return {name: value for name, value in vars(self).items() if name != "kernel"}

    def mending(self) -> Matrix:
        """A row for each move, with an entry for each side that it may help to mend."""
        program = self.program
        columns = program.A.T.tocsr()
        positive = with_data(columns, 1.0 * (columns.data > 0))
        negative = with_data(columns, 1.0 * (columns.data < 0))
        # With a positive coefficient, lowering mends "too high" and raising mends "too low". With a
        # negative one, it is the other way round.
        mends = kron(positive, np.eye(2), "csr") + kron(negative, 1 - np.eye(2), "csr")
        if self.gates:
            # Through a gate, either move of an ancestor may mend either side.
            mends = mends + kron(self._ancestors() @ abs(columns), np.ones((2, 2)), "csr")
        least, most = program.activity
        can_break = np.column_stack([most > program.row_upper, least < program.row_lower]).ravel()
        mending: Matrix = with_data(mends, mends.data * can_break[mends.indices])
        mending.eliminate_zeros()
        return mending

    def _ancestors(self) -> Matrix:
        """An entry (j, g) where the free variable j is among those that determine the gate g."""
        found: dict[int, list[int]] = {}
        for gate, rule in self.gates.items():
            inherited = (j for parent in rule.parents for j in found.get(parent, []))
            free_parents = (parent for parent in rule.parents if parent not in self.gates)
            found[gate] = [*free_parents, *list(dict.fromkeys(inherited))[:_MAX_ANCESTORS]]
        variables = np.array([j for ancestors in found.values() for j in ancestors], dtype=int)
        gates = np.repeat(list(found), [len(ancestors) for ancestors in found.values()])
        size = self.program.size
        return csr_array((np.ones(len(gates)), (variables, gates)), shape=(size, size))


def _row_multipliers(program: Program, c: Floats, limits: Limits) -> Floats:
    """The tilt's multiplier for each row: positive for its upper bound, negative for its lower."""
    if not program.A.nnz:
        return np.zeros(len(program.row_lower))
    rows = program.inequalities
    row_of_inequality = program.sides
    slack = _TILT_SLACK * (program.row_lower < program.row_upper)[row_of_inequality]
    multipliers = product_tilt_multipliers(
        Inequalities(rows.G, rows.h + slack), c, program.upper, limits
    )
    # Inequalities for upper bounds come first. The rest are negated rows, for lower bounds.
    multipliers[np.isfinite(program.row_upper).sum() :] *= -1
    return np.bincount(row_of_inequality, multipliers, len(program.row_lower)).astype(float)


def _units(program: Program, rates: Floats) -> Floats:
    """How far a typical step moves each row, but no more than the range between its bounds."""
    A = program.A
    least, most = program.activity
    # The standard deviation of a geometric, or of a uniform if that is less.
    spread = 1 / np.maximum(np.abs(rates), np.sqrt(12) / program.upper)
    step = np.maximum(1, spread / _STEPS_PER_SPREAD)
    lengths = np.maximum(np.diff(A.indptr), 1)
    by_ones = row_sums(A, np.abs(A.data)) / lengths
    by_steps = row_sums(A, np.abs(A.data) * step[A.indices]) / lengths
    units = np.minimum(by_steps, np.maximum(by_ones, program.row_upper - program.row_lower))
    return np.maximum(units, np.maximum(1, (most - least) / _MAX_UNITS))

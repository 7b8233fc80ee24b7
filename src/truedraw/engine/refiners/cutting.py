"""Learn Benders cuts from the proposals that do not extend, and plan again with those rows.

Every point that extends satisfies the cuts. So an envelope of the program with its cuts is an
envelope of the target, and each proposal is still tested for an extension.

A *block* is a connected component of the hidden variables, with its rows. Its `columns` are the
sampled variables in those rows, and it is *small* if they are not all of them. To *separate* points
is to find cuts that remove those which do not extend.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.envelopes.protocol import Accepted, Envelope, Region, Tally
from truedraw.engine.rejection import RejectionSampler
from truedraw.model import Floats, Ints
from truedraw.program.cuts import HiddenBlock, Separation, blocks, loose_blocks
from truedraw.program.inequalities import row_sums
from truedraw.program.program import Program
from truedraw.program.scaling import IntegerRow, as_program
from truedraw.program.target import Target

_FIRST_SOLVES = 16  # the work of the first step, in LPs over all the rows
_GROWTH = 0.3  # of the work so far, in each step
_ROUND_POINTS = 64
_ENOUGH_PASSED = 0.9  # of a round's points, for a block to need no more cuts of its own
_MAX_ROUNDS = 20  # for one block
_BLOCK_WORK = 5e8  # of planning one round of a block
_ROW_TERM = 200.0  # the work of copying and tidying rows, for each term
_ROWS_WORK = 4 * costs.NUMPY_STEP  # the same, however few they are


class SubPlanner(Protocol):
    """What a cutter needs of a `Planner`, which it cannot import because the planner imports it."""

    @property
    def spent(self) -> float: ...

    @property
    def nbytes(self) -> int: ...

    def plan_within(self, owed: int, work: float, limits: Limits) -> RejectionSampler | None: ...


@dataclass(frozen=True, eq=False)
class CutEnvelope:
    """An envelope of the program with its cuts. Even an exact one has points that do not extend."""

    inner: Envelope
    exact = False
    skips_misses = False  # the program with its cuts has no network

    @property
    def log_mass(self) -> float:
        return self.inner.log_mass

    @property
    def nbytes(self) -> int:
        return self.inner.nbytes

    @property
    def region_log_masses(self) -> Floats:
        return self.inner.region_log_masses

    def region(self, index: int) -> Region:
        return self.inner.region(index)

    def accept(self, most: int, wanted: int, rng: np.random.Generator) -> Accepted:
        return self.inner.accept(most, wanted, rng)


def can_cut(target: Target) -> bool:
    """Whether LPs decide the target's extension, and it has hidden variables, none with weight."""
    extension = target.extension
    if extension is None or extension.program is not None:
        return False
    return len(extension.weight) > 0 and not extension.weight.any()


class Cutter:
    """A `Refiner` that learns cuts in rounds: draw points, and cut off those that do not extend.

    Blocks on only some of the variables go first, each with points of its own rows, which are quick
    to draw. Then the points come from the whole program. The cuts of an `old` cutter are kept,
    since they hold under any weights.
    """

    phase = "learning cuts"

    def __init__(
        self,
        target: Target,
        new_planner: Callable[[Target], SubPlanner],
        old: "Cutter | None" = None,
    ) -> None:
        assert target.extension
        self._target = target
        self._new_planner = new_planner
        self._program: Program = old._program if old else target.program
        self._blocks: list[HiddenBlock] | None = old._blocks if old else None
        self._pending_small: list[HiddenBlock] = old._pending_small if old else []
        self._planner: SubPlanner | None = None
        self._rng = np.random.default_rng(0)
        self._solve_work = costs.solve_work(target.extension.entries)
        self._log_mass = math.inf
        self.handicap = 1.0
        self.spent = 0.0

    @property
    def next_work(self) -> float:
        return max(_FIRST_SOLVES * self._solve_work, _GROWTH * self.spent)

    @property
    def nbytes(self) -> int:
        return self._planner.nbytes if self._planner else 0

    def release(self) -> None:
        self._planner = None

    def refine(self, limits: Limits) -> CutEnvelope | None:
        work = self.next_work
        end = self.spent + work
        if self._blocks is None:
            self._find_blocks(limits)
        while self._pending_small and self.spent < end:
            self._cut_small(self._pending_small[-1], limits)
            self._pending_small.pop()
        if self._pending_small or (sampler := self._cut_whole(work, limits)) is None:
            return None
        if sampler.envelope.log_mass >= self._log_mass:
            return None
        self._log_mass = sampler.envelope.log_mass
        return CutEnvelope(sampler.envelope)

    def _find_blocks(self, limits: Limits) -> None:
        system = self._target.system(limits)
        size = self._program.size
        whole = blocks(system, size, limits)
        # Loose blocks leave out the longest row, often a cap on the cost that joins them all.
        finest = max(whole, loose_blocks(system, size, limits), key=len)
        self._blocks = whole
        self._pending_small = [block for block in finest if len(block.columns) < size]
        self.spent += 2 * self._solve_work

    def _cut_small(self, block: HiddenBlock, limits: Limits) -> None:
        """Learn cuts for one block, from points drawn over its columns alone."""
        A = self._program.A
        columns = block.columns
        rows_inside = np.flatnonzero(row_sums(A, ~np.isin(A.indices, columns)) == 0)
        program = self._program.part(columns, rows_inside)
        cuts: list[IntegerRow] = []
        for _ in range(_MAX_ROUNDS):
            planner = self._new_planner(Target(program, self._target.c[columns]))
            sampler = planner.plan_within(_ROUND_POINTS, _BLOCK_WORK, limits)
            self.spent += planner.spent
            if sampler is None:
                break
            found = self._separate(block, self._draw(sampler, _ROUND_POINTS, limits), limits)
            cuts += found.cuts
            if not found.cuts or found.passed >= _ENOUGH_PASSED * _ROUND_POINTS:
                break
            program = self._with_cuts(program, found.cuts, limits)
        self._program = self._with_cuts(self._program, _in_columns(cuts, columns), limits)

    def _cut_whole(self, work: float, limits: Limits) -> RejectionSampler | None:
        """One round on the whole program. Returns the sampler of its points, if one was found."""
        assert self._blocks is not None
        self._planner = self._planner or self._new_planner(Target(self._program, self._target.c))
        planned = self._planner.spent
        n = math.ceil(work / self._solve_work)
        sampler = self._planner.plan_within(n, planned + work, limits)
        # A step always costs something, so that one which was too small is followed by a larger.
        self.spent += max(self._planner.spent - planned, _GROWTH * work)
        if sampler is None:
            return None
        points = self._draw(sampler, n, limits)
        cuts: list[IntegerRow] = []
        failed = 0
        for block in self._blocks:
            found = self._separate(block, points[block.columns], limits)
            cuts += _in_columns(found.cuts, block.columns)
            failed += n - found.passed
        # Cuts that remove only the points they came from will never add up to much. So the handicap
        # is the number of cuts for each further point that they removed.
        self.handicap = max(1.0, len(cuts) / (1 + failed - len(cuts)))
        if cuts:
            self._program = self._with_cuts(self._program, cuts, limits)
            self._planner = None
        return sampler

    def _draw(self, sampler: RejectionSampler, n: int, limits: Limits) -> Floats:
        self.spent += costs.NUMPY_STEP + n * sampler.work
        return sampler.draw(n, self._rng, limits, Tally())

    def _separate(self, block: HiddenBlock, points: Floats, limits: Limits) -> Separation:
        found = block.separate(points, limits)
        self.spent += (1 + found.solves) * costs.solve_work(block.entries)
        return found

    def _with_cuts(self, program: Program, cuts: list[IntegerRow], limits: Limits) -> Program:
        program = program.with_rows(as_program(cuts, program.upper, limits))
        self.spent += _ROWS_WORK + _ROW_TERM * program.A.nnz
        return Program.from_compiled(kernels.tidy(program.compiled()))


def _in_columns(cuts: list[IntegerRow], columns: Ints) -> list[IntegerRow]:
    """A block's cuts, in the variables of the whole program."""
    place = columns.tolist()
    return [replace(cut, terms={place[j]: a for j, a in cut.terms.items()}) for cut in cuts]

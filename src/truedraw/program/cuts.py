"""Rows on the sampled variables that the hidden variables' rows imply (Benders, 1962).

If the LP that extends a point is infeasible, Farkas's multipliers add its rows up to one that the
point breaks, whatever the hidden variables are. The sum is made in exact arithmetic, so the cut
holds at every feasible point. The LP splits into independent *blocks*, which are cut one by one.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.backends.highs import Status
from truedraw.backends.linear import Constraint, Number, System, float_ends, whole_terms
from truedraw.backends.lp import TOLERANCE, Lp
from truedraw.backends.simplex import Farkas
from truedraw.model import Floats, Ints
from truedraw.program.scaling import IntegerRow, coarse_row

_EXCESS_SHARE = 0.999  # of the least excess: just below it, the LP is infeasible


@dataclass(frozen=True, eq=False)
class Separation:
    """The `cuts` found from some points, the LPs solved, and how many points `passed` every cut."""

    cuts: list[IntegerRow]
    solves: int
    passed: int


@dataclass(frozen=True, eq=False)
class HiddenBlock:
    """A connected component of the hidden variables, with the rows that mention them.

    `columns` are the sampled variables in those rows, and come first in `system`. Its last variable
    is the *excess*: how far the longest row may be violated. Its bounds hold it at 0.
    """

    columns: Ints
    system: System

    @property
    def entries(self) -> int:
        return sum(len(row.terms) for row in self.system.rows)

    def separate(self, points: Floats, limits: Limits) -> Separation:
        """Cuts that remove the points that do not extend.

        `points` has a point in each column. Points and cuts are over the block's `columns` alone.
        """
        lp = Lp(self.system)
        upper = [int(end) for end in self.system.upper[: len(self.columns)]]
        distinct, multiplicity = np.unique(points, axis=1, return_counts=True)
        is_uncut = np.ones(len(multiplicity), dtype=bool)
        cuts = []
        for k, point in enumerate(distinct.T.astype(np.int64).tolist()):
            if is_uncut[k] and (proof := self._farkas_proof(lp, point, limits)):
                cut = coarse_row(self._implied(proof), upper)  # relaxed, to short coefficients
                cuts.append(cut)
                is_uncut[k] = False
                # Other points that this cut removes need no LP of their own.
                activity = np.array([*cut.terms.values()]) @ distinct[[*cut.terms]]
                is_uncut &= activity <= cut.high
        return Separation(cuts, lp.solves, int(multiplicity[is_uncut].sum()))

    def _farkas_proof(self, lp: Lp, point: list[int], limits: Limits) -> Farkas | None:
        """A Farkas proof that the point does not extend; None if none is found.

        It first minimises the excess in floats, and then refutes a slightly smaller excess exactly.
        That gives a deep cut: if the longest row caps the cost, it is Benders's optimality cut. An
        arbitrary proof would cut off little.
        """
        lower = [*point, *self.system.lower[len(point) :]]
        upper = [*point, *self.system.upper[len(point) :]]
        upper[-1] = math.inf  # the last variable is the excess
        excess_cost = {len(upper) - 1: 1}
        status = lp.suggest(excess_cost, float_ends(lower), float_ends(upper), limits)
        upper[-1] = 0
        if status == Status.kOptimal:
            if (excess := lp.solution()[0][-1]) <= TOLERANCE:
                return None
            upper[-1] = Fraction(_EXCESS_SHARE * excess)
        outcome = lp.minimise({}, lower, upper, limits)
        return outcome if isinstance(outcome, Farkas) else None

    def _implied(self, proof: Farkas) -> Constraint:
        """The sum of the rows times the proof's multipliers, with each hidden term at its least."""
        system = self.system
        if not proof.multipliers:  # a hidden variable's bounds cross
            return Constraint(terms={}, bound=-1)  # 0 ≤ −1, which cuts off every point
        total: dict[int, int] = defaultdict(int)
        bound: Number = 0
        for i, multiplier in whole_terms(proof.multipliers)[0].items():
            row = system.rows[i]
            assert multiplier > 0 or row.equal
            # A row of inexact numbers may miss its bound by `noise`, on either side.
            bound += multiplier * row.bound + abs(multiplier) * row.noise
            for j, a in row.terms.items():
                total[j] += multiplier * a
        terms = {j: a for j, a in total.items() if a}
        for j in [j for j in terms if j >= len(self.columns)]:
            end = system.lower[j] if terms[j] > 0 else system.upper[j]
            assert not isinstance(end, float)  # only an infinite bound is a float
            bound -= terms.pop(j) * end
        return Constraint(terms, bound)


def blocks(system: System, sampled: int, limits: Limits) -> list[HiddenBlock]:
    """The blocks of a system. Once its first `sampled` variables are fixed, each is its own LP."""
    return _blocks(system, _hidden_rows(system, sampled, limits), sampled, limits)


def loose_blocks(system: System, sampled: int, limits: Limits) -> list[HiddenBlock]:
    """The blocks without the longest row, which is often a cap on the cost that joins them all."""
    rows = sorted(_hidden_rows(system, sampled, limits), key=_length)
    return _blocks(system, rows[:-1], sampled, limits)


def _hidden_rows(system: System, sampled: int, limits: Limits) -> list[Constraint]:
    return [row for row in limits.checked(system.rows) if max(row.terms, default=-1) >= sampled]


def _blocks(
    system: System, rows: list[Constraint], sampled: int, limits: Limits
) -> list[HiddenBlock]:
    """Group `rows` by the connected components of their hidden variables."""
    hidden = [[j for j in row.terms if j >= sampled] for row in limits.checked(rows)]
    starts = np.cumsum([0, *map(len, hidden)], dtype=np.int64)
    columns = np.array([j for in_row in hidden for j in in_row], dtype=np.int32)
    component = kernels.component_labels(starts, columns, system.size)
    label = component[columns[starts[:-1]]]  # a row's is that of its first hidden variable
    groups = defaultdict(list)
    for row, group in zip(rows, label.tolist(), strict=True):
        groups[group].append(row)
    found = (_block(system, group, sampled, limits) for group in groups.values())
    return [block for block in found if len(block.columns)]


def _block(system: System, rows: Sequence[Constraint], sampled: int, limits: Limits) -> HiddenBlock:
    """These rows over their own variables, with the excess variable added to the longest."""
    variables = sorted({j for row in rows for j in row.terms})
    position = {j: at for at, j in enumerate(variables)}
    block_rows = sorted((row.renumbered(position) for row in limits.checked(rows)), key=_length)
    longest = block_rows.pop()
    excess = {len(variables): -max(map(abs, longest.terms.values()))}
    block_rows += [replace(side, terms=side.terms | excess) for side in longest.sides()]
    lower = [*(system.lower[j] for j in variables), 0]
    upper = [*(system.upper[j] for j in variables), 0]
    columns = np.array([j for j in variables if j < sampled], dtype=np.int64)
    relaxation = System(block_rows, lower, upper, integer=np.zeros(len(lower), dtype=bool))
    return HiddenBlock(columns, relaxation)


def _length(row: Constraint) -> int:
    return len(row.terms)

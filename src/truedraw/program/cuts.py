"""Rows on the sampled variables that the hidden variables' rows imply (Benders, 1962).

If the LP that extends a point is infeasible, Farkas's multipliers add its rows up to one that the
point breaks, whatever the hidden variables are. The sum is made in exact arithmetic, so the cut
holds at every feasible point.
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
from truedraw.program.scaling import WholeRow, coarse_row

_EXCESS_SHARE = 0.999  # of the least excess: just below it, the LP is infeasible


@dataclass(frozen=True, eq=False)
class Separation:
    """The `cuts` found from some points, the LPs solved, and how many points `passed` every cut."""

    cuts: list[WholeRow]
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
        distinct, repeats = np.unique(points, axis=1, return_counts=True)
        alive = np.ones(len(repeats), dtype=bool)
        cuts = []
        for k, point in enumerate(distinct.T.astype(np.int64).tolist()):
            if alive[k] and (proof := self._refutation(lp, point, limits)):
                cut = coarse_row(self._implied(proof), upper)
                cuts.append(cut)
                alive[k] = False
                # Other points that this cut removes need no LP of their own.
                activity = np.array([*cut.terms.values()]) @ distinct[[*cut.terms]]
                alive &= activity <= cut.high
        return Separation(cuts, lp.solves, int(repeats[alive].sum()))

    def _refutation(self, lp: Lp, point: list[int], limits: Limits) -> Farkas | None:
        """A Farkas proof that the point does not extend; None if none is found.

        It first minimises the excess in floats, and then refutes a slightly smaller excess exactly.
        That gives a deep cut: if the longest row caps the cost, it is Benders's optimality cut. An
        arbitrary proof would cut off little.
        """
        lower = [*point, *self.system.lower[len(point) :]]
        upper = [*point, *self.system.upper[len(point) :]]
        upper[-1] = math.inf
        status = lp.suggest({len(upper) - 1: 1}, float_ends(lower), float_ends(upper), limits)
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
            return Constraint({}, -1)
        total: dict[int, int] = defaultdict(int)
        bound: Number = 0
        for i, multiplier in whole_terms(proof.multipliers)[0].items():
            row = system.rows[i]
            assert multiplier > 0 or row.equal
            bound += multiplier * row.bound + abs(multiplier) * row.noise
            for j, a in row.terms.items():
                total[j] += multiplier * a
        terms = {j: a for j, a in total.items() if a}
        for j in [j for j in terms if j >= len(self.columns)]:
            end = system.lower[j] if terms[j] > 0 else system.upper[j]
            assert not isinstance(end, float)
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
    return HiddenBlock(columns, System(block_rows, lower, upper, np.zeros(len(lower), dtype=bool)))


def _length(row: Constraint) -> int:
    return len(row.terms)

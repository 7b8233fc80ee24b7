"""Determined variables over batches of boxes: their ranges, and linear bounds on their weight.

A determined variable is *computed* from its *parents* by the rows that define it. All others are
*drawn*. Each defining row gives a *limit* on the variable, from above or from below, which is
linear in the parents. As in a McCormick relaxation, those limits bound a gate's log weight, or
*rate*, by a linear function of its parents.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from truedraw.model import Bools, Floats, Ints
from truedraw.presolve.determined import RowDefinition
from truedraw.program.inequalities import (
    Inequalities,
    Matrix,
    entry_rows,
    row_sums,
    times,
    with_data,
)
from truedraw.program.program import Program

_TERM_WORK = 4.0  # of computing the variables, for each term of their rows
_MIN_GAP = 1e-3  # between the upper and lower limits of a gate that a box leaves undecided
# These keep divisors above 0.
_GAP_GUARD = 1e-9
_SPREAD_GUARD = 1e-300


@dataclass(frozen=True, eq=False)
class _Side:
    """The limits from one side on a layer's variables: ±x[v] ≤ slack / divisor for each row.

    The slack leaves out x[v]'s own term. `rows` has the first row of every variable, then the
    second, and so on. `variables` is their number.
    """

    rows: Inequalities
    divisor: Floats
    variables: int

    def limits(self, slack: Floats) -> Floats:
        """The limits at these slacks, indexed by row, variable and box."""
        return (slack / self.divisor).reshape(len(slack) // self.variables, self.variables, -1)

    def box_limit(self, lower: Floats, upper: Floats) -> Floats:
        """An upper bound on ±x[v] that holds throughout each box."""
        bound: Floats = self.limits(self.rows.max_slack(lower, upper)).min(axis=0)
        return bound


@dataclass(frozen=True, eq=False)
class _Layer:
    """Determined variables that are handled as one array.

    They have the same depth among the definitions, and the same numbers of limits above and below.
    `parents` has a row for each, with a 1 at each of its parents.
    """

    variables: Ints
    above: _Side
    below: _Side
    is_gate: bool
    parents: Matrix


class Computed:
    """The determined variables of a program, in layers with parents first.

    Arrays have a row for each variable and a column for each box. `defines_gate` marks the
    inequalities that define a gate, `work` is that of computing one point, and `depth` is the
    number of layers.
    """

    def __init__(self, program: Program, definitions: dict[int, RowDefinition]) -> None:
        rows = program.inequalities
        self._upper = program.upper[:, None]
        self.drawn = np.setdiff1d(np.arange(program.size), list(definitions))
        self.gates = np.array([j for j, d in definitions.items() if d.is_gate], dtype=int)
        owner = np.full(len(rows), -1)  # the variable that each inequality defines, if any
        for j, definition in definitions.items():
            owner[list(definition.rows)] = j
        is_own_term = rows.G.indices == owner[entry_rows(rows.G)]
        self._own_coefficient = row_sums(rows.G, rows.G.data * is_own_term)
        self._parent_rows = Inequalities(with_data(rows.G, rows.G.data * ~is_own_term), rows.h)
        self.defines_gate = np.isin(owner, self.gates)
        groups = defaultdict(list)
        is_upper_limit = (self._own_coefficient > 0).tolist()
        for j, d in definitions.items():
            above = [i for i in d.rows if is_upper_limit[i]]
            below = [i for i in d.rows if not is_upper_limit[i]]
            groups[d.level, d.is_gate, len(above), len(below)].append((j, above, below))
        self._layers = [
            self._layer(is_gate, members) for (_, is_gate, _, _), members in sorted(groups.items())
        ]
        self.work = _TERM_WORK * self._parent_rows.G[owner >= 0].nnz if definitions else 0.0
        self.depth = len(self._layers)
        self._thresholds, self._cuts = self._find_thresholds(program, definitions, owner)

    def _find_thresholds(
        self, program: Program, definitions: dict[int, RowDefinition], owner: Ints
    ) -> tuple[Matrix, Matrix]:
        """The gates with one parent, each of which is decided by splitting that parent at a cut.

        Returns two matrices indexed by (parent, gate): one of ones, and one of the cuts.
        """
        rows = program.inequalities
        G = self._parent_rows.G
        has_two_terms = self.defines_gate & (np.diff(rows.G.indptr) == 2)
        parent_coefficient = row_sums(G, G.data)
        at = np.flatnonzero(has_two_terms & (parent_coefficient > 0))
        at = at[[len(definitions[j].parents) == 1 for j in owner[at]]]
        cut = np.floor(
            (rows.h[at] - np.maximum(self._own_coefficient[at], 0)) / parent_coefficient[at]
        )
        parent = row_sums(G, G.indices * (G.data != 0))[at].astype(int)
        shape = program.size, program.size
        thresholds: Matrix = csr_array((np.ones(len(at)), (parent, owner[at])), shape=shape)
        cuts: Matrix = csr_array((cut, (parent, owner[at])), shape=shape)
        return thresholds, cuts

    def _layer(self, is_gate: bool, members: list[tuple[int, list[int], list[int]]]) -> _Layer:
        variables, *rows = zip(*members, strict=True)
        above, below = (self._side(np.array(side, dtype=int)) for side in rows)
        entries = [side.rows.G for side in (above, below)]
        child = np.concatenate([entry_rows(G) % len(variables) for G in entries])
        parent = np.concatenate([G.indices for G in entries])
        shape = len(variables), len(self._upper)
        parents = csr_array((np.ones(len(child)), (child, parent)), shape=shape).sign()
        return _Layer(np.array(variables), above, below, is_gate, parents)

    def _side(self, rows: Ints) -> _Side:
        flat = rows.T.ravel()
        selected = self._parent_rows[flat]
        selected.G.eliminate_zeros()
        return _Side(selected, np.abs(self._own_coefficient[flat])[:, None], len(rows))

    def complete(self, drawn: Floats) -> Floats:
        """Points over all variables, from the values of the drawn ones.

        Where a determined variable has no feasible value, it gets one that breaks a row.
        """
        if not self._layers:
            return drawn
        points = np.empty((len(self._upper), drawn.shape[1]))
        points[self.drawn] = drawn
        for layer in self._layers:
            limit = layer.above.limits(layer.above.rows.slack(points)).min(axis=0)
            points[layer.variables] = np.clip(np.floor(limit), 0, self._upper[layer.variables])
        return points

    def boxes(self, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        """Boxes over all variables. The determined ones have their full range until `narrow`."""
        all_upper = np.repeat(self._upper, lower.shape[1], axis=1)
        all_lower = np.zeros_like(all_upper)
        all_lower[self.drawn] = lower
        all_upper[self.drawn] = upper
        return all_lower, all_upper

    def narrow(self, lower: Floats, upper: Floats) -> None:
        """Narrow the determined variables' ranges to what their parents allow, in place."""
        for layer in self._layers:
            at = layer.variables
            highest = np.floor(layer.above.box_limit(lower, upper))
            lowest = -np.floor(layer.below.box_limit(lower, upper))  # that side limits −x
            upper[at] = np.minimum(upper[at], highest)
            lower[at] = np.maximum(lower[at], lowest)

    def relax(
        self, rates: Floats, mean: Floats, lower: Floats, upper: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Move the gates' weight to their parents: rates·x ≤ new·x + offset on feasible points.

        Any convex combination of a gate's limits is a limit, and those that are tightest at `mean`
        get the largest shares. The determined variables' entries of `mean` are filled in. Returns
        (new, offset, looseness), where a gate's looseness is its weight times the gap between its
        limits.
        """
        mixtures = self._gate_mixtures(mean, lower, upper)
        rates = rates.copy()
        offset = np.zeros(rates.shape[1])
        looseness = np.zeros_like(rates)
        # Children go first, since their weight may move to a parent that is itself a gate.
        for layer, above, below, gap in reversed(mixtures):
            at = layer.variables
            gate_rates = rates[at]
            rates[at] = 0
            looseness[at] = np.abs(gate_rates) * gap
            # A positive weight needs the limits from above, and a negative one those from below.
            for side, share, end in (
                (layer.above, above * np.maximum(gate_rates, 0), upper[at]),
                (layer.below, below * np.maximum(-gate_rates, 0), -lower[at]),
            ):
                multipliers = share[1:].reshape(len(side.rows), -1) / side.divisor
                offset += (share[0] * end).sum(axis=0) + side.rows.h @ multipliers
                rates -= side.rows.combine(multipliers)
        return rates, offset, looseness

    def _gate_mixtures(
        self, mean: Floats, lower: Floats, upper: Floats
    ) -> list[tuple[_Layer, Floats, Floats, Floats]]:
        """Each layer of gates, with the shares of its limits above and below, and their gap.

        The first limit on each side is the box's own bound. It fills in `mean` as it goes.
        """
        mixtures: list[tuple[_Layer, Floats, Floats, Floats]] = []
        for layer in self._layers:
            at = layer.variables
            above = np.concatenate(
                [upper[None, at], layer.above.limits(layer.above.rows.slack(mean))]
            )
            below = np.concatenate(
                [-lower[None, at], layer.below.limits(layer.below.rows.slack(mean))]
            )
            least_above = above.min(axis=0)
            greatest_below = -below.min(axis=0)  # that side limits −x
            mean[at] = np.clip((least_above + greatest_below) / 2, lower[at], upper[at])
            if layer.is_gate:
                decided = lower[at] == upper[at]
                gap = np.where(decided, 0, np.maximum(least_above - greatest_below, 0) + _MIN_GAP)
                up, down = (
                    _mixture(limits, gap, side.box_limit(lower, upper) <= limits[0])
                    for side, limits in ((layer.above, above), (layer.below, below))
                )
                mixtures.append((layer, up, down, gap))
        return mixtures

    def share_among_parents(self, waste: Floats, spread: Floats) -> Floats:
        """Share each determined variable's waste among its parents, by their spread, in place.

        `waste` scores the rejections that each variable causes, and `spread` is its variance
        relative to its range. Returns, for each drawn variable, the waste-weighted mean cut of the
        gates whose only parent it is, or NaN if they have no waste.
        """
        for layer in reversed(self._layers):
            share = waste[layer.variables] / (times(layer.parents, spread) + _SPREAD_GUARD)
            waste += times(layer.parents.T, share) * spread
        with np.errstate(invalid="ignore"):
            return (times(self._cuts, waste) / times(self._thresholds, waste))[self.drawn]


def _mixture(limits: Floats, gap: Floats, is_bound_implied: Bools) -> Floats:
    """Shares that add up to 1 and favour the least limit, the more so the smaller the gap.

    The first limit is the box's bound. It gets everything where the gap is 0. Elsewhere it gets
    nothing if the rows imply it.
    """
    shares: Floats = limits - limits.min(axis=0)  # first, or large limits would swallow the gap
    shares += gap + _GAP_GUARD
    shares = (gap + _GAP_GUARD) / shares
    shares *= shares
    shares *= shares  # the fourth power, which numpy's ** is slow at
    shares[0] *= ~is_bound_implied
    shares[0] += gap == 0
    shares[1:] *= gap > 0
    shares /= shares.sum(axis=0)
    return shares

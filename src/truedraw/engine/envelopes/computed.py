"""Determined variables over batches of boxes: their ranges, and linear bounds on their weight."""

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
_LEAST_GAP = 1e-3  # between the limits of a gate that a box leaves undecided
# These keep divisors above 0.
_GAP_GUARD = 1e-9
_SPREAD_GUARD = 1e-300


@dataclass(frozen=True, eq=False)
class _Side:
    """±x[v] ≤ slack / divisor for each of `rows`: the k-th row of every v, then the (k+1)-th."""

    rows: Inequalities
    divisor: Floats
    variables: int

    def limits(self, slack: Floats) -> Floats:
        return (slack / self.divisor).reshape(len(slack) // self.variables, self.variables, -1)

    def reach(self, lower: Floats, upper: Floats) -> Floats:
        """The most that the rows allow anywhere in each box."""
        reach: Floats = self.limits(self.rows.most_slack(lower, upper)).min(axis=0)
        return reach


@dataclass(frozen=True, eq=False)
class _Layer:
    """Variables of one level with as many rows above, and as many below."""

    variables: Ints
    above: _Side
    below: _Side
    is_gate: bool
    parents: Matrix


class Computed:
    """The determined variables of a program. Arrays have a row a variable and a column a box."""

    def __init__(self, program: Program, definitions: dict[int, RowDefinition]) -> None:
        rows = program.inequalities
        self._upper = program.upper[:, None]
        self.drawn = np.setdiff1d(np.arange(program.size), list(definitions))
        self.gates = np.array([j for j, d in definitions.items() if d.is_gate], dtype=int)
        owner = np.full(len(rows), -1)
        for j, definition in definitions.items():
            owner[list(definition.rows)] = j
        own = rows.G.indices == owner[entry_rows(rows.G)]
        self._own = row_sums(rows.G, rows.G.data * own)
        self._others = Inequalities(with_data(rows.G, rows.G.data * ~own), rows.h)
        self.pins_gate = np.isin(owner, self.gates)
        groups = defaultdict(list)
        rises = (self._own > 0).tolist()
        for j, d in definitions.items():
            above = [i for i in d.rows if rises[i]]
            below = [i for i in d.rows if not rises[i]]
            groups[d.level, d.is_gate, len(above), len(below)].append((j, above, below))
        self._layers = [self._layer(key[1], groups[key]) for key in sorted(groups)]
        self.work = _TERM_WORK * self._others.G[owner >= 0].nnz if definitions else 0.0
        self.depth = len(self._layers)

        # A gate with one parent is a threshold; splitting the parent at `cut` decides it.
        G = self._others.G
        single = self.pins_gate & (np.diff(rows.G.indptr) == 2)
        slope = row_sums(G, G.data)
        at = np.flatnonzero(single & (slope > 0))
        at = at[[len(definitions[j].parents) == 1 for j in owner[at]]]
        cut = np.floor((rows.h[at] - np.maximum(self._own[at], 0)) / slope[at])
        parent = row_sums(G, G.indices * (G.data != 0))[at].astype(int)
        shape = program.size, program.size
        self._thresholds: Matrix = csr_array((np.ones(len(at)), (parent, owner[at])), shape=shape)
        self._cuts: Matrix = csr_array((cut, (parent, owner[at])), shape=shape)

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
        selected = self._others[flat]
        selected.G.eliminate_zeros()
        return _Side(selected, np.abs(self._own[flat])[:, None], len(rows))

    def complete(self, drawn: Floats) -> Floats:
        """Whole points. Where no value would be feasible, the one given breaks a row."""
        if not self._layers:
            return drawn
        points = np.empty((len(self._upper), drawn.shape[1]))
        points[self.drawn] = drawn
        for layer in self._layers:
            most = layer.above.limits(layer.above.rows.slack(points)).min(axis=0)
            points[layer.variables] = np.clip(np.floor(most), 0, self._upper[layer.variables])
        return points

    def boxes(self, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        """Whole boxes from the ranges of the drawn variables, before `narrow`."""
        whole = np.repeat(self._upper, lower.shape[1], axis=1)
        bottom = np.zeros_like(whole)
        bottom[self.drawn] = lower
        whole[self.drawn] = upper
        return bottom, whole

    def narrow(self, lower: Floats, upper: Floats) -> None:
        """Narrow the determined variables' ranges to what their parents allow, in place."""
        for layer in self._layers:
            at = layer.variables
            most, least = (
                np.floor(side.reach(lower, upper)) for side in (layer.above, layer.below)
            )
            upper[at], lower[at] = np.minimum(upper[at], most), np.maximum(lower[at], -least)

    def relax(
        self, rates: Floats, mean: Floats, lower: Floats, upper: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Move the gates' weight to their parents: rates·x ≤ new·x + offset on feasible points.

        Any mixture of a gate's limits is a limit. Those tightest at `mean` get the most, and the
        determined variables' `mean` is filled in. Returns (new, offset, each gate's looseness).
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
            top, bottom = above.min(axis=0), -below.min(axis=0)
            mean[at] = np.clip((top + bottom) / 2, lower[at], upper[at])
            if layer.is_gate:
                decided = lower[at] == upper[at]
                gap = np.where(decided, 0, np.maximum(top - bottom, 0) + _LEAST_GAP)
                up, down = (
                    _mixture(limits, gap, side.reach(lower, upper) <= limits[0])
                    for side, limits in ((layer.above, above), (layer.below, below))
                )
                mixtures.append((layer, up, down, gap))
        rates = rates.copy()
        offset = np.zeros(rates.shape[1])
        loose = np.zeros_like(rates)
        for layer, above, below, gap in reversed(mixtures):
            at = layer.variables
            own = rates[at]
            rates[at] = 0
            loose[at] = np.abs(own) * gap
            for side, share, end in (
                (layer.above, above * np.maximum(own, 0), upper[at]),
                (layer.below, below * np.maximum(-own, 0), -lower[at]),
            ):
                multipliers = share[1:].reshape(len(side.rows), -1) / side.divisor
                offset += (share[0] * end).sum(axis=0) + side.rows.h @ multipliers
                rates -= side.rows.combine(multipliers)
        return rates, offset, loose

    def pass_down(self, waste: Floats, spread: Floats) -> Floats:
        """Share each determined variable's waste among its parents, by their spread, in place.

        Returns the waste-weighted mean threshold of each drawn variable, or NaN.
        """
        for layer in reversed(self._layers):
            share = waste[layer.variables] / (times(layer.parents, spread) + _SPREAD_GUARD)
            waste += times(layer.parents.T, share) * spread
        with np.errstate(invalid="ignore"):
            return (times(self._cuts, waste) / times(self._thresholds, waste))[self.drawn]


def _mixture(limits: Floats, gap: Floats, needless: Bools) -> Floats:
    """Shares that favour the least limit, the more so the smaller the gap.

    The first limit is the box's own. It gets all where the gap is 0, and else none if `needless`.
    """
    shares: Floats = limits - limits.min(axis=0)  # first, or large limits would swallow the gap
    shares += gap + _GAP_GUARD
    shares = (gap + _GAP_GUARD) / shares
    shares *= shares
    shares *= shares  # the fourth power, which numpy's ** is slow at
    shares[0] *= ~needless
    shares[0] += gap == 0
    shares[1:] *= gap > 0
    shares /= shares.sum(axis=0)
    return shares

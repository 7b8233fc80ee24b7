"""Tighten a box envelope: tilt it, then split the boxes that reject most."""

from functools import cached_property

import numpy as np

from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.engine.envelopes import geometric
from truedraw.engine.envelopes.boxes import BoxEnvelope, Boxes
from truedraw.engine.envelopes.computed import Computed
from truedraw.engine.envelopes.tilt import tilt_product
from truedraw.engine.race import EXTENSION_WORK
from truedraw.model import Bools, Floats, Ints
from truedraw.program.inequalities import Inequalities, Matrix, row_sums, times, with_data
from truedraw.program.target import Target

_GROWTH = 3
_DAMPING = 0.15  # the bounds on gates and the mean that they give pull against each other
_PASS_WORK = 6e5  # numpy's overhead in bounding one batch of boxes


class Splitter:
    """Holds the boxes between steps. The first tilts; each later one splits three times more."""

    def __init__(self, target: Target, computed: Computed, limits: Limits) -> None:
        self._target, self._computed = target, computed
        rows = target.program.inequalities
        self._free = np.flatnonzero(~computed.pins_gate)
        self._rows = rows[self._free] if len(computed.gates) else rows
        self._multipliers = np.zeros(len(self._rows))
        self.tilted = False
        self.envelope = self._root(limits)
        self._box_work = 60 * self._rows.G.nnz + 25 * computed.work + 200 * target.program.size
        self._box_work += EXTENSION_WORK if target.extension else 0
        self.work = 2e6 + 500 * rows.G.nnz

    def tighten(self, limits: Limits) -> BoxEnvelope:
        if self.tilted:
            self._split(limits)
        else:
            self.multipliers(limits)
        self.work *= _GROWTH
        return self.envelope

    def multipliers(self, limits: Limits) -> Floats:
        """The tilt of each of the program's inequalities."""
        if not self.tilted:
            self.tilted, program = True, self._target.program
            untilted, c = self.envelope, self._target.c.copy()
            c[self._computed.drawn], c[self._computed.gates] = untilted.boxes.rates[:, 0], 0
            self._multipliers = tilt_product(self._rows, c, program.upper, limits)
            self.envelope = self._root(limits)
            if not self.envelope.log_mass < untilted.log_mass:
                self._multipliers, self.envelope = np.zeros(len(self._rows)), untilted
        multipliers = np.zeros(len(self._computed.pins_gate))
        multipliers[self._free] = self._multipliers
        return multipliers

    def _root(self, limits: Limits) -> BoxEnvelope:
        drawn = self._computed.drawn
        upper = self._target.program.upper[drawn, None]
        return self._envelope(self._bound(0 * upper, upper, upper / 2, limits, passes=8))

    def _envelope(self, boxes: Boxes) -> BoxEnvelope:
        if not len(boxes):
            raise InfeasibleError
        return BoxEnvelope(self._target, self._computed, boxes)

    def _split(self, limits: Limits) -> None:
        boxes, spent = self.envelope.boxes, 0.0
        chunk = max(4, 2**17 // (self._target.program.size + len(self._computed.pins_gate) + 1))
        most = limits.memory / (3 * 8 * (4 * len(boxes.lower) + 6))
        while spent < self.work:
            chosen = _most_wasteful(boxes.log_waste, int(self.work / self._box_work / 4) + 1)
            if not len(chosen) or len(boxes) + len(chosen) > most:
                self.work = np.inf
                break
            batches = [boxes[np.delete(np.arange(len(boxes)), chosen)]]
            for start in range(0, len(chosen), chunk):
                batches.append(self._children(boxes[chosen[start : start + chunk]], limits))
                spent += _PASS_WORK * (1 + self._computed.depth / 2)
            spent += 2 * len(chosen) * self._box_work + 10 * boxes.lower.size
            self.envelope = self._envelope(boxes := Boxes.concatenate(batches))

    def _children(self, boxes: Boxes, limits: Limits) -> Boxes:
        lower, upper, each = np.tile(boxes.lower, 2), np.tile(boxes.upper, 2), np.arange(len(boxes))
        upper[boxes.variable, each] = boxes.cut
        lower[boxes.variable, each + len(boxes)] = boxes.cut + 1
        return self._bound(lower, upper, np.tile(boxes.focus, 2), limits, passes=1)

    def _bound(
        self, lower: Floats, upper: Floats, focus: Floats, limits: Limits, passes: int
    ) -> Boxes:
        """An envelope on each box that is not found empty. `focus` is a guess at its mean."""
        limits.check_time()
        computed, rows, drawn = self._computed, self._rows, self._computed.drawn
        lower, upper = computed.boxes(lower, upper)
        alive = self._ungated.propagate(lower, upper, rounds=4)
        computed.narrow(lower, upper)
        alive &= (lower <= upper).all(axis=0) & (rows.most_slack(lower, upper) >= 0).all(axis=0)
        hidden = np.zeros(len(alive))
        if extension := self._target.extension:
            hidden[alive] = extension.heaviest(lower[:, alive], upper[:, alive], limits)
        alive &= hidden > -np.inf
        if not alive.any():
            return Boxes.empty(len(drawn))
        lower, upper, focus = (a.compress(alive, axis=1) for a in (lower, upper, focus))

        # A row that holds throughout a box needs no tilt there.
        undecided = rows.least_slack(lower, upper) < 0
        multipliers = self._multipliers[:, None] * undecided
        tilted = self._target.c[:, None] - rows.combine(multipliers)
        low, high, mean = lower[drawn], upper[drawn], np.empty_like(lower)
        focus = np.clip(focus, low, high)
        for _ in range(passes if len(computed.gates) else 1):
            mean[drawn] = focus if len(computed.gates) else geometric.mean(tilted[drawn], low, high)
            moved, offset, blame = computed.relax(tilted, mean, lower, upper)
            mean[drawn] = geometric.mean(rates := moved[drawn], low, high)
            focus += _DAMPING * (mean[drawn] - focus)
        rest = np.maximum(moved * lower, moved * upper)
        rest[drawn] = 0
        offset += rest.sum(axis=0) + rows.h @ multipliers + hidden[alive]
        log_mass = offset + geometric.log_mass(rates, low, high).sum(axis=0)
        share, variable, cut = self._choose_cuts(lower, upper, mean, undecided, blame)
        return Boxes(
            low, high, rates, mean[drawn], focus, offset, log_mass, log_mass + share, variable, cut
        )

    def _choose_cuts(
        self, lower: Floats, upper: Floats, mean: Floats, undecided: Bools, blame: Floats
    ) -> tuple[Floats, Ints, Floats]:
        """Blame variables for the rows at risk and the loose gates, and cut the most blamed.

        Returns ln of a guess at the share rejected, the variable and the cut. They affect only
        speed.
        """
        drawn, width = self._computed.drawn, upper - lower
        variance = (mean - lower) * (upper - mean) + 1e-3 * width
        scatter, slack = (
            times(self._squares, variance) + 1e-9,
            np.maximum(self._rows.slack(mean), 0),
        )
        risk = np.exp(-(slack**2) / (2 * scatter)) + self._multipliers[:, None] * slack + 1e-6
        blame += (self._squares.T @ (undecided * risk / scatter)) * variance
        spread = variance / np.maximum(width, 1) ** 2
        if self._target.extension:
            blame += spread
        threshold = self._computed.pass_blame(blame, spread)
        blame = np.vstack([blame[drawn] * (width[drawn] > 0), np.zeros(blame.shape[1])])
        variable = np.minimum(blame.argmax(axis=0), len(drawn) - 1)
        middle = np.where(np.isnan(threshold), mean[drawn], threshold + 1e-6)
        cuts = np.clip(np.floor(middle), lower[drawn], upper[drawn] - 1)
        cut = cuts[variable, np.arange(len(variable))] if len(drawn) else blame[0]
        with np.errstate(divide="ignore"):
            return np.log(-np.expm1(-blame.sum(axis=0))), variable, cut

    @cached_property
    def _squares(self) -> Matrix:
        return with_data(self._rows.G, self._rows.G.data**2)

    @cached_property
    def _ungated(self) -> Inequalities:
        """The rows worth propagating: what they imply about a gate would not be kept."""
        G, gates = self._rows.G, self._computed.gates
        return self._rows[row_sums(G, np.isin(G.indices, gates)) == 0] if len(gates) else self._rows


def _most_wasteful(log_waste: Floats, most: int) -> Ints:
    """The boxes that hold half the waste, and enough others to be worth a pass of numpy."""
    order = np.argsort(-log_waste, kind="stable")[: np.isfinite(log_waste).sum()]
    if not len(order):
        return order
    waste = np.exp(log_waste[order] - log_waste[order[0]]).cumsum()
    return order[: min(most, max(16, len(order) // 16, waste.searchsorted(waste[-1] / 2) + 1))]

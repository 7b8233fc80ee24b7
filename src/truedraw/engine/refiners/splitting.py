"""Tighten a box envelope: tilt it, then split the boxes that reject most."""

from functools import cached_property

import numpy as np

from truedraw._core import kernels
from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.envelopes import geometric
from truedraw.engine.envelopes.boxes import BoxBatch, BoxEnvelope
from truedraw.engine.envelopes.tilt import tilt_product
from truedraw.engine.structure import Structure
from truedraw.model import Bools, Floats, Ints
from truedraw.program.inequalities import Inequalities, Matrix, row_sums, times, with_data
from truedraw.program.target import Target
from truedraw.program.transient import HasTransients, transient

_GROWTH = 3
_DAMPING = 0.15  # the bounds on gates and the mean that they give pull against each other
_ROOT_PASSES = 8
_PASS_WORK = 6 * costs.NUMPY_STEP  # of bounding one batch of boxes, however small
_LAYER_WORK = 3 * costs.NUMPY_STEP  # of one pass through a layer of definitions
_TERM_WORK = 10.0
_BATCH_CELLS = 2**17
_MEMORY_SHARE = 1 / 3  # since a diagram may yet do better
_BOX_BYTES = 8 * 24  # for each variable, while old and new boxes and their kernels all exist
_FEWEST_CUTS = 16  # that are worth a pass of numpy
_LEAST_BATCH = 4  # boxes
_LEAST_PASSES = 2  # that a step of splitting is spread over, so that later cuts see earlier ones
# The work of bounding one box: a fixed part, and one for each term and variable.
_BOX_WORK = 100
_BOX_TERM_WORK = 20
_BOX_COMPUTED_WORK = 8  # times that of computing a point
_BOX_VARIABLE_WORK = 80
_COPY_WORK = 10  # for each variable of each box, in a pass
# Floors, which leave every box that can be cut some waste.
_LEAST_VARIANCE = 1e-3  # for each unit of width
_LEAST_SCATTER = 1e-9
_LEAST_RISK = 1e-6
_ROUNDING = 1e-6  # of a mean of whole thresholds


class Splitter(HasTransients):
    """The first step takes one box, the second tilts it, and each later one splits more boxes."""

    phase = "splitting boxes"

    def __init__(self, structure: Structure, target: Target, handicap: float = 1.0) -> None:
        self._structure = structure
        self._target = target
        self._multipliers: Floats | None = None
        self.envelope: BoxEnvelope | None = None
        self.handicap = handicap
        self.spent = 0.0
        self._asked = 0.0  # the work of this step's questions to the extension
        self._box_asked = 0.0  # the same for one box, of late
        self.next_work = 3 * _PASS_WORK + costs.DEFINITION_TERM * target.program.A.nnz

    @property
    def nbytes(self) -> int:
        return self.envelope.nbytes if self.envelope else 0

    def release(self) -> None:
        """Its boxes are its envelope, so they stay."""

    def refine(self, limits: Limits) -> BoxEnvelope | None:
        self.spent += self.next_work
        if self.envelope is None and self._root_work > _GROWTH * self.next_work:
            self.next_work = self._root_work  # which only the definitions could tell
            return None
        self._asked = 0.0
        if self.envelope is None:
            self.envelope = self._root(limits)
        elif self._multipliers is None:
            self.envelope = self._tilted(self.envelope, limits)
        else:
            self.envelope = self._split(self.envelope.boxes, limits)
        self.spent += max(0.0, self._asked - self.next_work)
        self.next_work = _GROWTH * max(self.next_work, self._asked)
        return self.envelope

    @cached_property
    def _rows(self) -> Inequalities:
        """All but those that define gates, which `Computed.relax` takes care of."""
        rows = self._target.program.inequalities
        pins_gate = self._structure.computed.pins_gate
        return rows[np.flatnonzero(~pins_gate)] if pins_gate.any() else rows

    @property
    def _root_work(self) -> float:
        computed = self._structure.computed
        passes = _ROOT_PASSES if len(computed.gates) else 1
        return passes * (computed.depth * _LAYER_WORK + _TERM_WORK * computed.work)

    def _root(self, limits: Limits) -> BoxEnvelope:
        upper = self._target.program.upper[self._structure.computed.drawn, None]
        return self._envelope(self._bound(0 * upper, upper, upper / 2, limits, _ROOT_PASSES))

    def _tilted(self, flat: BoxEnvelope, limits: Limits) -> BoxEnvelope:
        computed = self._structure.computed
        c = self._target.c.copy()
        c[computed.drawn] = flat.boxes.rates[:, 0]
        c[computed.gates] = 0
        self._multipliers = tilt_product(self._rows, c, self._target.program.upper, limits)
        tilted = self._root(limits)
        if tilted.log_mass < flat.log_mass:
            return tilted
        self._multipliers = np.zeros(len(self._rows))
        return flat

    def _envelope(self, boxes: BoxBatch) -> BoxEnvelope:
        if not len(boxes):
            raise InfeasibleError
        return BoxEnvelope(self._structure, self._target.c, boxes)

    def _split(self, boxes: BoxBatch, limits: Limits) -> BoxEnvelope:
        computed = self._structure.computed
        size = self._target.program.size
        box_work = _BOX_TERM_WORK * self._rows.G.nnz + _BOX_COMPUTED_WORK * computed.work
        box_work += _BOX_VARIABLE_WORK * size + _BOX_WORK
        box_work += self._box_asked
        batch = max(_LEAST_BATCH, _BATCH_CELLS // (size + len(computed.pins_gate) + 1))
        most = _MEMORY_SHARE * limits.memory / (_BOX_BYTES * (len(boxes.lower) + 1))
        work = 0.0
        while len(boxes) and work < self.next_work:
            affordable = self.next_work / (2 * box_work) / _LEAST_PASSES  # a cut makes two boxes
            chosen = _most_wasteful(boxes.log_waste, int(affordable) + 1)
            if not len(chosen) or len(boxes) + len(chosen) > most:
                self.next_work = np.inf
                break
            batches = [boxes[np.delete(np.arange(len(boxes)), chosen)]]
            for start in range(0, len(chosen), batch):
                batches.append(self._halves(boxes[chosen[start : start + batch]], limits))
                work += _PASS_WORK * (1 + computed.depth / 2)
            work += 2 * len(chosen) * box_work + _COPY_WORK * boxes.lower.size
            boxes = BoxBatch.concatenate(batches)
        return self._envelope(boxes)

    def _halves(self, boxes: BoxBatch, limits: Limits) -> BoxBatch:
        lower = np.tile(boxes.lower, 2)
        upper = np.tile(boxes.upper, 2)
        each = np.arange(len(boxes))
        upper[boxes.variable, each] = boxes.cut
        lower[boxes.variable, each + len(boxes)] = boxes.cut + 1
        return self._bound(lower, upper, np.tile(boxes.anchor, 2), limits, passes=1)

    def _bound(
        self, lower: Floats, upper: Floats, anchor: Floats, limits: Limits, passes: int
    ) -> BoxBatch:
        """An envelope on each box that is not found empty. `anchor` is a guess at its mean."""
        limits.check_time()
        computed = self._structure.computed
        rows = self._rows
        drawn = computed.drawn
        lower, upper = computed.boxes(lower, upper)
        alive = self._ungated.propagate(lower, upper).astype(bool)
        computed.narrow(lower, upper)
        alive &= (lower <= upper).all(axis=0) & (rows.most_slack(lower, upper) >= 0).all(axis=0)
        hidden = np.zeros(len(alive))
        if extension := self._target.extension:
            before = costs.extension_work(extension)
            hidden[alive] = extension.bounds(lower[:, alive], upper[:, alive], limits)
            asked = costs.extension_work(extension) - before
            self._asked += asked
            self._box_asked = asked / max(1, alive.sum())
        alive &= hidden > -np.inf
        if not alive.any():
            return BoxBatch.empty(len(drawn))
        lower, upper, anchor = (a.compress(alive, axis=1) for a in (lower, upper, anchor))

        # A row that holds throughout a box needs no tilt there.
        undecided = rows.least_slack(lower, upper) < 0
        multipliers = np.zeros(undecided.shape)
        if self._multipliers is not None:
            multipliers = self._multipliers[:, None] * undecided
        tilted = self._target.c[:, None] - rows.combine(multipliers)
        low = lower[drawn]
        high = upper[drawn]
        mean = np.empty_like(lower)
        anchor = np.clip(anchor, low, high)
        for _ in range(passes if len(computed.gates) else 1):
            mean[drawn] = (
                anchor if len(computed.gates) else geometric.mean(tilted[drawn], low, high)
            )
            moved, offset, waste = computed.relax(tilted, mean, lower, upper)
            rates = moved[drawn]
            mean[drawn] = geometric.mean(rates, low, high)
            anchor += _DAMPING * (mean[drawn] - anchor)
        rest = np.maximum(moved * lower, moved * upper)
        rest[drawn] = 0
        offset += rest.sum(axis=0) + rows.h @ multipliers + hidden[alive]
        log_mass = offset + geometric.log_mass(rates, low, high).sum(axis=0)
        share, variable, cut = self._choose_cuts(lower, upper, mean, undecided, multipliers, waste)
        return BoxBatch(
            lower=low,
            upper=high,
            rates=rates,
            mean=mean[drawn],
            anchor=anchor,
            offset=offset,
            hidden=hidden[alive],
            log_mass=log_mass,
            log_waste=log_mass + share,
            variable=variable,
            cut=cut,
        )

    def _choose_cuts(
        self,
        lower: Floats,
        upper: Floats,
        mean: Floats,
        undecided: Bools,
        multipliers: Floats,
        waste: Floats,
    ) -> tuple[Floats, Ints, Floats]:
        """Share the waste of rows at risk and loose gates among variables, and cut the worst.

        Returns ln of a guess at the share rejected, the variable and the cut. They affect only
        speed.
        """
        computed = self._structure.computed
        drawn = computed.drawn
        width = upper - lower
        variance = (mean - lower) * (upper - mean) + _LEAST_VARIANCE * width
        scatter = times(self._squares, variance) + _LEAST_SCATTER
        slack = np.maximum(self._rows.slack(mean), 0)
        risk = np.exp(-(slack**2) / (2 * scatter)) + multipliers * slack + _LEAST_RISK
        waste += (self._squares.T @ (undecided * risk / scatter)) * variance
        spread = variance / np.maximum(width, 1) ** 2
        if self._target.extension:
            waste += spread
        threshold = computed.pass_down(waste, spread)
        waste = np.vstack([waste[drawn] * (width[drawn] > 0), np.zeros(waste.shape[1])])
        variable = np.minimum(waste.argmax(axis=0), len(drawn) - 1)
        middle = np.where(np.isnan(threshold), mean[drawn], threshold + _ROUNDING)
        cuts = np.clip(np.floor(middle), lower[drawn], upper[drawn] - 1)
        cut = cuts[variable, np.arange(len(variable))] if len(drawn) else waste[0]
        with np.errstate(divide="ignore"):
            return np.log(-np.expm1(-waste.sum(axis=0))), variable, cut

    @cached_property
    def _squares(self) -> Matrix:
        return with_data(self._rows.G, self._rows.G.data**2)

    @transient
    def _ungated(self) -> kernels.Rows:
        """The rows worth propagating: what they imply about a gate would not be kept."""
        program = self._target.program
        gates = self._structure.computed.gates
        if not len(gates):
            return self._structure.rows
        gated = row_sums(program.A, np.isin(program.A.indices, gates))
        return program.rows(np.flatnonzero(gated == 0)).compiled()


def _most_wasteful(log_waste: Floats, most: int) -> Ints:
    """The boxes that hold half the waste, and enough others to be worth a pass of numpy."""
    order = np.argsort(-log_waste, kind="stable")[: np.isfinite(log_waste).sum()]
    if not len(order):
        return order
    waste = np.exp(log_waste[order] - log_waste[order[0]]).cumsum()
    half = waste.searchsorted(waste[-1] / 2) + 1
    return order[: min(most, max(half, _FEWEST_CUTS, len(order) // _FEWEST_CUTS))]

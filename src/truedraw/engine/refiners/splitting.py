"""Tighten an envelope of boxes, as in adaptive rejection sampling: split those that reject most.

Boxes range over the *drawn* variables, and the others are *computed* from those. Arrays have a
column for each box. On a box, ln q(x) = rates·x + offset, which is a product of truncated
geometrics. A box's *waste* is a guess at its mass that is rejected, and a *cut* is the value at
which it would be split. Its *anchor* is the point at which the linear bounds on its gates are
tight.
"""

from functools import cached_property

import numpy as np

from truedraw._core import kernels
from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.envelopes import geometric
from truedraw.engine.envelopes.boxes import BoxBatch, BoxEnvelope
from truedraw.engine.envelopes.tilt import product_tilt_multipliers
from truedraw.engine.structure import Structure
from truedraw.model import Bools, Floats, Ints
from truedraw.program.inequalities import Inequalities, Matrix, row_sums, times, with_data
from truedraw.program.target import Target
from truedraw.program.transient import HasTransients, transient

_GROWTH = 3  # of the work, from one step to the next
_DAMPING = 0.15  # of the anchor's moves, since the gates' bounds and the mean depend on each other
_ROOT_PASSES = 8  # of that fixed-point iteration, for the first box
_PASS_WORK = 6 * costs.NUMPY_STEP  # of bounding one batch of boxes, however small
_LAYER_WORK = 3 * costs.NUMPY_STEP  # of one pass through a layer of definitions
_TERM_WORK = 10.0
_BATCH_CELLS = 2**17  # in the arrays of one batch of boxes
_MEMORY_SHARE = 1 / 3  # since a diagram may yet do better
_BOX_BYTES = 8 * 24  # for each variable, while old and new boxes and their kernels all exist
_MIN_CUTS = 16  # boxes to split at once, to be worth a pass of numpy
_MIN_BATCH = 4  # boxes
_MIN_PASSES = 2  # that a step of splitting is spread over, so that later cuts see earlier ones
# The work of bounding one box: a fixed part, and one for each term and variable.
_BOX_WORK = 100
_BOX_TERM_WORK = 20
_BOX_COMPUTED_WORK = 8  # times that of computing a point
_BOX_VARIABLE_WORK = 80
_COPY_WORK = 10  # for each variable of each box, in a pass
# Floors, which leave every box that can be cut some waste.
_MIN_VARIANCE = 1e-3  # for each unit of width
_MIN_ROW_VARIANCE = 1e-9
_MIN_RISK = 1e-6
_ROUNDING = 1e-6  # keeps a mean of integer thresholds from being rounded down by 1


class Splitter(HasTransients):
    """A `Refiner` whose first step bounds one box. The second tilts it, and later ones split it."""

    phase = "splitting boxes"

    def __init__(self, structure: Structure, target: Target, handicap: float = 1.0) -> None:
        self._structure = structure
        self._target = target
        self._multipliers: Floats | None = None
        self.envelope: BoxEnvelope | None = None
        self.handicap = handicap
        self.spent = 0.0
        self._extension_work = 0.0  # spent on the extension in this step
        self._box_extension_work = 0.0  # the same for one box, in the latest batch
        self.next_work = 3 * _PASS_WORK + costs.DEFINITION_TERM * target.program.A.nnz

    @property
    def nbytes(self) -> int:
        return self.envelope.nbytes if self.envelope else 0

    def release(self) -> None:
        """Its boxes are its envelope, so they stay."""

    def refine(self, limits: Limits) -> BoxEnvelope | None:
        self.spent += self.next_work
        if self.envelope is None and self._root_work > _GROWTH * self.next_work:
            # The definitions, now found, show that the first box costs far more than was planned.
            self.next_work = self._root_work
            return None
        self._extension_work = 0.0
        if self.envelope is None:
            self.envelope = self._root(limits)
        elif self._multipliers is None:
            self.envelope = self._tilted(self.envelope, limits)
        else:
            self.envelope = self._split(self.envelope.boxes, limits)
        self.spent += max(0.0, self._extension_work - self.next_work)
        self.next_work = _GROWTH * max(self.next_work, self._extension_work)
        return self.envelope

    @cached_property
    def _rows(self) -> Inequalities:
        """The inequalities, but for those that define gates, which `Computed.relax` handles."""
        rows = self._target.program.inequalities
        defines_gate = self._structure.computed.defines_gate
        return rows[np.flatnonzero(~defines_gate)] if defines_gate.any() else rows

    @property
    def _root_work(self) -> float:
        computed = self._structure.computed
        passes = _ROOT_PASSES if len(computed.gates) else 1
        return passes * (computed.depth * _LAYER_WORK + _TERM_WORK * computed.work)

    def _root(self, limits: Limits) -> BoxEnvelope:
        upper = self._target.program.upper[self._structure.computed.drawn, None]
        box = self._bounded_boxes(
            0 * upper, upper, anchor=upper / 2, limits=limits, passes=_ROOT_PASSES
        )
        return self._envelope(box)

    def _tilted(self, flat: BoxEnvelope, limits: Limits) -> BoxEnvelope:
        """The first box with its rows tilted, or `flat` if that has no more mass."""
        computed = self._structure.computed
        c = self._target.c.copy()
        # The flat box's rates already include the weight that the gates passed to their inputs.
        c[computed.drawn] = flat.boxes.rates[:, 0]
        c[computed.gates] = 0
        self._multipliers = product_tilt_multipliers(
            self._rows, c, self._target.program.upper, limits
        )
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
        """Split the most wasteful boxes until the step's work is spent, or memory is full."""
        computed = self._structure.computed
        size = self._target.program.size
        box_work = _BOX_TERM_WORK * self._rows.G.nnz + _BOX_COMPUTED_WORK * computed.work
        box_work += _BOX_VARIABLE_WORK * size + _BOX_WORK
        box_work += self._box_extension_work
        batch_size = max(_MIN_BATCH, _BATCH_CELLS // (size + len(computed.defines_gate) + 1))
        max_boxes = _MEMORY_SHARE * limits.memory / (_BOX_BYTES * (len(boxes.lower) + 1))
        work = 0.0
        while len(boxes) and work < self.next_work:
            affordable = self.next_work / (2 * box_work) / _MIN_PASSES  # a cut makes two boxes
            chosen = _most_wasteful(boxes.log_waste, int(affordable) + 1)
            if not len(chosen) or len(boxes) + len(chosen) > max_boxes:
                self.next_work = np.inf
                break
            batches = [boxes[np.delete(np.arange(len(boxes)), chosen)]]
            for start in range(0, len(chosen), batch_size):
                batches.append(self._halves(boxes[chosen[start : start + batch_size]], limits))
                work += _PASS_WORK * (1 + computed.depth / 2)
            work += 2 * len(chosen) * box_work + _COPY_WORK * boxes.lower.size
            boxes = BoxBatch.concatenate(batches)
        return self._envelope(boxes)

    def _halves(self, boxes: BoxBatch, limits: Limits) -> BoxBatch:
        """Each box split at its cut: the lower halves, then the upper, less any found empty."""
        lower = np.tile(boxes.lower, 2)
        upper = np.tile(boxes.upper, 2)
        box = np.arange(len(boxes))
        upper[boxes.variable, box] = boxes.cut
        lower[boxes.variable, box + len(boxes)] = boxes.cut + 1
        return self._bounded_boxes(lower, upper, np.tile(boxes.anchor, 2), limits, passes=1)

    def _bounded_boxes(
        self, lower: Floats, upper: Floats, anchor: Floats, limits: Limits, passes: int
    ) -> BoxBatch:
        """An envelope on each box that is not found empty. `anchor` is a guess at its mean."""
        limits.check_time()
        computed = self._structure.computed
        rows = self._rows
        drawn = computed.drawn
        lower, upper = computed.boxes(lower, upper)
        alive, hidden_log_bound = self._propagate(lower, upper, limits)
        if not alive.any():
            return BoxBatch.empty(len(drawn))
        lower, upper, anchor = (a.compress(alive, axis=1) for a in (lower, upper, anchor))

        # A row that holds throughout a box needs no tilt there.
        undecided = rows.min_slack(lower, upper) < 0
        multipliers = np.zeros(undecided.shape)
        if self._multipliers is not None:
            multipliers = self._multipliers[:, None] * undecided
        tilted_rates = self._target.c[:, None] - rows.combine(multipliers)
        low = lower[drawn]
        high = upper[drawn]
        mean = np.empty_like(lower)
        anchor = np.clip(anchor, low, high)
        # Bound the gates linearly at the anchor, and move it toward the mean that results.
        for _ in range(passes if len(computed.gates) else 1):
            mean[drawn] = (
                anchor if len(computed.gates) else geometric.mean(tilted_rates[drawn], low, high)
            )
            all_rates, offset, waste = computed.relax(tilted_rates, mean, lower, upper)
            rates = all_rates[drawn]
            mean[drawn] = geometric.mean(rates, low, high)
            anchor += _DAMPING * (mean[drawn] - anchor)
        # Any weight that is left on computed variables is bounded by its maximum over the box.
        rest = np.maximum(all_rates * lower, all_rates * upper)
        rest[drawn] = 0
        offset += rest.sum(axis=0) + rows.h @ multipliers + hidden_log_bound[alive]
        log_mass = offset + geometric.log_mass(rates, low, high).sum(axis=0)
        log_rejected, variable, cut = self._choose_cuts(
            lower, upper, mean, undecided, multipliers, waste
        )
        return BoxBatch(
            lower=low,
            upper=high,
            rates=rates,
            mean=mean[drawn],
            anchor=anchor,
            offset=offset,
            hidden_log_bound=hidden_log_bound[alive],
            log_mass=log_mass,
            log_waste=log_mass + log_rejected,
            variable=variable,
            cut=cut,
        )

    def _propagate(self, lower: Floats, upper: Floats, limits: Limits) -> tuple[Bools, Floats]:
        """Narrow boxes over all variables, in place.

        Returns whether each may still have a point, and a bound on its extensions' log weight.
        """
        rows = self._rows
        alive = self._rows_without_gates.propagate(lower, upper).astype(bool)
        self._structure.computed.narrow(lower, upper)
        alive &= (lower <= upper).all(axis=0) & (rows.max_slack(lower, upper) >= 0).all(axis=0)
        hidden_log_bound = np.zeros(len(alive))
        if extension := self._target.extension:
            before = costs.extension_work(extension)
            hidden_log_bound[alive] = extension.bounds(lower[:, alive], upper[:, alive], limits)
            work = costs.extension_work(extension) - before
            self._extension_work += work
            self._box_extension_work = work / max(1, alive.sum())
        alive &= hidden_log_bound > -np.inf
        return alive, hidden_log_bound

    def _choose_cuts(
        self,
        lower: Floats,
        upper: Floats,
        mean: Floats,
        undecided: Bools,
        multipliers: Floats,
        waste: Floats,
    ) -> tuple[Floats, Ints, Floats]:
        """For each box: ln of a guess at its share rejected, a variable to split, and where.

        The waste of rows that may break, and of loosely bounded gates, is shared among the
        variables, and the one with the most is split. All three results affect only speed.
        """
        computed = self._structure.computed
        drawn = computed.drawn
        width = upper - lower
        # The largest variance that a variable with this range and mean can have (Bhatia-Davis).
        variance = (mean - lower) * (upper - mean) + _MIN_VARIANCE * width
        row_variance = times(self._squared_coefficients, variance) + _MIN_ROW_VARIANCE
        slack = np.maximum(self._rows.slack(mean), 0)
        # A Gaussian tail for the chance that the row breaks, plus what its tilt rejects.
        risk = np.exp(-(slack**2) / (2 * row_variance)) + multipliers * slack + _MIN_RISK
        waste += (self._squared_coefficients.T @ (undecided * risk / row_variance)) * variance
        spread = variance / np.maximum(width, 1) ** 2
        if self._target.extension:
            waste += spread
        threshold = computed.share_among_parents(waste, spread)
        # The extra row of zeros keeps `argmax` defined when no variable is drawn.
        waste = np.vstack([waste[drawn] * (width[drawn] > 0), np.zeros(waste.shape[1])])
        variable = np.minimum(waste.argmax(axis=0), len(drawn) - 1)
        # Split where that decides threshold gates, or else at the mean.
        middle = np.where(np.isnan(threshold), mean[drawn], threshold + _ROUNDING)
        cuts = np.clip(np.floor(middle), lower[drawn], upper[drawn] - 1)
        cut = cuts[variable, np.arange(len(variable))] if len(drawn) else waste[0]
        with np.errstate(divide="ignore"):
            return np.log(-np.expm1(-waste.sum(axis=0))), variable, cut

    @cached_property
    def _squared_coefficients(self) -> Matrix:
        return with_data(self._rows.G, self._rows.G.data**2)

    @transient
    def _rows_without_gates(self) -> kernels.Rows:
        """The rows worth propagating: what they imply about a gate would not be kept."""
        program = self._target.program
        gates = self._structure.computed.gates
        if not len(gates):
            return self._structure.rows
        gated = row_sums(program.A, np.isin(program.A.indices, gates))
        return program.rows(np.flatnonzero(gated == 0)).compiled()


def _most_wasteful(log_waste: Floats, max_boxes: int) -> Ints:
    """The boxes that hold half the waste, and enough others to be worth a pass of numpy."""
    order = np.argsort(-log_waste, kind="stable")[: np.isfinite(log_waste).sum()]
    if not len(order):
        return order
    waste = np.exp(log_waste[order] - log_waste[order[0]]).cumsum()
    half = waste.searchsorted(waste[-1] / 2) + 1
    return order[: min(max_boxes, max(half, _MIN_CUTS, len(order) // _MIN_CUTS))]

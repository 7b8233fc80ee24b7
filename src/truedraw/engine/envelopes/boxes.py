"""An envelope made of disjoint boxes, with a tilted product measure on each.

A draw picks a box by its mass, and then each *drawn* variable from a truncated geometric. The other
variables are *computed* from those by the rows that define them. `refiners/splitting.py` makes the
boxes.
"""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from truedraw._core import kernels
from truedraw.engine import costs
from truedraw.engine.envelopes.box_region import BoxRegion
from truedraw.engine.envelopes.protocol import Accepted, Region, kernel_seed
from truedraw.engine.structure import Structure
from truedraw.model import Floats, Ints
from truedraw.program.transient import HasTransients, transient

_ARRAYS = 9  # with an entry for each variable and box: five here, and four in the kernel


@dataclass(frozen=True, eq=False)
class BoxBatch:
    """Ranges of the drawn variables, a box a column, with ln q(x) = rates·x + offset on each."""

    lower: Floats
    upper: Floats
    rates: Floats
    mean: Floats
    anchor: Floats  # the point at which the linear bounds on the gates are tight
    offset: Floats
    hidden_log_bound: Floats  # the term of the offset that bounds the hidden variables' log weight
    log_mass: Floats
    # A guess at ln of the mass that is rejected, and where to split: x[variable] ≤ cut, or above.
    log_waste: Floats
    variable: Ints
    cut: Floats

    def __len__(self) -> int:
        return len(self.offset)

    def __getitem__(self, boxes: Ints) -> "BoxBatch":
        return BoxBatch(*(getattr(self, f.name).take(boxes, axis=-1) for f in fields(self)))

    @staticmethod
    def empty(variables: int) -> "BoxBatch":
        matrix = np.empty((variables, 0))
        vector = np.empty(0)
        return BoxBatch(
            lower=matrix,
            upper=matrix,
            rates=matrix,
            mean=matrix,
            anchor=matrix,
            offset=vector,
            hidden_log_bound=vector,
            log_mass=vector,
            log_waste=vector,
            variable=vector.astype(int),
            cut=vector,
        )

    @staticmethod
    def concatenate(batches: list["BoxBatch"]) -> "BoxBatch":
        columns = ([getattr(batch, f.name) for batch in batches] for f in fields(BoxBatch))
        return BoxBatch(*(np.concatenate(column, axis=-1) for column in columns))


@dataclass(frozen=True, eq=False)
class BoxEnvelope(HasTransients):
    """An `Envelope` with a region for each box. `c` has the target's log weights."""

    structure: Structure
    c: Floats
    boxes: BoxBatch
    exact = False
    skips_misses = False

    @cached_property
    def log_mass(self) -> float:
        return float(np.logaddexp.reduce(self.boxes.log_mass))

    @property
    def nbytes(self) -> int:
        return _ARRAYS * self.boxes.lower.nbytes

    def accept(self, max_proposals: int, wanted: int, rng: np.random.Generator) -> Accepted:
        points, boxes, proposed, steps = self._kernel.accept(
            max_proposals, wanted, kernel_seed(rng)
        )
        work = costs.BOX_STEP * steps + costs.DIAGRAM_STEP * proposed
        work += costs.POINT_CELL * points.size
        return Accepted(points.T, self.boxes.hidden_log_bound[boxes], proposed, work)

    @property
    def region_log_masses(self) -> Floats:
        return self.boxes.log_mass

    def region(self, index: int) -> Region:
        boxes = self.boxes
        computed = self.structure.computed
        rates = np.zeros(len(self.c))
        rates[computed.drawn] = boxes.rates[:, index]
        lower = boxes.lower[:, index]
        upper = boxes.upper[:, index]
        return BoxRegion(computed, lower, upper, rates=rates, offset=boxes.offset[index])

    @transient
    def _kernel(self) -> kernels.BoxSampler:
        boxes = self.boxes
        cumulative = np.exp(boxes.log_mass - self.log_mass).cumsum()
        return kernels.BoxSampler(
            self.structure.rows,
            self.structure.definitions,
            self.c,
            lower=boxes.lower.T,
            upper=boxes.upper.T,
            rates=boxes.rates.T,
            means=boxes.mean.T,
            offsets=boxes.offset - boxes.hidden_log_bound,
            shares=cumulative / cumulative[-1],
        )

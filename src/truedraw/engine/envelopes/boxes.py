"""An envelope made of disjoint boxes, with a tilted product measure on each."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truedraw.engine.envelopes import geometric
from truedraw.engine.envelopes.computed import Computed
from truedraw.model import Floats, Ints
from truedraw.program.inequalities import times
from truedraw.program.target import Target


@dataclass(frozen=True, eq=False)
class Boxes:
    """Ranges of the drawn variables, a box a column, with ln q(x) = rates·x + offset on each."""

    lower: Floats
    upper: Floats
    rates: Floats
    mean: Floats
    focus: Floats  # where the bounds on the gates were made tight
    offset: Floats
    log_mass: Floats
    # A guess at ln of the mass that is rejected, and where to split: x[variable] ≤ cut, or above.
    log_waste: Floats
    variable: Ints
    cut: Floats

    def __len__(self) -> int:
        return len(self.offset)

    def __getitem__(self, boxes: Ints) -> "Boxes":
        return Boxes(*(getattr(self, f.name).take(boxes, axis=-1) for f in fields(self)))

    @staticmethod
    def empty(variables: int) -> "Boxes":
        table, row = np.empty((variables, 0)), np.empty(0)
        return Boxes(table, table, table, table, table, row, row, row, row.astype(int), row)

    @staticmethod
    def concatenate(batches: list["Boxes"]) -> "Boxes":
        columns = ([getattr(batch, f.name) for batch in batches] for f in fields(Boxes))
        return Boxes(*(np.concatenate(column, axis=-1) for column in columns))


@dataclass(frozen=True, eq=False)
class BoxEnvelope:
    target: Target
    computed: Computed
    boxes: Boxes
    exact = False

    @cached_property
    def log_mass(self) -> float:
        return float(np.logaddexp.reduce(self.boxes.log_mass))

    @cached_property
    def work(self) -> float:
        rows, drawn = self.target.program.inequalities, len(self.computed.drawn)
        picking = 100 + 6 * drawn if len(self.boxes) > 1 else 0
        sweeps = 8 * drawn + 50 * len(self._wide) + rows.G.nnz + 3 * len(rows)
        return 30 + picking + sweeps + self.computed.work

    @property
    def nbytes(self) -> int:
        return 4 * self.boxes.lower.nbytes

    @property
    def batch(self) -> int:
        program = self.target.program
        cells = 2**18 * min(1 + self.computed.depth, 8)
        return int(np.clip(cells // (program.size + len(program.inequalities) + 1), 32, 2**14))

    @cached_property
    def _wide(self) -> Ints:
        return np.flatnonzero(self.target.program.upper[self.computed.drawn] > 1)

    @cached_property
    def _shares(self) -> Floats:
        return np.exp(self.boxes.log_mass - self.log_mass).cumsum()

    def propose(self, size: int, rng: np.random.Generator) -> tuple[NDArray[Any], Floats]:
        boxes, wide = self.boxes, self._wide
        box = np.zeros(size, dtype=np.intp)
        if len(boxes) > 1:
            box = self._shares[:-1].searchsorted(rng.random(size) * self._shares[-1], side="right")
        chance = boxes.mean.take(box, axis=1) if len(boxes) > 1 else boxes.mean
        drawn = (rng.random((len(chance), size)) < chance).astype(float)
        if len(wide):
            at = wide[:, None], box
            drawn[wide] = geometric.draw(boxes.rates[at], boxes.lower[at], boxes.upper[at], rng)
        points = self.computed.complete(drawn)
        rows = self.target.program.inequalities
        feasible = np.flatnonzero((rows.h[:, None] >= times(rows.G, points)).all(axis=0))
        box, points = box[feasible], points.take(feasible, axis=1)
        drawn = points[self.computed.drawn] if self.computed.depth else points
        if len(boxes) > 1:
            tilt = np.einsum("ij,ij->j", boxes.rates.take(box, axis=1), drawn)
        else:
            tilt = boxes.rates[:, 0] @ drawn
        return points, self.target.c @ points - tilt - boxes.offset[box]

"""A graph of points as an envelope: its rows hold by construction, and any others are tilted.

The graph is over *digits*, since wide variables may be written in binary. A draw walks down from
the roots, and takes each edge in proportion to the weight below it. `c` and `rates` are log weights
for each variable: the target's, and the envelope's.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truedraw._core import kernels
from truedraw._errors import InfeasibleError
from truedraw.engine import costs
from truedraw.engine.envelopes.diagram_region import DiagramRegion, WeightedDiagram
from truedraw.engine.envelopes.protocol import Accepted, Region, kernel_seed
from truedraw.engine.envelopes.relaxed import Relaxed, none_relaxed
from truedraw.engine.tables.digits import Digits
from truedraw.model import Floats
from truedraw.program.transient import HasTransients, transient

_CHANCE_BYTES = 8  # of each edge


@dataclass(frozen=True, eq=False)
class Diagram:
    """A graph over the digits of a program's variables. It holds under any weights."""

    graph: kernels.Graph
    digits: Digits

    def __post_init__(self) -> None:
        if not self.graph.roots:
            raise InfeasibleError

    def weighed(self, rates: Floats) -> kernels.Diagram:
        """The kernel that draws each of its points with weight exp(rates·x)."""
        return kernels.Diagram(self.graph, self.digits.rates(rates), *none_relaxed())

    def moments(self, rates: Floats) -> tuple[float, Floats]:
        """ln of the total of exp(rates·x), and each variable's mean under those weights."""
        log_sum, means = self.graph.moments(self.digits.rates(rates))
        return log_sum, self.digits.values(means)


@dataclass(frozen=True, eq=False)
class DiagramEnvelope(HasTransients):
    """An `Envelope` on the diagram's points.

    There ln q(x) = c·x + the tilt of the `relaxed` rows + `hidden_log_bound`. That last bounds the
    log weight of the hidden variables, and is None if no point needs a test on them.
    """

    diagram: Diagram
    c: Floats
    relaxed: Relaxed | None = None
    hidden_log_bound: float | None = None
    skips_misses = False

    @property
    def exact(self) -> bool:
        return self.relaxed is None and self.hidden_log_bound is None

    @cached_property
    def log_mass(self) -> float:
        return self._kernel.log_sum + self._offset

    @property
    def nbytes(self) -> int:
        return self.diagram.graph.nbytes + _CHANCE_BYTES * self.diagram.graph.edges

    def accept(self, max_proposals: int, wanted: int, rng: np.random.Generator) -> Accepted:
        digits, _, proposed, steps = self._kernel.accept(max_proposals, wanted, kernel_seed(rng))
        step = costs.DIAGRAM_STEP + costs.SCREENED_WORD * self._kernel.screen_breadth
        if self.nbytes > costs.CACHED_BYTES:
            step += costs.CACHE_MISS
        work = step * (steps + proposed) + costs.POINT_CELL * digits.size
        return Accepted(
            self.diagram.digits.values(digits.T), self.hidden_log_bound or 0.0, proposed, work
        )

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Draws from q, whatever rows they break."""
        digits = self._kernel.expand(self.diagram.graph.roots, count, kernel_seed(rng))
        return self.diagram.digits.values(digits.T)

    def means(self) -> Floats:
        """Each variable's mean under q."""
        return self.diagram.moments(self._rates)[1]

    @property
    def region_log_masses(self) -> Floats:
        return np.array([self.log_mass])

    def region(self, index: int) -> Region:
        diagram = self.diagram
        weighed = WeightedDiagram(
            diagram.graph, diagram.digits, self._kernel, rates=self._rates, offset=self._offset
        )
        return DiagramRegion(
            weighed, nodes=tuple(diagram.graph.roots), ranges=(), log_mass=self.log_mass
        )

    @cached_property
    def _rates(self) -> Floats:
        return self.relaxed.rates(self.c) if self.relaxed else self.c

    @property
    def _offset(self) -> float:
        return (self.relaxed.offset if self.relaxed else 0.0) + (self.hidden_log_bound or 0.0)

    @transient
    def _kernel(self) -> kernels.Diagram:
        if self.relaxed is None:
            return self.diagram.weighed(self.c)
        digits = self.diagram.digits
        rows = digits.rewrite(self.relaxed.program).compiled()
        rates = digits.rates(self._rates)
        return kernels.Diagram(self.diagram.graph, rates, rows, self.relaxed.compiled())

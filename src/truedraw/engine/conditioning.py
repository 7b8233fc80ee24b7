"""Draws under requirements, from envelopes that were planned without them.

A compiled part's diagram is restricted to the points that meet the requirements. A shuffle draws
only from the values that they allow. Any other envelope stays as it is, so the caller must still
test each draw.

A *requirement* says that a sum of `terms`, each a variable and its coefficient, lies in one of some
intervals, its `runs`. A diagram is over *digits*: wide variables may be written in binary.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import block_diag, csr_array, eye_array

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.envelopes.diagram import Diagram, DiagramEnvelope
from truedraw.engine.envelopes.protocol import Tally
from truedraw.engine.envelopes.shuffle import ShuffleEnvelope
from truedraw.engine.rejection import RejectionSampler
from truedraw.engine.tables.digits import Digits
from truedraw.model import Floats, Ints
from truedraw.program.requirement import Requirement, Terms

_GRAPH_COPIES = 4  # copies of a graph that conditioning holds in memory at once


class Compiled:
    """The product of some compiled parts, as one diagram. `variables` index the whole program."""

    def __init__(self, envelopes: Sequence[DiagramEnvelope], variables: Sequence[Ints]) -> None:
        self.variables = np.concatenate(variables)
        self._c = np.concatenate([envelope.c for envelope in envelopes])
        self._diagram = _product([envelope.diagram for envelope in envelopes])
        self._position = {j: k for k, j in enumerate(self.variables.tolist())}

    @staticmethod
    def fits(envelopes: Sequence[DiagramEnvelope], limits: Limits) -> bool:
        return _GRAPH_COPIES * sum(envelope.nbytes for envelope in envelopes) <= limits.memory

    def covers(self, terms: Terms) -> bool:
        return all(j in self._position for j, _ in terms)

    def range_of(self, terms: Terms) -> tuple[int, int]:
        return self._diagram.graph.range_of(self._in_digits(terms))

    def given(self, requirements: Sequence[Requirement], work: float) -> DiagramEnvelope | None:
        """The envelope of the points that meet the requirements; None if that exceeds `work`.

        Raises InfeasibleError if no point is left.
        """
        graph: kernels.Graph | None = self._diagram.graph
        if requirements:
            on_digits = [
                kernels.Requirement(self._in_digits(terms), runs) for terms, runs in requirements
            ]
            graph = self._diagram.graph.conditioned(on_digits, int(work))
        return DiagramEnvelope(Diagram(graph, self._diagram.digits), self._c) if graph else None

    def _in_digits(self, terms: Terms) -> Terms:
        """Terms in the whole program's variables, rewritten in the diagram's digits."""
        if self._diagram.digits.places is None:
            return [(self._position[j], a) for j, a in terms]
        return [
            (digit, a * place_value)
            for j, a in terms
            for digit, place_value in self._digit_terms[self._position[j]]
        ]

    @cached_property
    def _digit_terms(self) -> list[Terms]:
        """For each variable, its digits with their place values."""
        places = self._diagram.digits.places
        assert places is not None
        entries = list(zip(places.indices.tolist(), map(int, places.data), strict=True))
        starts = places.indptr.tolist()
        return [entries[start:end] for start, end in pairwise(starts)]


def _product(diagrams: Sequence[Diagram]) -> Diagram:
    """The Cartesian product of diagrams over disjoint variables, numbered one after another."""
    if len(diagrams) == 1:
        return diagrams[0]
    digits = [diagram.digits for diagram in diagrams]
    places = None
    if any(d.places is not None for d in digits):
        blocks = [eye_array(len(d.upper)) if d.places is None else d.places for d in digits]
        places = csr_array(block_diag(blocks))
    graph = kernels.Graph.product([diagram.graph for diagram in diagrams])
    return Diagram(graph, Digits(places, np.concatenate([d.upper for d in digits])))


@dataclass(frozen=True, eq=False)
class Piece:
    """The sampler of some `variables` of the whole program.

    If it `is_narrowed` by requirements it may have no point left, so its draws need a limit.
    """

    variables: Ints
    sampler: RejectionSampler
    is_narrowed: bool = False

    def given(self, requirements: Sequence[Requirement]) -> "Piece":
        """This piece, narrowed by the requirements on its variables alone if it is a shuffle."""
        envelope = self.sampler.envelope
        if not isinstance(envelope, ShuffleEnvelope):
            return self
        position = self._position
        local = [
            Requirement([(position[j], a) for j, a in terms], runs)
            for terms, runs in requirements
            if terms and all(j in position for j, _ in terms)
        ]
        if not local:
            return self
        sampler = replace(self.sampler, envelope=envelope.given(local))
        return Piece(self.variables, sampler, is_narrowed=True)

    @cached_property
    def _position(self) -> dict[int, int]:
        return {j: k for k, j in enumerate(self.variables.tolist())}


class ConditionedDraws:
    """Independent, exact draws from a set that has every point which meets the requirements.

    A point has `size` variables. `compiled` gives some of them and their exact envelope, and the
    `pieces` draw the rest.

    `spent` is the work of all its proposals, priced by their number alone. So it tells nothing
    about the points drawn, and a caller may stop by it.
    """

    def __init__(
        self, pieces: Sequence[Piece], compiled: tuple[Ints, DiagramEnvelope] | None, size: int
    ) -> None:
        # Narrowed pieces go first: if one falls short, the others draw fewer points too.
        self._pieces = sorted(pieces, key=lambda piece: not piece.is_narrowed)
        self._compiled = compiled
        self._size = size
        self._cell_work = size * (costs.DIAGRAM_STEP + costs.POINT_CELL)
        self.spent = 0.0

    @property
    def work(self) -> float:
        """The work of one draw, if there were no requirements."""
        return 1 + self._cell_work + sum(piece.sampler.work for piece in self._pieces)

    def draw(
        self, n: int, work: float, rng: np.random.Generator, limits: Limits, tally: Tally
    ) -> Floats:
        """n points, a column each; fewer if a narrowed sampler takes more than `work` for them."""
        limits.check_time()
        points = np.empty((self._size, n))
        for piece in self._pieces:
            sampler = piece.sampler
            max_proposals = 1 + work / sampler.proposal_work if piece.is_narrowed else math.inf
            before = tally.proposed
            drawn = sampler.draw(n, rng, limits, tally, max_proposals)
            self.spent += sampler.proposal_work * (tally.proposed - before)
            n = drawn.shape[1]
            if not n:
                return points[:, :0]
            points[piece.variables, :n] = drawn
        if self._compiled:
            variables, envelope = self._compiled
            points[variables, :n] = envelope.accept(n, n, rng).points  # exact, so all n are kept
            tally.add(Tally(proposed=n, accepted=n))
        self.spent += n * self._cell_work
        return points[:, :n]

"""The state space of one kind of chain on a target.

A `Space` joins the chains' moves, the map from their coordinates to the target's variables, and the
test of whether a point extends to the hidden variables. A *walker* is one chain in that space.
Chains may pass through infeasible points, and only feasible ones are kept. `c` is the log weight of
a unit of each coordinate.
"""

import math
from functools import cached_property

import numpy as np

from truedraw._limits import Limits
from truedraw.engine.chain.choices import ChoiceMoves
from truedraw.engine.chain.coordinates import free_coordinates
from truedraw.engine.chain.hidden import EXTENSION_TEST_WORK, Hidden, HiddenWalker
from truedraw.engine.chain.landscape import Landscape
from truedraw.engine.chain.protocol import Moves, PointMap
from truedraw.engine.chain.walker import Walker
from truedraw.model import Floats, Ints
from truedraw.program.network import Network
from truedraw.program.target import Target

AnyWalker = Walker | HiddenWalker


class Space:
    """A target with one kind of chain. `spent` counts the work that is done on it.

    `portfolio.py` sets `has_weak_rows` if the target's rows encode constraints on which a MIP
    solver is slow.
    """

    def __init__(self, target: Target, moves: Moves, coordinates: PointMap) -> None:
        self.target = target
        self.moves = moves
        self.coordinates = coordinates
        self.hidden = Hidden(target.extension, coordinates) if target.extension else None
        self.spent = 0.0
        self.has_weak_rows = False

    @cached_property
    def optimum(self) -> Ints | None:
        """The model's optimum in the chains' coordinates, if `within=` made a solver find it."""
        values = self.target.describer.optimum() if self.target.describer else None
        return None if values is None else self.point_at(values)

    def point_at(self, values: Floats) -> Ints:
        """The chains' point for a solver's exact solution, less the hidden variables at its end."""
        visible = values[: self.target.program.size, None]
        return self.coordinates.from_originals(visible)[:, 0].astype(np.int64)

    def log_weights(self, points: Ints, limits: Limits) -> Floats:
        """The log weight of each feasible `points[i]`, up to a constant."""
        log_weights: Floats = points @ self.moves.c
        if self.hidden and self.hidden.has_weight:
            log_weights += [self.hidden.log_weight(point, limits) for point in points]
        return log_weights

    def walker(self, point: Ints, limits: Limits) -> AnyWalker | None:
        """A chain at a point that meets the program's rows. None if it does not extend."""
        if not self.hidden:
            return Walker(point)
        self.spent += EXTENSION_TEST_WORK
        log_weight = self.hidden.log_weight(point, limits)
        return HiddenWalker(self.hidden, point, log_weight) if log_weight > -math.inf else None


class RowSpace(Space):
    """The space of chains that change one variable at a time, usually to repair a broken row.

    The coordinates y solve the equalities by x = matrix·y + offset, and `log_shift` is the log
    weight of the offset. The `landscape` has the rows and the moves in those coordinates.
    """

    def __init__(self, target: Target, limits: Limits) -> None:
        coordinates = free_coordinates(target.program, limits)
        c = np.asarray(target.c @ coordinates.change.matrix)
        self.landscape = Landscape.of(coordinates.program, c, limits)
        self.log_shift = float(target.c @ coordinates.change.offset)
        super().__init__(target, moves=self.landscape, coordinates=coordinates)


def choice_space(target: Target, network: Network) -> Space:
    """The space of chains on the network's choices. One object is both moves and coordinates."""
    moves = ChoiceMoves(network, target.c)
    return Space(target, moves=moves, coordinates=moves)

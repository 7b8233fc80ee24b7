"""A target as chains see it: in their coordinates, with its landscape and its hidden variables."""

import math

import numpy as np

from truedraw._limits import Limits
from truedraw.engine.chain.coordinates import free_coordinates
from truedraw.engine.chain.hidden import QUESTION_WORK, Hidden, HiddenWalker
from truedraw.engine.chain.landscape import Landscape
from truedraw.engine.chain.walker import Walker
from truedraw.model import Floats, Ints
from truedraw.program.target import Target

AnyWalker = Walker | HiddenWalker


class Space:
    """`spent` counts the work of everything that is done in it."""

    def __init__(self, target: Target, limits: Limits) -> None:
        self.target = target
        self.coordinates = free_coordinates(target.program, limits)
        c = np.asarray(target.c @ self.coordinates.change.matrix)
        self.landscape = Landscape.of(self.coordinates.program, c, limits)
        self.hidden = Hidden(target.extension, self.coordinates) if target.extension else None
        self.spent = 0.0

    def log_weights(self, points: Ints, limits: Limits) -> Floats:
        """Of feasible points, a row each, but for a constant."""
        log_weights: Floats = points @ self.landscape.c
        if self.hidden and self.hidden.has_weight:
            log_weights += [self.hidden.log_weight(point, limits) for point in points]
        return log_weights

    def walker(self, point: Ints, limits: Limits) -> AnyWalker | None:
        """A chain at a point that meets the landscape's rows. None if it does not extend."""
        if not self.hidden:
            return Walker(point)
        self.spent += QUESTION_WORK
        log_weight = self.hidden.log_weight(point, limits)
        return HiddenWalker(self.hidden, point, log_weight) if log_weight > -math.inf else None

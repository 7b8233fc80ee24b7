"""The envelope of Kim, Sabharwal and Ermon (2016): uniform on the box, at the largest weight."""

from dataclasses import dataclass

import numpy as np

from truedraw._limits import Limits
from truedraw.engine.envelopes.box_region import BoxRegion
from truedraw.engine.envelopes.computed import Computed
from truedraw.engine.envelopes.protocol import Region
from truedraw.model import Floats
from truedraw.program.target import Target


@dataclass(frozen=True, eq=False)
class Flat:
    box: BoxRegion
    exact = False

    @staticmethod
    def over(target: Target, limits: Limits) -> "Flat":
        upper = target.program.upper
        zero = np.zeros_like(upper)
        top = float(np.maximum(target.c, 0) @ upper) + target.hidden_bound(limits)
        return Flat(BoxRegion(Computed(target.program, {}), zero, upper, zero, top))

    @property
    def region_masses(self) -> Floats:
        return np.array([self.box.log_mass])

    def region(self, index: int) -> Region:
        return self.box

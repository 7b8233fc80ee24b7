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
class FlatEnvelope:
    """A constant envelope, whose one region is the whole box. It implements `Searchable`."""

    box: BoxRegion
    exact = False

    @staticmethod
    def over(target: Target, limits: Limits) -> "FlatEnvelope":
        upper = target.program.upper
        # The maximum of c·x on 0 ≤ x ≤ upper, plus the most that hidden variables can add.
        max_log_weight = float(np.maximum(target.c, 0) @ upper)
        max_log_weight += target.hidden_log_weight_bound(limits)
        box = BoxRegion(
            computed=Computed(target.program, {}),  # every variable is drawn, and none computed
            lower=np.zeros_like(upper),
            upper=upper,
            rates=np.zeros_like(upper),
            offset=max_log_weight,
        )
        return FlatEnvelope(box)

    @property
    def region_log_masses(self) -> Floats:
        return np.array([self.box.log_mass])

    def region(self, index: int) -> Region:
        return self.box

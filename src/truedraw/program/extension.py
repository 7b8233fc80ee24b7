"""Ask HiGHS whether values of the sampled variables extend to the hidden ones."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.sparse import block_array, csr_array

from truedraw._limits import Limits
from truedraw.backends.mip import Mip, Unbounded
from truedraw.model import Floats, Model
from truedraw.program.program import Program
from truedraw.program.scaling import LARGEST, floor, integer_rows

_REMEMBERED = 100_000


class Extension:
    """Rows over a program's variables, which come first, and hidden ones that carry `weight`."""

    def __init__(self, model: Model, weight: Floats) -> None:
        self.model, self.weight = model, weight
        self._sampled = len(model.names) - len(weight)
        self._known: dict[bytes, float] = {}

    @cached_property
    def program(self) -> Program | None:
        """The rows in integers, if the hidden variables are bounded integers with no weight."""
        model = self.model
        lower, upper = -floor(-model.lower), floor(model.upper)
        reach = np.maximum(-lower, upper)
        if self.weight.any() or not model.integer.all() or (reach > LARGEST).any():
            return None
        rows = model.A, model.row_lower, model.row_upper
        A, low, high = integer_rows(*rows, reach, model.row_names.__getitem__)
        return Program(A, low - A @ lower, high - A @ lower, upper - lower)

    def heaviest(self, lower: Floats, upper: Floats, limits: Limits) -> Floats:
        """For each box (a column), the most log weight of an extension; -inf if there is none."""
        model, n = self.model, self._sampled
        cost, mip = np.r_[np.zeros(n), -self.weight], None
        result = np.empty(lower.shape[1])
        for k, (low, high) in enumerate(zip(lower.T, upper.T, strict=True)):
            key = low.tobytes() + high.tobytes()
            if (value := self._known.get(key)) is None:
                mip = mip or Mip(model, limits)
                point = mip.minimise(
                    cost, np.r_[low, model.lower[n:]], np.r_[high, model.upper[n:]]
                )
                value = -np.inf if point is None else -float(cost @ point)
                if len(self._known) * max(1, n // 32) < _REMEMBERED:
                    self._known[key] = value
            result[k] = value
        return result

    def determines(self, weight: Floats, limits: Limits) -> bool:
        """Whether weight·hidden is the same for any two extensions of the same point."""
        model, n = self.model, self._sampled
        shared, own = model.A[:, :n], model.A[:, n:]
        twice = np.r_[np.arange(len(model.names)), np.arange(n, len(model.names))]
        pair = replace(
            model,
            A=csr_array(block_array([[shared, own, None], [shared, None, own]])),
            row_lower=np.tile(model.row_lower, 2),
            row_upper=np.tile(model.row_upper, 2),
            row_names=model.row_names * 2,
            names=tuple(map(str, range(len(twice)))),
            **{
                field: getattr(model, field)[twice]
                for field in ("lower", "upper", "integer", "log_weight", "objective")
            },
        )
        cost = np.r_[np.zeros(n), weight, -weight] / np.abs(weight).max()
        try:
            point = Mip(pair, limits).minimise(cost)
        except Unbounded:
            return False
        return point is None or bool(cost @ point > -1e-7)

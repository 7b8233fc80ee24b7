"""The parsed form of `given`: the values that some variables must have."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.api.distribution import Distribution
from truedraw.api.thresholds import restricted
from truedraw.api.values import IntegerSet
from truedraw.model import Bools, Model


@dataclass(frozen=True)
class ValueCondition:
    """The model's column `columns[k]` must have one of `values[k]`.

    `sample_positions[k]` is that variable's position in a sample.
    """

    columns: tuple[int, ...]
    sample_positions: tuple[int, ...]
    values: tuple[IntegerSet, ...]

    @classmethod
    def of(cls, given: Any, distribution: Distribution) -> "ValueCondition | None":
        """Parse `given`. None if it names no variable."""
        if given is None:
            return None
        model = distribution.model
        columns = []
        allowed = []
        fixed_values: dict[int, IntegerSet] = {}
        entries = distribution.columns("given").entries(given)
        for reference, j, given_values in entries:
            name = model.names[j]
            label = f"given of {reference.name!r}"
            requested = IntegerSet.of(given_values, label).of_variable(reference)
            lower, upper = model.lower.item(j), model.upper.item(j)
            # A bound that is a hair short of an integer is read as that integer.
            values = requested.between(lower - 0.5, upper + 0.5)
            if not values.runs:  # the set is empty
                what = (
                    requested.least if requested.least == requested.most else "values that are all"
                )
                raise InfeasibleError(
                    f"{distribution.error_prefix}given sets {name!r} to {what}, outside its bounds "
                    f"{lower:g} and {upper:g}"
                )
            is_single_value = values.least == values.most
            if is_single_value and fixed_values.setdefault(j, values) != values:
                raise InfeasibleError(f"given sets {name!r} to two different values")
            columns.append(j)
            allowed.append(values)
        sample_positions = distribution.sample_positions(columns, "given")
        return cls(tuple(columns), tuple(sample_positions), tuple(allowed)) if columns else None

    def applied_to(self, model: Model, limits: Limits) -> Model:
        """The model restricted to the points that meet the condition."""
        return restricted(model, zip(self.columns, self.values, strict=True), "given", limits)

    def holds(self, samples: NDArray[Any]) -> Bools:
        """Whether each sample, a row of `samples`, meets the condition."""
        named = samples[:, self.sample_positions].astype(np.int64)
        least, most = self._bounds
        holds = np.asarray(((named >= least) & (named <= most)).all(axis=1))
        for k, values in enumerate(self.values):
            if values.has_gaps:
                holds &= values.contain(named[:, k])
        return holds

    @cached_property
    def _bounds(self) -> NDArray[np.int64]:
        """Two rows: the least allowed value of each variable, and the greatest."""
        return np.array([(values.least, values.most) for values in self.values]).T

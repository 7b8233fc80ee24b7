"""Read PuLP's problems and variables."""

from collections.abc import Iterable
from typing import Any

import pulp

from truedraw._limits import Limits
from truedraw.model.core import Model
from truedraw.model.modellers.protocol import Declaration, Reference
from truedraw.model.pulp_io import is_integer


class Adapter:
    """The `Modeller` protocol for PuLP."""

    def read(self, problem: Any, limits: Limits) -> Model:
        return Model.from_pulp(problem)

    def reference(self, thing: Any) -> Reference | None:
        if not isinstance(thing, pulp.LpVariable):
            return None
        declared = Declaration(thing.lowBound, thing.upBound, is_integer(thing))
        return Reference(thing.name, declared=declared)

    def members(self, thing: Any) -> None:
        return None  # PuLP has no collection type of its own

    def variables(self, problem: Any) -> dict[str, Any]:
        return {variable.name: variable for variable in problem.variables()}

    def assign(self, problem: Any, values: Iterable[tuple[Any, float]]) -> None:
        for variable, value in values:
            variable.varValue = value

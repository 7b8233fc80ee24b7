"""A problem and its keywords, turned into the distribution that they describe."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from truedraw._errors import InfeasibleError, ModelError
from truedraw._limits import Limits
from truedraw.api.options import Options
from truedraw.api.within import near_optimal
from truedraw.backends.mip import infeasible_error
from truedraw.engine.planner import Planner
from truedraw.model import Floats, Ints, Model
from truedraw.presolve.pipeline import Presolved
from truedraw.program.target import Target

_MOST_NATS = 1e12  # beyond this, float64 no longer tells the weights of neighbouring points apart


class Distribution:
    """The presolved model, with a planner for each independent part."""

    presolved: Presolved
    parts: list[Planner]
    log_weight: Floats
    _shared: float

    def __init__(self, model: Model, options: Options, limits: Limits) -> None:
        self._options, self._over = options, _columns(model, options.over)
        with naming_conflicts(model, limits):
            self.model = near_optimal(model, options.within, limits)
            self._presolve(self._weight(model.log_weight), limits)
        self.names = tuple(model.names[j] for j in self.presolved.columns)

    def reweight(self, log_weight: Any, limits: Limits) -> None:
        """Nothing changes if the weights are refused."""
        if hasattr(log_weight, "items"):
            log_weight = _by_name(self.model, log_weight)
        model = replace(self.model, log_weight=log_weight)
        weight = self._weight(model.log_weight)
        if self.presolved.can_weigh(weight):
            targets, self._shared = _targets(self.presolved, weight, limits)
            self.log_weight = weight
            for planner, target in zip(self.parts, targets, strict=True):
                planner.reweight(target)
        else:
            self._presolve(weight, limits)
        self.model = model
        vars(self).pop("whole", None)

    @cached_property
    def whole(self) -> Planner:
        return Planner(self.presolved.whole(self.log_weight))

    @property
    def log_constant(self) -> float:
        """The log weight that every point has besides those of its parts."""
        model = self.model
        return (
            self._shared + model.log_weight_constant - self._options.beta * model.objective_constant
        )

    def _presolve(self, weight: Floats, limits: Limits) -> None:
        presolved = Presolved(self.model, self._over, weight, limits)
        targets, self._shared = _targets(presolved, weight, limits)
        self.presolved, self.log_weight, self.parts = presolved, weight, []
        for target in targets:
            limits.check_time()
            self.parts.append(Planner(target))

    def _weight(self, log_weight: Floats) -> Floats:
        weight = log_weight - self._options.beta * self.model.objective
        _refuse_steep(np.abs(weight).max(initial=0))
        return weight


def _targets(presolved: Presolved, weight: Floats, limits: Limits) -> tuple[list[Target], float]:
    targets, shared = presolved.targets(weight, limits)
    linked = (target for target in targets if target.program.A.nnz)
    _refuse_steep(math.fsum(np.abs(target.c) @ target.program.upper for target in linked))
    return targets, shared


def _refuse_steep(nats: float) -> None:
    if nats > _MOST_NATS:
        raise ModelError(
            "the log weight ranges past 10^12, too steep to sample exactly: lower beta, tighten "
            "the bounds, or use within=0 for the optimal points"
        )


@contextmanager
def naming_conflicts(model: Model, limits: Limits) -> Iterator[None]:
    """Give the bare InfeasibleError of presolve and the engine a message about the user's rows."""
    try:
        yield
    except InfeasibleError as error:
        if error.args:
            raise
        raise infeasible_error(model, limits) from None


def _columns(model: Model, over: Any) -> Ints | None:
    if (over := model.over if over is None else over) is None:
        return None
    names = list(dict.fromkeys(_names(over)))
    if not names:
        raise ModelError("over is empty: name at least one variable, or leave it out")
    return _positions(model, names, "over")


def _names(variables: Any) -> Iterator[str]:
    """Names, PuLP variables, or lists and dictionaries of them, nested in any way."""
    if isinstance(variables, str):
        yield variables
    elif hasattr(variables, "varValue"):
        yield variables.name
    elif hasattr(variables, "__iter__"):
        for each in variables.values() if isinstance(variables, Mapping) else variables:
            yield from _names(each)
    else:
        raise ModelError(f"over takes variables or their names, not {variables!r}")


def _positions(model: Model, names: list[str], keyword: str) -> Ints:
    position = {name: j for j, name in enumerate(model.names)}
    if unknown := [name for name in names if name not in position]:
        raise ModelError(f"{keyword} names {unknown[0]!r}, which is not a variable of the model")
    return np.array([position[name] for name in names], dtype=int)


def _by_name(model: Model, weights: Any) -> Any:
    vector = np.zeros(len(model.names), dtype=object)
    named = {getattr(key, "name", key): value for key, value in weights.items()}
    vector[_positions(model, list(named), "log_weight")] = list(named.values())
    return vector

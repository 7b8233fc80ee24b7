"""Read gurobipy's models. Nothing is solved, so its free licence's size limit does not apply.

Where gurobipy 14 disagrees with itself:

- `min_`, `max_` and `abs_` have the function's value even for a semi-integer argument, or a result
  that is its own argument. Gurobi's solutions can then change with `Presolve`.
- An integer in a logical constraint must be 0 or 1. It is refused if its bounds allow neither, and
  if its rows allow neither there is no solution. Gurobi may then give it another value.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import gurobipy
import numpy as np
from gurobipy import GRB

from truedraw._errors import ModelError
from truedraw._limits import Limits
from truedraw.model.core import Model
from truedraw.model.logic import functions
from truedraw.model.logic.conditions import Every, Some, Within, between
from truedraw.model.logic.encoder import Encoder
from truedraw.model.logic.linear import Linear, Span, constant, number, weighted
from truedraw.model.modellers.protocol import Reference, distinct_names, not_a_model, unsupported

_NO_BOUND = 1e20  # Gurobi takes any bound from here up for infinite
_LOGICAL = (GRB.GENCONSTR_AND, GRB.GENCONSTR_OR)
_GETTERS = {
    GRB.GENCONSTR_MAX: "getGenConstrMax",
    GRB.GENCONSTR_MIN: "getGenConstrMin",
    GRB.GENCONSTR_ABS: "getGenConstrAbs",
    GRB.GENCONSTR_AND: "getGenConstrAnd",
    GRB.GENCONSTR_OR: "getGenConstrOr",
    GRB.GENCONSTR_INDICATOR: "getGenConstrIndicator",
}


class _General(NamedTuple):
    """A general constraint. `parts` is what its kind's getter returns, result or switch first."""

    name: str
    kind: int
    parts: Any


class Adapter:
    """The `Modeller` protocol for gurobipy."""

    def read(self, problem: Any, limits: Limits) -> Model:
        if not isinstance(problem, gurobipy.Model):
            raise not_a_model(problem, "a gurobipy.Model")
        variables = self.variables(problem)
        _refuse_other_features(problem)
        return _Reader(problem, variables, limits).model()

    def reference(self, thing: Any) -> Reference | None:
        if isinstance(thing, gurobipy.MVar) and not thing.ndim:
            thing = thing.item()
        if not isinstance(thing, gurobipy.Var):
            return None
        try:
            return Reference(thing.VarName, thing.index)
        except (AttributeError, gurobipy.GurobiError):
            return None  # removed, or added since the model was read

    def members(self, thing: Any) -> Any:
        if isinstance(thing, gurobipy.MVar):
            return np.array(thing.tolist(), dtype=object)
        return thing if isinstance(thing, dict | list) else None

    def variables(self, problem: Any) -> dict[str, Any]:
        problem.update()  # pending changes cannot be read, and `optimize` would apply them too
        variables = problem.getVars()
        names = distinct_names(problem.getAttr("VarName", variables))
        return dict(zip(names, variables, strict=True))

    def assign(self, problem: Any, values: Iterable[tuple[Any, float]]) -> None:
        for variable, value in values:
            variable.Start = value
        problem.update()


class _Reader:
    """Translates one model for an `Encoder`, which writes its constraints as linear rows."""

    def __init__(self, problem: Any, variables: dict[str, Any], limits: Limits) -> None:
        self._problem = problem
        self._encoder = Encoder(limits)
        self._general = [_general(problem, each) for each in problem.getGenConstrs()]
        # Gurobi makes these binary, whatever they were declared as.
        binary: set[int] = set()
        for _, kind, parts in self._general:
            if kind in _LOGICAL:
                binary.update(x.index for x in (parts[0], *parts[1]))
            elif kind == GRB.GENCONSTR_INDICATOR:
                binary.add(parts[0].index)
        self._variables = [
            self._variable(name, x, is_binary=x.index in binary) for name, x in variables.items()
        ]

    def model(self) -> Model:
        encoder = self._encoder
        problem = self._problem
        for row in problem.getConstrs():
            with encoder.named_after(row.ConstrName):
                encoder.add_row(self._sum(problem.getRow(row)), *_sides(row.Sense, row.RHS))
        self._add_functions()
        for index, row in enumerate(problem.getQConstrs()):
            with encoder.named_after(row.QCName or f"quadratic constraint #{index}"):
                encoder.add_row(self._sum(problem.getQCRow(row)), *_sides(row.QCSense, row.QCRHS))
        for each in self._general:
            if each.kind == GRB.GENCONSTR_INDICATOR:
                self._add_indicator(each.name, *each.parts)
        with encoder.named_after("the objective"):
            objective = self._sum(problem.getObjective())
            return encoder.model(objective, maximise=problem.ModelSense == GRB.MAXIMIZE)

    def _variable(self, name: str, variable: Any, is_binary: bool) -> Linear:
        encoder = self._encoder
        kind = variable.VType
        lower, upper = _bound(variable.LB), _bound(variable.UB)
        if is_binary and kind != GRB.BINARY and not (lower <= 0 <= upper or lower <= 1 <= upper):
            # Gurobi may find such a model infeasible, or let the variable sit at a bound.
            raise ModelError(
                f"{name!r} is in a logical constraint, but its bounds allow neither 0 nor 1: "
                "use a binary variable"
            )
        if is_binary or kind == GRB.BINARY:
            lower, upper = max(lower, 0), min(upper, 1)
        if kind not in (GRB.SEMICONT, GRB.SEMIINT):
            return encoder.variable(name, lower, upper, integer=is_binary or kind != GRB.CONTINUOUS)
        with encoder.named_after(name):
            if kind == GRB.SEMICONT:
                raise unsupported("a semi-continuous variable")
            # A semi-integer variable is 0, or an integer within its bounds.
            column = encoder.variable(name, min(lower, 0), max(upper, 0))
            encoder.require(Within(column, [(0, 0), (lower, upper)]))
        return column

    def _add_functions(self) -> None:
        """Add the general constraints other than indicators, each after those that it depends on.

        A result's range is known only once its constraint is written. So passes are repeated over
        those whose arguments are discrete, then over those whose arguments are bounded, and then
        over the rest.
        """
        propagator = self._encoder.propagator

        def is_bounded(argument: Linear) -> bool:
            return all(map(math.isfinite, propagator.bounds(argument)))

        def is_discrete(argument: Linear) -> bool:
            return is_bounded(argument) and propagator.grid(argument) is not None

        waiting = [each for each in self._general if each.kind != GRB.GENCONSTR_INDICATOR]
        for is_ready in (is_discrete, is_bounded, lambda _: True):
            count = None
            while count != len(waiting):  # until a pass adds none
                count = len(waiting)
                candidates = waiting
                waiting = []
                for function in candidates:
                    if all(map(is_ready, self._arguments(function))):
                        self._add_function(function)
                    else:
                        waiting.append(function)

    def _arguments(self, function: _General) -> list[Linear]:
        kind = function.kind
        parts = function.parts
        listed = [parts[1]] if kind == GRB.GENCONSTR_ABS else parts[1]
        arguments = [self._variables[variable.index] for variable in listed]
        if kind in (GRB.GENCONSTR_MAX, GRB.GENCONSTR_MIN) and abs(parts[2]) < _NO_BOUND:
            arguments.append(constant(parts[2]))
        return arguments

    def _add_function(self, function: _General) -> None:
        encoder = self._encoder
        arguments = self._arguments(function)
        with encoder.named_after(function.name):
            match function.kind:
                case GRB.GENCONSTR_AND:
                    result = encoder.reify(Every(arguments))
                case GRB.GENCONSTR_OR:
                    result = encoder.reify(Some(arguments))
                case GRB.GENCONSTR_ABS:
                    result = functions.absolute(encoder, arguments[0])
                case GRB.GENCONSTR_MAX:
                    result = functions.maximum(encoder, arguments)
                case _:
                    result = functions.minimum(encoder, arguments)
            encoder.add_row(self._variables[function.parts[0].index] - result, low=0, high=0)

    def _add_indicator(
        self, name: str, switch: Any, value: bool, left: Any, sense: str, right: float
    ) -> None:
        literal = self._variables[switch.index]
        with self._encoder.named_after(name):
            row = between(self._sum(left), *_sides(sense, right))
            self._encoder.require(row, when=[literal if value else 1 - literal])

    def _sum(self, expression: Any) -> Linear:
        terms = []
        columns = self._variables
        if isinstance(expression, gurobipy.QuadExpr):
            for k in range(expression.size()):
                factors = [columns[x.index] for x in (expression.getVar1(k), expression.getVar2(k))]
                product = functions.product(self._encoder, factors)
                terms.append((number(expression.getCoeff(k)), product))
            expression = expression.getLinExpr()
        for k in range(expression.size()):
            terms.append((number(expression.getCoeff(k)), columns[expression.getVar(k).index]))
        return weighted(terms) + number(expression.getConstant())


def _general(problem: Any, constraint: Any) -> _General:
    name = constraint.GenConstrName
    kind = constraint.GenConstrType
    if kind not in _GETTERS:
        types = {getattr(GRB, each): each for each in dir(GRB) if each.startswith("GENCONSTR_")}
        raise unsupported(f"Gurobi's {types.get(kind, kind)} constraint ({name})")
    return _General(name, kind, getattr(problem, _GETTERS[kind])(constraint))


def _refuse_other_features(problem: Any) -> None:
    for feature, is_used in (
        ("an SOS constraint", problem.NumSOS),
        ("a piecewise-linear objective", problem.NumPWLObjVars),
        ("a model with several objectives", problem.IsMultiObj),
        ("a model with scenarios", problem.NumScenarios),
    ):
        if is_used:
            raise unsupported(feature)
    if problem.Params.LazyConstraints:
        raise ModelError(
            "the model has LazyConstraints=1, and truedraw cannot see the constraints that a "
            "callback adds: add them all to the model, and then set LazyConstraints to 0"
        )


def _bound(value: float) -> float:
    return number(value) if abs(value) < _NO_BOUND else math.copysign(math.inf, value)


def _sides(sense: str, right: float) -> Span:
    low = -math.inf if sense == GRB.LESS_EQUAL else _bound(right)
    high = math.inf if sense == GRB.GREATER_EQUAL else _bound(right)
    return low, high

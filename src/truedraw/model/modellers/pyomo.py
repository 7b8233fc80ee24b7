"""Pyomo: algebraic and logical constraints, and the disjunctions of Pyomo.GDP."""

import math
from collections.abc import Iterable
from typing import Any

import pyomo.core as pyo
from pyomo.core import expr
from pyomo.core.base.block import BlockData
from pyomo.core.base.boolean_var import BooleanVarData
from pyomo.core.base.indexed_component import IndexedComponent
from pyomo.core.base.indexed_component_slice import IndexedComponent_slice
from pyomo.core.base.var import VarData
from pyomo.core.expr import logical_expr, numeric_expr
from pyomo.gdp import Disjunct, Disjunction
from pyomo.repn import generate_standard_repn

from truedraw._errors import ModelError
from truedraw.model.core import Model
from truedraw.model.logic import constraints, functions
from truedraw.model.logic.conditions import (
    Condition,
    Every,
    Some,
    among,
    at_least,
    at_most,
    between,
    equal,
    implies,
    less,
    negation,
)
from truedraw.model.logic.encoder import Encoder
from truedraw.model.logic.linear import FALSE, Linear, constant, number, total, weighted
from truedraw.model.modellers.protocol import Reference, not_a_model, unsupported

_READ = (pyo.Constraint, pyo.LogicalConstraint, Disjunction, Disjunct, pyo.Objective, pyo.Block)
# These say nothing about which points are feasible.
_PASSIVE = {
    *("Var", "BooleanVar", "Param", "Set", "SetOf", "RangeSet", "Expression", "Suffix", "Port"),
    *("BuildAction", "BuildCheck", "ExternalFunction"),
}


class Adapter:
    def read(self, problem: Any) -> Model:
        if not isinstance(problem, BlockData):
            raise not_a_model(problem, "a ConcreteModel or a Block of pyomo.environ")
        if not problem.parent_component().is_constructed():
            raise ModelError("this Pyomo model is abstract: pass its create_instance()")
        try:
            return _Reader().model(problem)
        except ModelError:
            raise
        except (ValueError, ArithmeticError) as error:
            raise ModelError(f"Pyomo cannot evaluate the model: {error}") from None

    def reference(self, thing: Any) -> Reference | None:
        if isinstance(thing, VarData | BooleanVarData):
            return Reference(_carrier(thing).name)
        return None

    def members(self, thing: Any) -> Any:
        if isinstance(thing, IndexedComponent_slice):
            return list(thing)
        is_indexed = isinstance(thing, IndexedComponent) and thing.is_indexed()
        return dict(thing.items()) if is_indexed else None

    def variables(self, problem: Any) -> dict[str, Any]:
        found: dict[str, list[Any]] = {}
        for variable in _declared(problem.model(), active=None):
            found.setdefault(_carrier(variable).name, []).append(variable)
        return found

    def assign(self, problem: Any, values: Iterable[tuple[Any, float]]) -> None:
        for variables, value in values:
            for variable in variables:
                is_boolean = isinstance(variable, BooleanVarData)
                if not variable.fixed:
                    variable.set_value(bool(value) if is_boolean else value, skip_validation=True)


class _Reader:
    def __init__(self) -> None:
        self._encoder = Encoder()
        self._columns: dict[int, Linear] = {}
        # Constraints that need big-M values wait until the plain rows have narrowed the ranges.
        self._later: list[tuple[Any, list[Linear]]] = []

    def model(self, problem: Any) -> Model:
        encoder = self._encoder
        for variable in _declared(problem, active=True):
            column = self._column(variable)
            if variable.fixed and _carrier(variable) is not variable:
                with encoder.at(f"the fixed value of {variable.name}"):
                    encoder.require(equal(column, number(pyo.value(variable))))
        self._add_block(problem, [])
        for constraint, when in self._later:
            with encoder.at(constraint.name):
                encoder.require(self._constraint(constraint), when)
        objectives = list(problem.component_data_objects(pyo.Objective, active=True))
        if len(objectives) > 1:
            names = " and ".join(each.name for each in objectives[:2])
            raise ModelError(f"the objectives {names} are both active: deactivate all but one")
        with encoder.at("the objective"):
            objective = self._value(objectives[0].expr) if objectives else FALSE
            return encoder.model(objective, any(o.sense == pyo.maximize for o in objectives))

    def _add_block(self, block: Any, when: list[Linear]) -> None:
        """`when` holds the indicator of the disjunct that the block is in, if there is one."""
        for component in block.component_objects(active=True):
            kind = component.ctype
            if kind not in _READ and kind.__name__ not in _PASSIVE:
                raise unsupported(f"Pyomo's {kind.__name__} ({component.name})")
        for constraint in block.component_data_objects(pyo.Constraint, active=True):
            with self._encoder.at(constraint.name):
                form = None if when else _form(constraint.body)
                if form is not None and form.is_linear():
                    self._encoder.add_row(self._polynomial(form), *_bounds(constraint))
                else:
                    self._later.append((constraint, when))
        for each in block.component_data_objects((pyo.LogicalConstraint, Disjunction), active=True):
            self._later.append((each, when))
        for disjunct in block.component_data_objects(Disjunct, active=True):
            indicator = self._column(disjunct.indicator_var)
            with self._encoder.at(disjunct.name):
                self._encoder.require(Every(when), [indicator])  # chosen only with its parent
            self._add_block(disjunct, [indicator])

    def _column(self, variable: Any) -> Linear:
        encoder = self._encoder
        variable = _carrier(variable)
        if id(variable) in self._columns:
            return self._columns[id(variable)]
        name = variable.name
        is_boolean = isinstance(variable, BooleanVarData)
        lower, upper = (0, 1) if is_boolean else _bounds(variable)
        integer = is_boolean or variable.is_integer()
        values = None
        if variable.fixed:
            if variable.value is None:
                raise ModelError(f"{name!r} is fixed, but has no value: give it one")
            lower = upper = number(variable.value)
            integer = isinstance(lower, int)
        elif not integer and (variable.domain.isfinite() or not variable.is_continuous()):
            values = list(map(number, variable.domain)) if variable.domain.isfinite() else None
            if values is None or not all(isinstance(value, int) for value in values):
                raise unsupported(f"the domain of {name!r}, which is not a finite set of integers,")
            integer = True
        column = self._columns[id(variable)] = encoder.variable(name, lower, upper, integer)
        if values is not None:
            with encoder.at(f"the domain of {name}"):
                encoder.require(among(column, values))
        return column

    def _constraint(self, constraint: Any) -> Condition:
        if constraint.ctype is Disjunction:
            chosen = total(self._column(each.indicator_var) for each in constraint.disjuncts)
            return equal(chosen, 1) if constraint.xor else at_least(chosen, 1)
        if constraint.ctype is pyo.LogicalConstraint:
            return self._condition(constraint.expr)
        low, high = _bounds(constraint)
        if isinstance(constraint.body, numeric_expr.AbsExpression) and low <= 0:
            return between(self._value(constraint.body.args[0]), -high, high)
        return between(self._value(constraint.body), low, high)

    def _condition(self, node: Any) -> Condition:
        if isinstance(node, BooleanVarData):
            return self._column(node)
        if not hasattr(node, "args"):
            return constant(bool(pyo.value(node)))
        encoder = self._encoder
        args = node.args
        match node:
            case logical_expr.AndExpression():
                return Every([self._condition(each) for each in args])
            case logical_expr.OrExpression():
                return Some([self._condition(each) for each in args])
            case logical_expr.NotExpression():
                return negation(self._condition(args[0]))
            case logical_expr.ImplicationExpression():
                return implies(self._condition(args[0]), self._condition(args[1]))
            case logical_expr.XorExpression():
                return equal(self._count(args), 1)
            case logical_expr.EquivalenceExpression():
                return equal(self._count(args[:1]), self._count(args[1:]))
            case logical_expr.ExactlyExpression():
                return equal(self._count(args[1:]), self._value(args[0]))
            case logical_expr.AtMostExpression():
                return at_most(self._count(args[1:]), self._value(args[0]))
            case logical_expr.AtLeastExpression():
                return at_least(self._count(args[1:]), self._value(args[0]))
            case logical_expr.AllDifferentExpression():
                return constraints.all_different(encoder, self._values(args))
            case expr.EqualityExpression():
                return equal(*self._values(args))
            case expr.NotEqualExpression():
                return constraints.different(encoder, *self._values(args))
            case expr.InequalityExpression():
                return (less if node.strict else at_most)(*self._values(args))
            case expr.RangedExpression():
                sides = self._values(args)
                compare = [less if strict else at_most for strict in node.strict]
                return Every([compare[k](sides[k], sides[k + 1]) for k in range(2)])
        if node.is_named_expression_type():
            return self._condition(node.expr)
        raise unsupported(f"Pyomo's {type(node).__name__} as a condition")

    def _count(self, conditions: Iterable[Any]) -> Linear:
        return total(self._encoder.truth(self._condition(each)) for each in conditions)

    def _values(self, nodes: Iterable[Any]) -> list[Linear]:
        return [self._value(node) for node in nodes]

    def _value(self, node: Any) -> Linear:
        form = _form(node)
        return self._nonlinear(node) if form is None else self._polynomial(form)

    def _polynomial(self, form: Any) -> Linear:
        terms = list(zip(form.linear_coefs, map(self._column, form.linear_vars), strict=True))
        for coefficient, pair in zip(form.quadratic_coefs, form.quadratic_vars, strict=True):
            factors = [self._column(variable) for variable in pair]
            terms.append((coefficient, functions.product(self._encoder, factors)))
        return weighted((number(a), x) for a, x in [*terms, (form.constant, constant(1))])

    def _nonlinear(self, node: Any) -> Linear:
        encoder = self._encoder
        args = node.args
        match node:
            case numeric_expr.SumExpression():
                return total(self._values(args))
            case numeric_expr.NegationExpression():
                return -self._value(args[0])
            case numeric_expr.ProductExpression():
                return functions.product(encoder, self._values(args))
            case numeric_expr.DivisionExpression() if pyo.is_fixed(args[1]):
                return self._value(args[0]) * number(1 / pyo.value(args[1]))
            case numeric_expr.PowExpression() if pyo.is_fixed(args[1]):
                if isinstance(power := number(pyo.value(args[1])), int) and power >= 0:
                    return functions.product(encoder, [self._value(args[0])] * power)
            case numeric_expr.AbsExpression():
                return functions.absolute(encoder, self._value(args[0]))
            case numeric_expr.MaxExpression():
                return functions.maximum(encoder, self._values(args))
            case numeric_expr.MinExpression():
                return functions.minimum(encoder, self._values(args))
            case numeric_expr.Expr_ifExpression():
                condition = self._condition(args[0])
                return functions.if_then_else(encoder, condition, *self._values(args[1:]))
            case logical_expr.CountIfExpression():
                return self._count(args)
        if node.is_named_expression_type():
            return self._value(node.expr)
        raise unsupported(f"the nonlinear function {node.getname()!r}")


def _form(node: Any) -> Any:
    """Pyomo's coefficients of an expression of degree 2 at most, and None for any other."""
    if node is None:
        raise ModelError("an expression has no value: give it one")
    degree = pyo.polynomial_degree(node)
    return None if degree is None or degree > 2 else generate_standard_repn(node)


def _declared(block: Any, active: bool | None) -> Any:
    inside = (pyo.Block, Disjunct)
    return block.component_data_objects(
        (pyo.Var, pyo.BooleanVar), active=active, descend_into=inside
    )


def _carrier(variable: Any) -> Any:
    """A Boolean variable that is linked to a binary one is that variable."""
    binary = variable.get_associated_binary() if isinstance(variable, BooleanVarData) else None
    return variable if binary is None else binary


def _bounds(thing: Any) -> tuple[float, float]:
    lower, upper = thing.lb, thing.ub
    return (
        -math.inf if lower is None else number(lower),
        math.inf if upper is None else number(upper),
    )

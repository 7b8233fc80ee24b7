"""Pyomo's numeric and logical expressions, as sums and conditions."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import pyomo.core as pyo
from pyomo.core import expr
from pyomo.core.base.boolean_var import BooleanVarData
from pyomo.core.expr import logical_expr, numeric_expr
from pyomo.repn import generate_standard_repn

from truedraw._errors import ModelError
from truedraw.model.logic import constraints, functions
from truedraw.model.logic.conditions import (
    Condition,
    Every,
    Some,
    at_least,
    at_most,
    equal,
    implies,
    less,
    negation,
)
from truedraw.model.logic.encoder import Encoder
from truedraw.model.logic.linear import ZERO, Linear, constant, number, total, weighted
from truedraw.model.modellers.protocol import unsupported


class Expressions:
    """Translates expressions, each with the meaning that `pyo.value` gives it.

    `column` returns the column of a Pyomo variable.
    """

    def __init__(self, encoder: Encoder, column: Callable[[Any], Linear]) -> None:
        self._encoder = encoder
        self._column = column

    def condition(self, node: Any) -> Condition:
        if isinstance(node, BooleanVarData):
            return constant(pyo.value(node)) if node.fixed else self._column(node)
        if not pyo.is_potentially_variable(node):
            return constant(bool(pyo.value(node)))
        if node.is_named_expression_type():
            return self.condition(node.expr)
        if node.is_numeric_type():  # as in Python, a number is true unless it is 0
            return negation(equal(self.value(node), 0))
        encoder = self._encoder
        args = node.args
        match node:
            case logical_expr.AndExpression():
                return Every([self.condition(each) for each in args])
            case logical_expr.OrExpression():
                return Some([self.condition(each) for each in args])
            case logical_expr.NotExpression():
                return negation(self.condition(args[0]))
            case logical_expr.ImplicationExpression():
                return implies(self.condition(args[0]), self.condition(args[1]))
            case logical_expr.XorExpression():
                return equal(self._count(args), 1)
            case logical_expr.EquivalenceExpression():
                return equal(self._count(args[:1]), self._count(args[1:]))
            case logical_expr.ExactlyExpression():
                return equal(self._count(args[1:]), self.value(args[0]))
            case logical_expr.AtMostExpression():
                return at_most(self._count(args[1:]), self.value(args[0]))
            case logical_expr.AtLeastExpression():
                return at_least(self._count(args[1:]), self.value(args[0]))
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
        raise unsupported(f"Pyomo's {type(node).__name__} as a condition")

    def value(self, node: Any) -> Linear:
        """A numeric expression as a linear one, with auxiliary variables for nonlinear parts."""
        form = polynomial_form(node)
        return self._function(node) if form is None else self.polynomial(form)

    def polynomial(self, form: Any) -> Linear:
        """The result of `polynomial_form` as a linear expression, with its products linearised."""
        terms = list(zip(form.linear_coefs, map(self._column, form.linear_vars), strict=True))
        for coefficient, pair in zip(form.quadratic_coefs, form.quadratic_vars, strict=True):
            factors = [self._column(variable) for variable in pair]
            terms.append((coefficient, functions.product(self._encoder, factors)))
        return weighted((number(a), x) for a, x in [*terms, (form.constant, constant(1))])

    def _function(self, node: Any) -> Linear:
        """An expression that has no `polynomial_form`, as a sum of variables and helpers."""
        if node.is_named_expression_type():
            return self.value(node.expr)
        if not node.is_numeric_type():
            return self._count([node])
        encoder = self._encoder
        args = node.args
        match node:
            case numeric_expr.SumExpression():
                return total(self._values(args))
            case numeric_expr.NegationExpression():
                return -self.value(args[0])
            case numeric_expr.ProductExpression() if any(map(_is_zero, args)):
                return ZERO  # a parameter of 0 may switch off a term that cannot be read
            case numeric_expr.ProductExpression():
                return functions.product(encoder, self._values(args))
            case numeric_expr.DivisionExpression():
                dividend, divisor = self._values(args)
                if not divisor.terms:
                    return dividend * number(1 / divisor.constant)
            case numeric_expr.PowExpression() if _is_zero(args[1]):
                return constant(1)
            case numeric_expr.PowExpression():
                base, power = self._values(args)
                if not base.terms and not power.terms:
                    return constant(math.pow(base.constant, power.constant))
                if not power.terms and _is_natural(power.constant):
                    return functions.product(encoder, [base] * int(power.constant))
            case numeric_expr.AbsExpression():
                return functions.absolute(encoder, self.value(args[0]))
            case numeric_expr.MaxExpression():
                return functions.maximum(encoder, self._values(args))
            case numeric_expr.MinExpression():
                return functions.minimum(encoder, self._values(args))
            case numeric_expr.Expr_ifExpression():
                return self._branch(*args)
            case logical_expr.CountIfExpression():
                return self._count(args)
        raise unsupported(f"the nonlinear function {node.getname()!r}")

    def _branch(self, condition: Any, then: Any, otherwise: Any) -> Linear:
        """An if-then-else. A branch that is never taken is not read, since it may be undefined."""
        holds = self._count([condition])
        if not holds.terms:
            return self.value(then if holds.constant else otherwise)
        return functions.if_then_else(self._encoder, holds, *self._values([then, otherwise]))

    def _count(self, conditions: Iterable[Any]) -> Linear:
        """How many of the conditions hold."""
        return total(self._encoder.reify(self.condition(each)) for each in conditions)

    def _values(self, nodes: Iterable[Any]) -> list[Linear]:
        return [self.value(node) for node in nodes]


def polynomial_form(node: Any) -> Any:
    """Pyomo's coefficients of an expression of degree 2 at most, and None for any other."""
    if _degree(node) > 2:
        return None
    form = generate_standard_repn(node)
    return form if form.nonlinear_expr is None else None


def _degree(node: Any) -> float:
    """The degree as a polynomial, or infinity.

    Pyomo's own `polynomial_degree` and `is_fixed` fail on logical parts, or take them as constant.
    """
    if node is None:
        raise ModelError("an expression has no value: give it one")
    if not pyo.is_potentially_variable(node):
        return 0
    if node.is_named_expression_type():
        return _degree(node.expr)
    if not node.is_numeric_type():
        return math.inf
    if node.is_variable_type():
        return 0 if node.fixed else 1
    args = node.args
    match node:
        case numeric_expr.LinearExpression():
            return 1 if any(map(_degree, args)) else 0
        case numeric_expr.SumExpression() | numeric_expr.NegationExpression():
            return max(map(_degree, args), default=0)
        case numeric_expr.ProductExpression():
            return sum(map(_degree, args))
        case numeric_expr.DivisionExpression() if not _degree(args[1]):
            return _degree(args[0])
        case numeric_expr.PowExpression() if not _degree(args[1]):
            base, power = _degree(args[0]), pyo.value(args[1])
            if not base or (math.isfinite(base) and _is_natural(power)):
                return float(base * power)
        case numeric_expr.Expr_ifExpression() if not _degree(args[0]):
            return _degree(args[1] if pyo.value(args[0]) else args[2])
        case numeric_expr.UnaryFunctionExpression() | numeric_expr.ExternalFunctionExpression():
            if not any(map(_degree, args)):
                return 0
    return math.inf


def _is_zero(node: Any) -> bool:
    return not _degree(node) and not pyo.value(node)


def _is_natural(value: float) -> bool:
    return value >= 0 and float(value).is_integer()

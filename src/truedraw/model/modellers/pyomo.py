"""Pyomo: algebraic and logical constraints, and the disjunctions of Pyomo.GDP.

The plain linear rows go to the `Encoder` first, since they narrow the ranges from which it takes
big-M values. A *column* here is a variable as a one-term `Linear` expression, and `when` lists the
indicators that must all be 1 for a constraint to be enforced.
"""

import math
from collections.abc import Iterable
from typing import Any

import pyomo.core as pyo
from pyomo.core.base.block import BlockData
from pyomo.core.base.boolean_var import BooleanVarData
from pyomo.core.base.indexed_component import IndexedComponent
from pyomo.core.base.indexed_component_slice import IndexedComponent_slice
from pyomo.core.base.var import VarData
from pyomo.core.expr import numeric_expr
from pyomo.gdp import Disjunct, Disjunction

from truedraw._errors import ModelError
from truedraw._limits import Limits
from truedraw.model.core import Model
from truedraw.model.logic.conditions import Condition, among, at_least, between, equal
from truedraw.model.logic.encoder import Encoder
from truedraw.model.logic.linear import ZERO, Linear, number, total
from truedraw.model.modellers.protocol import Reference, not_a_model, unsupported
from truedraw.model.modellers.pyomo_expressions import Expressions, polynomial_form

_SUPPORTED = (
    pyo.Constraint,
    pyo.LogicalConstraint,
    Disjunction,
    Disjunct,
    pyo.Objective,
    pyo.Block,
)
_CONTAINERS = (pyo.Block, Disjunct)
# These say nothing about which points are feasible.
_PASSIVE = {
    *("Var", "BooleanVar", "Param", "Set", "SetOf", "RangeSet", "Expression", "Suffix", "Port"),
    *("BuildAction", "BuildCheck", "ExternalFunction"),
}


class Adapter:
    """Reads a Pyomo model, names its variables as columns, and writes a sample back into it."""

    def read(self, problem: Any, limits: Limits) -> Model:
        if not isinstance(problem, BlockData):
            raise not_a_model(problem, "a ConcreteModel or a Block of pyomo.environ")
        if not problem.parent_component().is_constructed():
            raise ModelError("this Pyomo model is abstract: pass its create_instance()")
        if not problem.active:  # Pyomo would list none of its variables or constraints
            raise ModelError(f"the block {problem.name} is deactivated: call its activate() first")
        try:
            return _Reader(limits).model(problem)
        except ModelError:
            raise
        except (ValueError, ArithmeticError) as error:
            reason = str(error) or type(error).__name__
            raise ModelError(f"Pyomo cannot evaluate the model: {reason}") from None

    def reference(self, thing: Any) -> Reference | None:
        if isinstance(thing, VarData | BooleanVarData):
            return Reference(_underlying(thing).name)
        return None

    def members(self, thing: Any) -> Any:
        if isinstance(thing, IndexedComponent_slice):
            return list(thing)
        is_indexed = isinstance(thing, IndexedComponent) and thing.is_indexed()
        return dict(thing.items()) if is_indexed else None

    def variables(self, problem: Any) -> dict[str, Any]:
        """Each column's name, with the variables that share it: a binary, and its Boolean."""
        found: dict[str, list[Any]] = {}
        for variable in _declared(problem.model(), active=None):
            found.setdefault(_underlying(variable).name, []).append(variable)
        return found

    def assign(self, problem: Any, values: Iterable[tuple[Any, float]]) -> None:
        for variables, value in values:
            for variable in variables:
                is_boolean = isinstance(variable, BooleanVarData)
                if not variable.fixed:
                    variable.set_value(bool(value) if is_boolean else value, skip_validation=True)


class _Reader:
    """Translates one model for an `Encoder`, which writes its constraints as linear rows."""

    def __init__(self, limits: Limits) -> None:
        self._encoder = Encoder(limits)
        self._expressions = Expressions(self._encoder, self._column)
        self._columns: dict[int, Linear] = {}
        self._disjuncts_read: set[int] = set()
        self._blocks_read: list[tuple[Any, list[Linear]]] = []  # each with its `when`
        # Constraints that need big-M values wait until the plain rows have narrowed the ranges.
        self._deferred: list[tuple[Any, list[Linear]]] = []

    def model(self, problem: Any) -> Model:
        encoder = self._encoder
        for variable in _declared(problem, active=True):
            column = self._column(variable)
            # Fixing a Boolean need not fix the binary that it is linked to, which owns the column.
            if variable.fixed and _underlying(variable) is not variable:
                with encoder.named_after(f"the fixed value of {variable.name}"):
                    encoder.require(equal(column, number(pyo.value(variable))))
        self._add_block(problem, when=[])
        self._add_loose_disjuncts()
        for constraint, when in self._deferred:
            with encoder.named_after(constraint.name):
                encoder.require(self._constraint(constraint), when)
        objectives = list(problem.component_data_objects(pyo.Objective, active=True))
        if len(objectives) > 1:
            names = " and ".join(each.name for each in objectives[:2])
            raise ModelError(f"the objectives {names} are both active: deactivate all but one")
        with encoder.named_after("the objective"):
            objective = self._expressions.value(objectives[0].expr) if objectives else ZERO
            return encoder.model(
                objective, maximise=any(o.sense == pyo.maximize for o in objectives)
            )

    def _add_block(self, block: Any, when: list[Linear]) -> None:
        """Add or defer a block's constraints, which hold where all indicators in `when` are 1."""
        self._blocks_read.append((block, when))
        for component in block.component_objects(active=True):
            kind = component.ctype
            if kind not in _SUPPORTED and kind.__name__ not in _PASSIVE:
                raise unsupported(f"Pyomo's {kind.__name__} ({component.name})")
            if kind is pyo.Objective and when:
                raise ModelError(f"the objective {component.name} is in a disjunct: move it out")
        for constraint in block.component_data_objects(pyo.Constraint, active=True):
            with self._encoder.named_after(constraint.name):
                form = None if when else polynomial_form(constraint.body)
                if form is not None and form.is_linear():
                    self._encoder.add_row(self._expressions.polynomial(form), *_bounds(constraint))
                else:
                    self._deferred.append((constraint, when))
        for each in block.component_data_objects((pyo.LogicalConstraint, Disjunction), active=True):
            self._deferred.append((each, when))
        for disjunction in block.component_data_objects(Disjunction, active=True):
            for disjunct in disjunction.disjuncts:
                self._add_disjunct(disjunct, when)

    def _add_disjunct(self, disjunct: Any, when: list[Linear]) -> None:
        """Add a disjunct's constraints.

        As in `gdp.bigm`, they are enforced if it and all the disjuncts around its disjunction are
        chosen. So an inner indicator is free where an outer one is 0. It makes no difference if the
        disjunct is declared on a deactivated block, though `gdp.bigm` in Pyomo 6.11 then loses the
        constraints of the disjuncts nested in it.
        """
        self._disjuncts_read.add(id(disjunct))
        indicator = self._column(disjunct.indicator_var)
        if any(indicator is outer for outer in when):
            raise ModelError(f"the disjunct {disjunct.name} is nested in itself")
        if disjunct.active:
            self._add_block(disjunct, [*when, indicator])
        elif not disjunct.indicator_var.fixed or disjunct.indicator_var.value:
            raise ModelError(
                f"the disjunct {disjunct.name} is deactivated, but may be chosen: activate it, or "
                "fix its indicator_var to False"
            )

    def _add_loose_disjuncts(self) -> None:
        """Add the disjuncts that no active disjunction lists.

        Each is enforced where it is chosen, and the block that declares it is enforced.
        """
        while unread := self._unread_disjuncts():
            # Those that a disjunction within another lists are added along with that other.
            listed = {id(each) for disjunct, _ in unread for each in _listed_within(disjunct)}
            loose = [(disjunct, when) for disjunct, when in unread if id(disjunct) not in listed]
            for disjunct, when in loose or unread:  # none is loose only if they list each other
                self._add_disjunct(disjunct, when)

    def _unread_disjuncts(self) -> list[tuple[Any, list[Linear]]]:
        return [
            (disjunct, when)
            for block, when in self._blocks_read
            for disjunct in block.component_data_objects(Disjunct, active=True)
            if id(disjunct) not in self._disjuncts_read
        ]

    def _column(self, variable: Any) -> Linear:
        """The variable's column, which is added at its first use."""
        encoder = self._encoder
        variable = _underlying(variable)
        if id(variable) in self._columns:
            return self._columns[id(variable)]
        name = variable.name
        is_boolean = isinstance(variable, BooleanVarData)
        lower, upper = (0, 1) if is_boolean else _bounds(variable)
        integer = is_boolean or variable.is_integer()
        values = None  # those of a finite domain, if it is not a range of integers
        if variable.fixed:
            if variable.value is None:
                raise ModelError(f"{name!r} is fixed, but has no value: give it one")
            lower = upper = number(variable.value)  # an int if it is whole, whatever the domain
            integer = isinstance(lower, int)
        elif not integer and (variable.domain.isfinite() or not variable.is_continuous()):
            values = list(map(number, variable.domain)) if variable.domain.isfinite() else None
            if values is None or not all(isinstance(value, int) for value in values):
                raise unsupported(f"the domain of {name!r}, which is not a finite set of integers,")
            integer = True
        column = self._columns[id(variable)] = encoder.variable(name, lower, upper, integer)
        if values is not None:
            with encoder.named_after(f"the domain of {name}"):
                encoder.require(among(column, values))
        return column

    def _constraint(self, constraint: Any) -> Condition:
        if constraint.ctype is Disjunction:
            chosen = total(self._column(each.indicator_var) for each in constraint.disjuncts)
            return equal(chosen, 1) if constraint.xor else at_least(chosen, 1)
        if constraint.ctype is pyo.LogicalConstraint:
            return self._expressions.condition(constraint.expr)
        low, high = _bounds(constraint)
        if isinstance(constraint.body, numeric_expr.AbsExpression) and low <= 0:
            # |x| ≤ high is −high ≤ x ≤ high, which needs no auxiliary variable.
            return between(self._expressions.value(constraint.body.args[0]), -high, high)
        return between(self._expressions.value(constraint.body), low, high)


def _declared(block: Any, active: bool | None) -> Any:
    """The variables of a block and all within it. With `active=None`, deactivated blocks too."""
    return block.component_data_objects(
        (pyo.Var, pyo.BooleanVar), active=active, descend_into=_CONTAINERS
    )


def _listed_within(block: Any) -> list[Any]:
    """The disjuncts of the active disjunctions in a block, at any depth."""
    disjunctions = block.component_data_objects(Disjunction, active=True, descend_into=_CONTAINERS)
    return [disjunct for disjunction in disjunctions for disjunct in disjunction.disjuncts]


def _underlying(variable: Any) -> Any:
    """The binary variable that a Boolean one is linked to, or else the variable itself."""
    binary = variable.get_associated_binary() if isinstance(variable, BooleanVarData) else None
    return variable if binary is None else binary


def _bounds(thing: Any) -> tuple[float, float]:
    lower, upper = thing.lb, thing.ub
    return (
        -math.inf if lower is None else number(lower),
        math.inf if upper is None else number(upper),
    )

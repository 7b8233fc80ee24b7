"""Read CPMpy's models and variables.

An undefined argument of a global constraint makes that whole constraint false. Where the solver and
`value()` of CPMpy 1.1.1 disagree:

- A condition with an undefined part, directly inside a product, min, max, `abs` or `InDomain`, is
  false, as in the solver. `value()` makes the next condition out false.
- `CumulativeOptional` with a negative capacity and every task absent is false, as in the solver.
- A value listed twice in `Among` or `GlobalCardinalityCount` counts once, as in `value()`.
- `AllEqual` and `LexLessEq` of empty lists are true.
"""

from collections.abc import Iterable
from typing import Any

import cpmpy
import numpy as np
from cpmpy.expressions.core import BoolVal, Expression
from cpmpy.expressions.utils import STAR, flatlist
from cpmpy.expressions.variables import NegBoolView, _NumVarImpl

from truedraw._errors import ModelError
from truedraw._limits import Limits
from truedraw._text import natural_key
from truedraw.model.core import Model
from truedraw.model.logic import constraints, functions, tables
from truedraw.model.logic.conditions import (
    Condition,
    Every,
    Some,
    at_most,
    between,
    equal,
    implies,
    less,
    negation,
)
from truedraw.model.logic.encoder import Encoder
from truedraw.model.logic.linear import ZERO, Linear, constant, number, total, weighted
from truedraw.model.modellers.cpmpy_globals import counting_function, global_constraint
from truedraw.model.modellers.protocol import (
    Declaration,
    Reference,
    not_a_model,
    unsupported,
)


class Adapter:
    """The `Modeller` protocol for CPMpy."""

    def read(self, problem: Any, limits: Limits) -> Model:
        if not isinstance(problem, cpmpy.Model):
            raise not_a_model(problem, "a cpmpy.Model")
        return _Reader(self.variables(problem), limits).model(problem)

    def reference(self, thing: Any) -> Reference | None:
        if isinstance(thing, NegBoolView):
            plain = self.reference(~thing)
            return plain and plain.negated()
        if isinstance(thing, _NumVarImpl):
            return Reference(thing.name, declared=Declaration(thing.lb, thing.ub, integer=True))
        return None

    def members(self, thing: Any) -> Any:
        return np.asarray(thing) if isinstance(thing, np.ndarray) else None

    def variables(self, problem: Any) -> dict[str, Any]:
        """The variables in a constraint or the objective. CPMpy knows each by its name."""
        found: dict[str, Any] = {}
        seen: set[int] = set()
        waiting = [problem.constraints, getattr(problem.objective_, "vars", problem.objective_)]
        while waiting:
            node = waiting.pop()
            if isinstance(node, _NumVarImpl):
                node = ~node if isinstance(node, NegBoolView) else node
                if found.setdefault(node.name, node).get_bounds() != node.get_bounds():
                    raise ModelError(f"two variables are named {node.name!r}: rename one")
            elif isinstance(node, np.ndarray):
                waiting.extend(node.flat if node.dtype == object else ())
            elif isinstance(node, list | tuple):
                waiting.extend(node)
            elif isinstance(node, Expression) and id(node) not in seen:
                seen.add(id(node))
                waiting.extend(node.args)
        return {name: found[name] for name in sorted(found, key=natural_key)}

    def assign(self, problem: Any, values: Iterable[tuple[Any, float]]) -> None:
        for variable, value in values:
            # CPMpy has no public setter: this is how its own solver interfaces do it.
            variable._value = bool(round(value)) if variable.is_bool() else round(value)


class _Reader:
    """Translates one model for an `Encoder`, which writes its constraints as linear rows."""

    def __init__(self, variables: dict[str, Any], limits: Limits) -> None:
        self._encoder = encoder = Encoder(limits)
        self._variables = {x.name: encoder.variable(x.name, x.lb, x.ub) for x in variables.values()}
        # The conditions for the expressions being read to have a value, such as an index in range.
        self._definedness: list[Condition] = []
        # By a node's id: the node, which keeps that id in use, its value and its definedness.
        self._values: dict[int, tuple[Any, Linear, list[Condition]]] = {}

    def model(self, problem: Any) -> Model:
        encoder = self._encoder
        listed = list(enumerate(flatlist(problem.constraints)))
        listed.sort(key=lambda pair: not _narrows_one_variable(pair[1]))
        for index, constraint in listed:
            with encoder.named_after(f"{getattr(constraint, 'name', constraint)} #{index}"):
                encoder.require(self._condition(constraint))
        with encoder.named_after("the objective"):
            objective = ZERO if problem.objective_ is None else self._value(problem.objective_)
            encoder.require(Every(self._definedness))
            return encoder.model(objective, maximise=problem.objective_is_min is False)

    def _condition(self, node: Any) -> Condition:
        """The node as a condition.

        As in CPMpy, an undefined expression makes the nearest condition around it false.
        """
        if isinstance(node, _NumVarImpl | BoolVal) or not isinstance(node, Expression):
            return self._value(node)
        outer = self._definedness
        self._definedness = []
        condition = self._condition_if_defined(node)
        definedness = self._definedness
        self._definedness = outer
        return Every([*definedness, condition]) if definedness else condition

    def _condition_if_defined(self, node: Any) -> Condition:
        """The condition that a Boolean node states, assuming that its arguments are defined."""
        encoder = self._encoder
        args = node.args
        match node.name:
            case "==" | "!=" | "<=" | "<" | ">=" | ">":
                return self._comparison(node.name, *args)
            case "and":
                return Every(self._conditions(args))
            case "or":
                return Some(self._conditions(args))
            case "->":
                return implies(*self._conditions(args))
            case "not":
                return negation(self._condition(args[0]))
            case "ite":
                test, then, otherwise = self._conditions(args)
                holds = encoder.reify(test)
                return Every([implies(holds, then), implies(1 - holds, otherwise)])
            case "xor":
                return constraints.odd(encoder, self._conditions(args))
            case "table" | "short_table" | "negative_table":
                rows = [[None if v == STAR else int(v) for v in row] for row in args[1]]
                allowed = tables.table(encoder, self._items(args[0]), rows)
                return negation(allowed) if node.name == "negative_table" else allowed
            case "regular":
                moves = [(state, value, to) for (state, value), to in node.trans_dict.items()]
                return tables.automaton(encoder, self._items(args[0]), moves, *args[2:])
        condition = global_constraint(encoder, node, self._nested_values)
        if condition is None:
            raise _unsupported(node)
        return condition

    def _comparison(self, operator: str, left: Any, right: Any) -> Condition:
        if operator in (">", ">="):
            operator, left, right = operator.replace(">", "<"), right, left
        compare = less if operator == "<" else at_most
        is_variable = isinstance(left, _NumVarImpl)  # which may be named "max" too
        is_maximum = not is_variable and getattr(left, "name", "") in ("abs", "max")
        if operator in ("<", "<=") and is_maximum:
            # A maximum is below a limit if every item is, which needs no helper. |x| = max(x, −x).
            items = self._items(left.args)
            limit = self._value(right)
            items += [-items[0]] if left.name == "abs" else []
            return Every([compare(item, limit) for item in items])
        first, second = self._value(left), self._value(right)
        if operator == "!=":
            return constraints.different(self._encoder, first, second)
        return equal(first, second) if operator == "==" else compare(first, second)

    def _value(self, node: Any) -> Linear:
        """The node as a linear expression. The conditions for it to be defined are noted."""
        if isinstance(node, NegBoolView):
            return 1 - self._value(~node)
        if isinstance(node, _NumVarImpl):
            return self._variables[node.name]
        if isinstance(node, BoolVal):
            return constant(node.value())
        if not hasattr(node, "name"):
            return constant(node)
        if id(node) not in self._values:  # an expression that is used twice gets its helpers once
            outer = self._definedness
            self._definedness = []
            is_condition = isinstance(node, Expression) and node.is_bool()
            value = (
                self._encoder.reify(self._condition(node)) if is_condition else self._numeric(node)
            )
            self._values[id(node)] = node, value, self._definedness
            self._definedness = outer
        _, value, definedness = self._values[id(node)]
        self._definedness += definedness
        return value

    def _numeric(self, node: Any) -> Linear:
        """A numeric expression, as a sum of variables and helpers."""
        encoder = self._encoder
        if node.name == "floatsum":
            terms = zip(map(number, node.coeffs), self._items(node.vars), strict=True)
            return weighted(terms) + number(node.const)
        args = node.args
        match node.name:
            case "sum":
                return total(self._items(args))
            case "wsum":
                return weighted(zip(map(number, args[0]), self._items(args[1]), strict=True))
            case "sub":
                return self._value(args[0]) - self._value(args[1])
            case "-":
                return -self._value(args[0])
            case "mul":
                return functions.product(encoder, self._items(args))
            case "pow" if args[1] == int(args[1]):
                return functions.product(encoder, [self._value(args[0])] * int(args[1]))
            case "div" | "mod":
                dividend, divisor = self._items(args)
                self._definedness.append(negation(equal(divisor, 0)))
                quotient, remainder = functions.divide(encoder, dividend, divisor)
                return remainder if node.name == "mod" else quotient
            case "min":
                return functions.minimum(encoder, self._items(args))
            case "max":
                return functions.maximum(encoder, self._items(args))
            case "abs":
                return functions.absolute(encoder, self._value(args[0]))
            case "element" | "nd_element":
                return self._element(args[0], self._items(args[1:]))
        count = counting_function(encoder, node, self._nested_values)
        if count is None:
            raise _unsupported(node)
        return count

    def _element(self, array: Any, indices: list[Linear]) -> Linear:
        """array[indices], as an element of the array flattened in row-major order."""
        shape = array.shape if isinstance(array, np.ndarray) else (len(array),)
        position = ZERO
        for size, index in zip(shape, indices, strict=True):
            self._definedness.append(between(index, 0, size - 1))
            position = position * size + index
        return functions.element(self._encoder, self._items(array), position)

    def _conditions(self, nodes: Any) -> list[Condition]:
        return [self._condition(node) for node in flatlist(nodes)]

    def _items(self, nodes: Any) -> list[Linear]:
        return [self._value(node) for node in flatlist(nodes)]

    def _nested_values(self, nodes: Any) -> Any:
        """Lists or arrays, nested in any way, as lists of the same shape that hold their values."""
        if isinstance(nodes, Iterable):
            return [self._nested_values(each) for each in nodes]
        return self._value(nodes)


def _unsupported(node: Any) -> ModelError:
    return unsupported(f"CPMpy's {type(node).__name__} ({node.name})")


def _narrows_one_variable(constraint: Any) -> bool:
    """Whether it narrows one variable. Such constraints go first, and spare the others helpers."""
    if getattr(constraint, "name", "") not in ("==", "!=", "<=", "<", ">=", ">", "indomain"):
        return False
    return isinstance(constraint.args[0], _NumVarImpl) and not isinstance(
        constraint.args[1], Expression
    )

"""OR-Tools CP-SAT. Its cp_model.proto defines each constraint, and the model is read from that.

Where CP-SAT 9.15 disagrees with itself:

- An enforced division by a variable has the points that `solve` accepts, though the list of all
  solutions can lack some.
- An enforced min or max of nothing is refused, since the solver heeds its literal or not by the
  order of the constraints.
"""

import math
import re
from collections.abc import Iterable
from typing import Any

from ortools.sat.python import cp_model

from truedraw._errors import ModelError
from truedraw._limits import Limits
from truedraw.model.core import Model
from truedraw.model.logic import circuits, constraints, functions, scheduling, tables
from truedraw.model.logic.conditions import (
    Condition,
    Every,
    Some,
    Within,
    at_least,
    between,
    equal,
    negation,
)
from truedraw.model.logic.encoder import Encoder
from truedraw.model.logic.linear import (
    FALSE,
    TRUE,
    ZERO,
    Linear,
    Span,
    constant,
    number,
    total,
    weighted,
)
from truedraw.model.logic.scheduling import Task
from truedraw.model.modellers.protocol import Reference, distinct_names, not_a_model, unsupported

_NO_BOUND = 2**63 - 1
_LINEAR_KINDS = ("linear", "bool_or", "bool_and", "at_most_one", "exactly_one", "interval")
_KINDS = (
    *_LINEAR_KINDS,
    *("bool_xor", "all_diff", "element", "table", "automaton", "inverse", "lin_max", "int_prod"),
    *("int_div", "int_mod", "no_overlap", "no_overlap_2d", "cumulative"),
    *("circuit", "routes"),
)
_BODY = re.compile(r"^(\w+) \{", re.MULTILINE)  # in a constraint's text, its only nested message
_MAX_MESSAGE_LENGTH = 300  # characters of CP-SAT's own message


class Adapter:
    """The `Modeller` protocol for CP-SAT."""

    def read(self, problem: Any, limits: Limits) -> Model:
        if not isinstance(problem, cp_model.CpModel):
            raise not_a_model(problem, "a cp_model.CpModel")
        if fault := problem.validate():
            raise ModelError(
                f"CP-SAT finds the model invalid: {' '.join(fault.split())[:_MAX_MESSAGE_LENGTH]}"
            )
        return _Reader(problem.proto, limits).model()

    def reference(self, thing: Any) -> Reference | None:
        if isinstance(thing, cp_model.IntVar):
            if _is_constant(thing.proto):
                return Reference("", offset=thing.proto.domain[0], sign=0)
            return Reference(thing.name, thing.index)
        if hasattr(thing, "negated") and thing.index < 0:  # the negation of a Boolean
            plain = self.reference(thing.negated())
            return plain and plain.negated()
        return None

    def members(self, thing: Any) -> None:
        return None  # CP-SAT has no collection type of its own

    def variables(self, problem: Any) -> dict[str, Any]:
        return {name: index for index, name in enumerate(_names(problem.proto))}

    def assign(self, problem: Any, values: Iterable[tuple[Any, float]]) -> None:
        """Set the values as hints. They replace earlier ones: two for a variable are invalid."""
        earlier = problem.proto.solution_hint
        hints = dict(zip(earlier.vars, earlier.values, strict=True)) | dict(values)
        problem.clear_hints()
        for index, value in hints.items():
            problem.add_hint(problem.get_int_var_from_proto_index(index), round(value))


class _Reader:
    """Translates one model for an `Encoder`, which writes its constraints as linear rows."""

    def __init__(self, proto: Any, limits: Limits) -> None:
        self._proto = proto
        self._encoder = Encoder(limits)
        self._variables: list[Linear] = []
        self._constraints = list(proto.constraints)

    def model(self) -> Model:
        encoder = self._encoder
        proto = self._proto
        names = _names(proto)
        domains = []
        for name, variable in zip(names, proto.variables, strict=True):
            domains.append(domain := _intervals(variable.domain))
            if _is_constant(variable):
                self._variables.append(constant(domain[0][0]))
            else:
                self._variables.append(encoder.variable(name, domain[0][0], domain[-1][1]))
        for name, variable, domain in zip(names, self._variables, domains, strict=True):
            if len(domain) > 1:
                with encoder.named_after(f"the domain of {name}"):
                    encoder.require(Within(variable, domain))
        with encoder.named_after("the assumptions"):
            encoder.require(Every(self._literals(proto.assumptions)))

        kinds = [_kind(constraint) for constraint in self._constraints]
        goes_last = list(map(_needs_ranges, kinds, self._constraints))
        for index in sorted(range(len(kinds)), key=lambda index: goes_last[index]):
            constraint, kind = self._constraints[index], kinds[index]
            with encoder.named_after(constraint.name or f"{kind} #{index}"):
                when = self._literals(constraint.enforcement_literal)
                if when and kind == "lin_max" and not len(constraint.lin_max.exprs):
                    # CP-SAT ignores the literals or not, by the order of the constraints.
                    raise ModelError("the min or max of nothing has no value: give it an item")
                encoder.require(self._condition(kind, getattr(constraint, kind, None)), when)
        with encoder.named_after("the objective"):
            return encoder.model(*self._objective())

    def _objective(self) -> tuple[Linear, bool]:
        """The objective as the user wrote it, and whether it is maximised."""
        if _has(self._proto, "floating_point_objective"):
            goal = self._proto.floating_point_objective
            return self._sum(goal) + goal.offset, goal.maximize
        if not _has(self._proto, "objective"):
            return ZERO, False
        goal = self._proto.objective
        if len(goal.domain):
            self._encoder.require(Within(self._sum(goal), _intervals(goal.domain)))
        # CP-SAT stores a maximised objective negated, with a negative factor. 0 means no factor.
        factor = goal.scaling_factor or 1
        return (self._sum(goal) + goal.offset) * factor, factor < 0

    def _condition(self, kind: str, body: Any) -> Condition:
        """What a constraint states, given its kind and the protobuf message of that kind."""
        encoder = self._encoder
        match kind:
            case "empty":
                return TRUE
            case "linear":
                return Within(self._sum(body), _intervals(body.domain))
            case "bool_or":
                return Some(self._literals(body.literals))
            case "bool_and":
                return Every(self._literals(body.literals))
            case "at_most_one":
                return between(total(self._literals(body.literals)), 0, 1)
            case "exactly_one":
                return equal(total(self._literals(body.literals)), 1)
            case "bool_xor":
                return constraints.odd(encoder, self._literals(body.literals))
            case "all_diff":
                return constraints.all_different(encoder, self._items(body))
            case "element":
                return self._element(body)
            case "table":
                items = self._items(body)
                values = list(body.values)
                rows = [values[i : i + len(items)] for i in range(0, len(values), len(items) or 1)]
                allowed = tables.table(encoder, items, rows)
                return negation(allowed) if body.negated else allowed
            case "automaton":
                columns = body.transition_tail, body.transition_label, body.transition_head
                moves = zip(*columns, strict=True)
                items = self._items(body)
                start = body.starting_state
                return tables.automaton(encoder, items, moves, start, body.final_states)
            case "inverse":
                forward = [self._variable(index) for index in body.f_direct]
                back = [self._variable(index) for index in body.f_inverse]
                return constraints.inverse(encoder, forward, back)
            case "lin_max" | "int_prod" | "int_div" | "int_mod":
                return self._function(kind, self._expression(body.target), self._items(body))
            case "circuit" | "routes":
                ends = zip(body.tails, body.heads, self._literals(body.literals), strict=True)
                cycles = circuits.circuit if kind == "circuit" else circuits.routes
                return cycles(encoder, [circuits.Arc(*each) for each in ends])
            case "interval":
                start, size, end = map(self._expression, (body.start, body.size, body.end))
                return Every([at_least(size, 0), equal(start + size, end)])
            case "no_overlap":
                return scheduling.no_overlap(encoder, self._tasks(body.intervals))
            case "no_overlap_2d":
                sides = self._tasks(body.x_intervals), self._tasks(body.y_intervals)
                return scheduling.no_overlap_2d(encoder, list(zip(*sides, strict=True)))
            case "cumulative":
                tasks = self._tasks(body.intervals)
                capacity = self._expression(body.capacity)
                demands = [self._expression(demand) for demand in body.demands]
                return scheduling.cumulative(encoder, tasks, demands, capacity)
        raise unsupported(f"CP-SAT's {kind} constraint")

    def _element(self, body: Any) -> Condition:
        items = self._items(body)
        if len(body.vars):  # as OR-Tools wrote it before 9.12
            index, target = self._variable(body.index), self._variable(body.target)
        else:
            index, target = map(self._expression, (body.linear_index, body.linear_target))
        chosen = functions.element(self._encoder, items, index)
        return Every([between(index, 0, len(items) - 1), equal(target, chosen)])

    def _function(self, kind: str, target: Linear, items: list[Linear]) -> Condition:
        if kind == "lin_max":
            return equal(target, functions.maximum(self._encoder, items)) if items else FALSE
        if kind == "int_prod":
            return equal(target, functions.product(self._encoder, items))
        quotient, remainder = functions.divide(self._encoder, *items)
        result = quotient if kind == "int_div" else remainder
        return Every([negation(equal(items[1], 0)), equal(target, result)])

    def _tasks(self, indices: Iterable[int]) -> list[Task]:
        tasks = []
        for constraint in map(self._constraints.__getitem__, indices):
            present = self._encoder.reify(Every(self._literals(constraint.enforcement_literal)))
            start = constraint.interval.start
            size = constraint.interval.size
            tasks.append(Task(self._expression(start), self._expression(size), present))
        return tasks

    def _items(self, body: Any) -> list[Linear]:
        """A constraint's arguments. Older releases list variables, and newer ones expressions."""
        variables = [self._variable(index) for index in getattr(body, "vars", ())]
        return variables or [self._expression(each) for each in getattr(body, "exprs", ())]

    def _expression(self, message: Any) -> Linear:
        return self._sum(message) + int(message.offset)

    def _sum(self, message: Any) -> Linear:
        weights = map(number, message.coeffs)
        return weighted(zip(weights, map(self._variable, message.vars), strict=True))

    def _variable(self, index: int) -> Linear:
        """The variable at an index. CP-SAT writes −i − 1 for the negative of variable i."""
        return self._variables[index] if index >= 0 else -self._variables[-index - 1]

    def _literals(self, indices: Iterable[int]) -> list[Linear]:
        """The literals at these indices. CP-SAT writes −i − 1 for the negation of Boolean i."""
        return [self._variables[i] if i >= 0 else 1 - self._variables[-i - 1] for i in indices]


def _names(proto: Any) -> list[str]:
    return distinct_names([variable.name for variable in proto.variables])


def _is_constant(variable: Any) -> bool:
    """Whether it is an unnamed, fixed variable, as CP-SAT makes for a number in a constraint."""
    return not variable.name and len(set(variable.domain)) == 1


def _intervals(domain: Iterable[int]) -> list[Span]:
    """The intervals of a domain, which CP-SAT stores as a flat list of their ends."""
    ends = [end if abs(end) < _NO_BOUND else math.copysign(math.inf, end) for end in domain]
    return list(zip(ends[::2], ends[1::2], strict=True))


def _kind(constraint: Any) -> str:
    """The name of the field that holds a constraint's body, or "empty" if it has none.

    Some constraints on an empty list are left with none.
    """
    for kind in _KINDS:
        if _has(constraint, kind):
            return kind
    body = _BODY.search(str(constraint))
    return body[1] if body else "empty"


def _needs_ranges(kind: str, constraint: Any) -> bool:
    """Whether it may need a big M. Such constraints go last, once others have narrowed ranges."""
    has_holes = kind == "linear" and len(constraint.linear.domain) > 2
    return kind not in _LINEAR_KINDS or has_holes or len(constraint.enforcement_literal) > 0


def _has(message: Any, field: str) -> bool:
    """Whether the message has the field. Ask first: reading a missing field would add it."""
    if hasattr(message, "HasField"):  # a protobuf message, before OR-Tools 9.15
        return bool(message.HasField(field))
    return bool(getattr(message, f"has_{field}")())

"""Statements about a model's variables, which can be required, negated or counted."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from truedraw.model.logic.linear import Linear, Span


@dataclass(frozen=True, eq=False)
class Within:
    """The expression lies in one of the closed intervals; or, if `outside`, in none."""

    expression: Linear
    intervals: Sequence[Span]
    outside: bool = False


@dataclass(frozen=True, eq=False)
class Every:
    """A conjunction: all the parts hold."""

    parts: Sequence["Condition"]


@dataclass(frozen=True, eq=False)
class Some:
    """A disjunction: at least one part holds."""

    parts: Sequence["Condition"]


@dataclass(frozen=True, eq=False)
class TwoEncodings:
    """A condition with two encodings.

    `decompose` returns the general one, which can be negated or made conditional. `post` writes
    fewer rows, but serves only where the condition must hold unconditionally.
    """

    decompose: Callable[[], "Condition"]
    post: Callable[[], None]


# A Linear here is a literal, which holds when it is 1.
Condition = Linear | Within | Every | Some | TwoEncodings


def negation(condition: Condition) -> Condition:
    match condition:
        case Linear():
            return 1 - condition
        case Within(expression, intervals, outside):
            return Within(expression, intervals, not outside)
        case Every(parts):
            return Some([negation(part) for part in parts])
        case Some(parts):
            return Every([negation(part) for part in parts])
        case TwoEncodings(decompose):
            return negation(decompose())


def implies(premise: Condition, conclusion: Condition) -> Condition:
    return Some([negation(premise), conclusion])


def between(expression: Linear, low: float, high: float) -> Within:
    return Within(expression, [(low, high)])


def among(expression: Linear, values: Iterable[float]) -> Within:
    return Within(expression, [(value, value) for value in values])


def at_most(left: Linear, right: Linear | float) -> Within:
    return between(left - right, -math.inf, 0)


def at_least(left: Linear, right: Linear | float) -> Within:
    return between(left - right, 0, math.inf)


def less(left: Linear, right: Linear | float) -> Condition:
    return negation(at_least(left, right))


def equal(left: Linear, right: Linear | float) -> Within:
    return between(left - right, 0, 0)

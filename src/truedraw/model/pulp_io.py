"""Conversion between a PuLP problem and the fields of a Model, for PuLP 2, 3 and 4."""

import copy
import re
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import pulp
from scipy.sparse import csr_array

from truedraw._arrays import Bools, Floats
from truedraw._errors import ModelError
from truedraw._text import natural_key

_DUMMY = "__dummy"  # left behind when a problem with no objective is solved or written
_VERSION_4 = hasattr(pulp.LpProblem, "has_sos")
_ILLEGAL = re.compile(r"[-+\[\] >/]")  # in a name, PuLP replaces each of these by an underscore


def pulp_fields(problem: Any) -> dict[str, Any]:
    """The fields of a Model. The problem is left as it is."""
    if not isinstance(problem, pulp.LpProblem):
        raise ModelError(f"expected a pulp.LpProblem, not {type(problem).__name__}")
    if problem.has_sos() if _VERSION_4 else problem.sos1 or problem.sos2:
        raise ModelError("SOS constraints are not supported: write them with binary variables")
    rows = constraints(problem)
    objective = problem.objective
    # PuLP 4 makes a new wrapper each time it hands out a variable.
    identity: Any = attrgetter("id") if _VERSION_4 else id
    found = {identity(variable): variable for variable in _variables_of(problem)}
    keys: list[int] = []
    coefficients: list[float] = []
    starts = [0]
    expressions: list[Any] = [*rows, {} if objective is None else objective]
    for expression in expressions:
        for variable, coefficient in expression.items():
            keys.append(key := identity(variable))
            found[key] = variable
            coefficients.append(coefficient)
        starts.append(len(keys))
    # The dummy sorts last, and is cut off.
    order = sorted(found, key=lambda key: _dummy_last_key(found[key].name))
    variables = [found[key] for key in order if found[key].name != _DUMMY]
    column = {key: j for j, key in enumerate(order)}
    terms = csr_array(  # the last row is the objective
        (np.array(coefficients, dtype=np.float64), [column[key] for key in keys], starts),
        shape=(len(rows) + 1, len(order)),
    )[:, : len(variables)]
    sign = -1.0 if problem.sense == pulp.LpMaximize else 1.0  # a Model always minimises
    return {
        "A": terms[:-1],
        "row_lower": [None if r.sense == pulp.LpConstraintLE else -r.constant for r in rows],
        "row_upper": [None if r.sense == pulp.LpConstraintGE else -r.constant for r in rows],
        "lower": [v.lowBound for v in variables],
        "upper": [v.upBound for v in variables],
        "integer": [is_integer(v) for v in variables],
        "log_weight": None,
        # Adding 0.0 turns −0.0 into 0.0.
        "objective": sign * terms[-1:].toarray()[0] + 0.0,
        "objective_constant": 0.0 if objective is None else sign * objective.constant + 0.0,
        "maximise": sign < 0,
        "names": [v.name for v in variables],
        "row_names": [r.name or f"_C{i}" for i, r in enumerate(rows, 1)],
    }


def is_integer(variable: Any) -> bool:
    """Whether it is an integer. PuLP stores "Binary" so, and solves other kinds as continuous."""
    return bool(variable.cat == pulp.LpInteger)


def _variables_of(problem: Any) -> list[Any]:
    """`problem.variables()`, with no side effect on the problem.

    Before PuLP 4 that call sorts and extends the problem's own lists, so it is made on a copy.
    """
    if not _VERSION_4:
        fields = vars(problem)
        problem = object.__new__(pulp.LpProblem)
        for name, value in fields.items():
            vars(problem)[name] = copy.copy(value) if type(value) in (list, dict) else value
    return list(problem.variables())


def _dummy_last_key(name: str) -> tuple[bool, list[Any], str]:
    return name == _DUMMY, *natural_key(name)


def pulp_problem(
    *,
    A: "csr_array[np.float64]",
    row_lower: Floats,
    row_upper: Floats,
    lower: Floats,
    upper: Floats,
    integer: Bools,
    objective: Floats,
    objective_constant: float,
    maximise: bool,
    names: Sequence[str],
    row_names: Sequence[str],
) -> Any:
    """A new problem from these fields of a Model."""
    problem = pulp.LpProblem("model", pulp.LpMaximize if maximise else pulp.LpMinimize)
    variables = [
        add_variable(
            problem,
            name,
            finite(low),
            finite(high),
            pulp.LpInteger if is_whole else pulp.LpContinuous,
        )
        for name, low, high, is_whole in zip(
            _legal_names(names), lower, upper, integer, strict=True
        )
    ]
    sign = -1.0 if maximise else 1.0
    # Zero terms too: a variable that nothing mentions would not be part of the problem.
    terms = linear(variables, (sign * objective + 0.0).tolist())
    problem += terms + sign * objective_constant
    starts = A.indptr
    columns = A.indices.tolist()
    data = A.data.tolist()
    taken: set[str] = set()
    for i, name in enumerate(row_names):
        span = slice(starts[i], starts[i + 1])
        row = linear([variables[j] for j in columns[span]], data[span])
        low, high = finite(row_lower[i]), finite(row_upper[i])
        sides = [] if low is None else [row == low if low == high else row >= low]
        sides += [] if high is None or low == high else [row <= high]
        for side in sides:
            name = _ILLEGAL.sub("_", name).lstrip("_") or "row"  # PuLP reserves a leading "_"
            while name in taken:
                name += f"_{i}"
            taken.add(name)
            problem.addConstraint(side, name)
    return problem


def _legal_names(names: Sequence[str]) -> list[str]:
    """The names as PuLP spells them. One that would turn into another gets its position too."""
    taken = set(names)
    legal = []
    for j, name in enumerate(names):
        if _ILLEGAL.search(name):
            name = _ILLEGAL.sub("_", name)
            while name in taken:
                name += f"_{j}"
            taken.add(name)
        legal.append(name)
    return legal


def add_variable(
    problem: Any,
    name: str,
    low: float | None = None,
    high: float | None = None,
    cat: str = "Continuous",
) -> Any:
    """A new variable. PuLP 4 makes one only through its problem, which PuLP 2 cannot do."""
    return getattr(problem, "add_variable", pulp.LpVariable)(name, low, high, cat)


def constraints(problem: Any) -> list[Any]:
    """The problem's constraints. `problem.constraints` is a dict or a method, by version."""
    rows = problem.constraints
    return list(rows() if callable(rows) else rows.values())


def finite(bound: float) -> float | None:
    """A bound as PuLP takes it: None if it is infinite."""
    return float(bound) if np.isfinite(bound) else None


def linear(variables: list[Any], coefficients: list[float]) -> Any:
    """Σ coefficient·variable as a PuLP expression."""
    build = getattr(pulp.LpAffineExpression, "from_list", pulp.LpAffineExpression)
    return build(list(zip(variables, coefficients, strict=True)))

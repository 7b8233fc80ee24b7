"""Resolve the keyword `over` to the columns of the variables that a call is about.

The default is the model's own `over`. *Helpers*, the auxiliary variables that the user did not
write, are left out of defaults and warnings.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack

from truedraw._errors import ModelError, warn
from truedraw._limits import Limits
from truedraw._text import counted, listed
from truedraw.api.columns import Columns
from truedraw.api.variables import references
from truedraw.model import Ints, Model
from truedraw.model.modellers import Reference
from truedraw.presolve.sampled import without_helpers


def resolve_over(model: Model, over: Any, limits: Limits) -> tuple[Model, Ints | None]:
    """The model, and the columns that `over` or else `model.over` names (None if neither).

    The model gains a column for any variable in `over` that it does not mention.
    """
    if over is None:
        if model.over is None:
            return model, None
        wanted = set(model.over)
        position = {name: j for j, name in enumerate(model.names) if name in wanted}
        return model, np.array([position[name] for name in dict.fromkeys(model.over)], np.int64)
    variables = list(limits.checked(references(over)))
    model = _with_declared(model, variables)
    if not len(columns := Columns(model, "over").of(limits.checked(variables))):
        raise ModelError("over is empty: name at least one variable, or leave it out")
    return model, columns


def resolve_integer_over(model: Model, over: Any, limits: Limits) -> tuple[Model, Ints]:
    """As `resolve_over`, but for integers only. The default is all the user's integers."""
    model, columns = resolve_over(model, over, limits)
    if columns is None:
        columns = without_helpers(model, np.flatnonzero(model.integer))
        if not len(columns):
            raise ModelError(
                'the model has no integer variable: make some, as with cat="Integer" in PuLP'
            )
    elif not model.integer[columns].all():
        name = model.names[columns[np.argmin(model.integer[columns])]]
        raise ModelError(
            f"variable {name!r} is continuous: leave it out of `over`, or make it an integer"
        )
    return model, columns


def warn_of_left_out(model: Model, columns: Ints) -> None:
    """Warn of the user's variables outside `columns`, in case they forgot to declare integers."""
    others = without_helpers(model, np.delete(np.arange(len(model.names)), columns))
    if len(others):
        names = listed(repr(model.names[j]) for j in others)
        warn(
            f"{counted(len(others), 'continuous variable')} left out: {names}. Each assignment of "
            "the integer variables that extends to them counts once. If they should be integers, "
            'declare them so, as with cat="Integer" in PuLP. If not, say what to sample with over= '
            "(--over)"
        )


def _with_declared(model: Model, variables: Sequence[Reference]) -> Model:
    """The model with a column for each of these variables that nothing in it mentions.

    Some modellers learn of a variable only from a constraint, so its reference carries its bounds.
    """
    declared = {v.name: v.declared for v in variables if v.declared}
    existing = set(model.names) if declared else set()
    new = {name: declaration for name, declaration in declared.items() if name not in existing}
    if not new:
        return model
    fields: dict[str, Any] = {
        "lower": [*model.lower, *(declaration.lower for declaration in new.values())],
        "upper": [*model.upper, *(declaration.upper for declaration in new.values())],
        "integer": [*model.integer, *(declaration.integer for declaration in new.values())],
        "log_weight": np.pad(model.log_weight, (0, len(new))),
        "objective": np.pad(model.objective, (0, len(new))),
    }
    A = hstack([model.A, csr_array((len(model.row_names), len(new)))])
    return replace(model, A=A, names=(*model.names, *new), **fields)

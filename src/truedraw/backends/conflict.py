"""Say why a model is infeasible, in terms of the user's own rows.

A *conflict* is a set of rows that cannot hold together. It is shrunk towards an irreducible
infeasible subsystem for as long as time allows.
"""

import dataclasses
import time
from contextlib import suppress

import numpy as np

from truedraw._errors import InfeasibleError, LimitError
from truedraw._limits import Limits
from truedraw.backends.lp import Lp
from truedraw.backends.mip import is_feasible
from truedraw.backends.reading import Reading
from truedraw.backends.simplex import Farkas
from truedraw.model import Model

_MAX_SECONDS = 2.0  # a better message is not worth a longer wait
_MAX_NODES = 200  # for each set of rows that is tried
_NAMES_SHOWN = 10


def infeasible_error(model: Model, limits: Limits) -> InfeasibleError:
    """The error for a model known to be infeasible, naming a conflict if one is found quickly."""
    reading = Reading(model, Limits())  # with no deadline, so that this cannot raise LimitError
    lower, upper = reading.box
    if len(empty := np.flatnonzero(lower > upper)):
        j = empty[0]
        return InfeasibleError(
            f"the model is infeasible: {model.names[j]!r} has no "
            f"{'integer ' if model.integer[j] else ''}value between its bounds "
            f"{model.lower[j]:.15g} and {model.upper[j]:.15g}"
        )
    deadline = min(limits.deadline, time.time() + _MAX_SECONDS)
    names = _conflict(reading, dataclasses.replace(limits, deadline=deadline))
    if not names:
        return InfeasibleError("the model is infeasible: no point satisfies all its rows")
    shown = ", ".join(map(repr, names[:_NAMES_SHOWN]))
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    what = f"row {shown} cannot hold" if len(names) == 1 else f"rows {shown}{more} conflict"
    return InfeasibleError(
        f"the model is infeasible: {what}, given the variables' bounds and types; "
        f"relax {'it' if len(names) == 1 else 'one of them'}"
    )


def _conflict(reading: Reading, limits: Limits) -> list[str]:
    """The names of rows that are proved to conflict; none, if time ran out before any proof.

    This is a deletion filter: it drops each block of rows without which the rest are still
    infeasible, and halves the blocks after each pass. It starts from the rows of the LP's Farkas
    proof if there is one, and otherwise from all.
    """
    proved = []
    with suppress(LimitError):
        system = reading.system(limits)
        rows = list(system.rows)
        outcome = Lp(system).minimise(
            cost={}, lower=system.lower, upper=system.upper, limits=limits
        )
        if isinstance(outcome, Farkas):
            proved = rows = [rows[i] for i in sorted(outcome.multipliers)]
        block_size = len(rows)
        while block_size > 1:
            block_size = (block_size + 1) // 2
            start = 0
            while start < len(rows):
                rest = rows[:start] + rows[start + block_size :]
                if is_feasible(dataclasses.replace(system, rows=rest), _MAX_NODES, limits) is False:
                    proved = rows = rest
                else:
                    start += block_size
        if not proved and is_feasible(system, _MAX_NODES, limits) is False:
            proved = rows
    return list(dict.fromkeys(row.name for row in proved))

"""Which variables are drawn, and which of those the user sees.

`over` lists the columns that the user asked for. A *helper* is an auxiliary variable that samples
leave out. `Model.helpers` maps its name to those of its inputs, which determine it.
"""

import numpy as np

from truedraw.model import Bools, Ints, Model


def sampled_columns(model: Model, over: Ints | None) -> Bools:
    """Marks the integer variables in `over`, or all if it is None, and helpers that they determine.

    Adding such a helper changes no count.
    """
    sampled = model.integer.copy()
    if over is not None:
        sampled &= np.isin(np.arange(len(sampled)), over)
    if model.helpers:
        position = {name: j for j, name in enumerate(model.names)}
        for name, inputs in model.helpers.items():
            j = position[name]
            sampled[j] = model.integer[j] and all(sampled[position[source]] for source in inputs)
    return sampled


def without_helpers(model: Model, columns: Ints) -> Ints:
    if not model.helpers:
        return columns
    return columns[[model.names[j] not in model.helpers for j in columns]]


def shown_name(model: Model, column: int) -> str:
    """A column's name for a message. A helper goes by that of a variable that it depends on."""
    name = model.names[column]
    while inputs := model.helpers.get(name):
        name = inputs[0]
    return name

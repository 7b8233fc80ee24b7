"""Models and variables of other libraries. An adapter is imported when its first object is seen."""

import importlib
from functools import lru_cache
from typing import Any

from truedraw.model.modellers.protocol import Modeller, Reference

__all__ = ["Modeller", "Reference", "modeller_of"]

# The adapter for the objects of each top-level package.
_ADAPTERS = {
    "cpmpy": "cpmpy",
    "gurobipy": "gurobi",
    "ortools": "cp_sat",
    "pulp": "pulp",
    "pyomo": "pyomo",
}


def modeller_of(thing: Any) -> Modeller | None:
    """The adapter for the library that defines this object's class, or one of its bases."""
    kind: type = type(thing)
    return _modeller_of_class(kind)


@lru_cache(maxsize=256)
def _modeller_of_class(kind: type) -> Modeller | None:
    for base in kind.__mro__:
        if name := _ADAPTERS.get(str(base.__module__).partition(".")[0]):
            adapter: Modeller = importlib.import_module(f"{__name__}.{name}").Adapter()
            return adapter
    return None

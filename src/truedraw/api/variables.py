"""Look up a user's variables, singly or in collections, and give their values in the same shape.

A *modeller* adapts one library, such as PuLP or CP-SAT. It turns each of the user's objects into a
`Reference`, whose value is offset + sign·variable: a negated Boolean is 1 − x, and a constant has
sign 0. A *feature* is an alias that a model file gives a variable.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from types import MappingProxyType
from typing import Any

import numpy as np

from truedraw._errors import ModelError
from truedraw.model import Ints, Model
from truedraw.model.modellers import Reference, modeller_of
from truedraw.model.modellers.protocol import indexed_name


def reference_to(thing: Any) -> Reference | None:
    """None unless `thing` is one variable, its negation, its name or a whole number."""
    if isinstance(thing, Reference):
        return thing
    if isinstance(thing, str):
        return Reference(thing)
    if isinstance(thing, Integral):
        return Reference(str(thing), offset=int(thing), sign=0)
    modeller = modeller_of(thing)
    return modeller.reference(thing) if modeller else None


def name_among(names: Mapping[str, Any], reference: Reference) -> str:
    """The name to look the variable up by in `names`: with its index, as in x#3, or without."""
    if reference.index is not None:
        indexed = indexed_name(reference.name, reference.index)
        if indexed in names or not reference.name:
            return indexed
    return reference.name


def with_features(positions: dict[str, int], model: Model) -> dict[str, int]:
    """`positions`, with each feature's name as an alias unless a variable has that name."""
    if not model.features:
        return positions
    by_feature = model.by_feature.items()
    return {f: positions[name] for f, name in by_feature if name in positions} | positions


def in_shape(variables: Any, value: Callable[[Reference], Any]) -> Any:
    """`variables` with the `value` of each in its place. Values that are arrays add a last axis."""
    if reference := reference_to(variables):
        return value(reference)
    variables = plain_collection(variables)
    if isinstance(variables, Mapping):
        return {key: in_shape(member, value) for key, member in variables.items()}
    if isinstance(variables, np.ndarray):
        flat = np.array([in_shape(member, value) for member in variables.flat])
        return flat.reshape(variables.shape + flat.shape[1:])
    if _is_series(variables):
        import pandas as pd

        values = in_shape(variables.to_numpy(), value)
        return (pd.Series if values.ndim == 1 else pd.DataFrame)(values, index=variables.index)
    members = [in_shape(member, value) for member in variables]
    return tuple(members) if isinstance(variables, tuple) else members


def references(variables: Any) -> Iterator[Reference]:
    """Every variable in collections that are nested in any way."""
    if isinstance(variables, Integral):
        raise ModelError(f"expected variables or their names, not {variables!r}")
    if reference := reference_to(variables):
        yield reference
        return
    variables = plain_collection(variables)
    for member in variables.values() if isinstance(variables, Mapping) else variables:
        yield from references(member)


def plain_collection(collection: Any) -> Any:
    """A modeller's own collection as a dict or an array, and any other collection as it is."""
    modeller = modeller_of(collection)
    if modeller and (members := modeller.members(collection)) is not None:
        return members
    if hasattr(collection, "columns") and hasattr(collection, "to_numpy"):
        return collection.to_numpy()  # iterating over a DataFrame gives its labels
    if modeller or not isinstance(collection, Iterable):
        raise ModelError(f"expected variables or their names, not {collection!r}")
    return collection


def _is_series(thing: Any) -> bool:
    return hasattr(thing, "index") and hasattr(thing, "to_numpy")


def values_of(variables: Any, names: Sequence[str], values: Ints, model: Model) -> Any:
    """`variables` with its column of `values` in the place of each."""
    position = with_features({name: k for k, name in enumerate(names)}, model)

    def column(reference: Reference) -> Ints:
        if not reference.sign:
            return np.full(len(values), reference.offset)
        if (name := name_among(position, reference)) not in position:
            raise ModelError(
                f"{name!r} was not sampled: it is continuous, outside `over`, or not in the model"
            )
        sampled: Ints = values[:, position[name]]
        return reference.offset + reference.sign * sampled

    return in_shape(variables, column)


def assign(problem: Any, values: Mapping[str, float], model: Model, sampled: Sequence[str]) -> None:
    """Set the variables of the problem that `model` was read from."""
    if not (modeller := modeller_of(problem)):
        raise ModelError(
            f"assign sets the variables of a modeller's problem, not of a {type(problem).__name__}"
        )
    variables = modeller.variables(problem)
    # A problem may not know of a variable that only `over` named.
    mentioned = {model.names[j] for j in np.unique(model.A.indices)}
    if missing := [name for name in sampled if name not in variables and name in mentioned]:
        raise ModelError(f"the problem has no variable {missing[0]!r}: pass the one sampled")
    modeller.assign(problem, [(variables[x], v) for x, v in values.items() if x in variables])


class ByVariable(dict[str, Any]):
    """A dict by name, which the user's variables, and collections of them, can index too.

    So can a feature's name, which `by_feature` maps to its variable's.
    """

    by_feature: Mapping[str, str] = MappingProxyType({})

    def __missing__(self, key: str) -> Any:
        if key not in self:
            raise KeyError(key)
        return super().__getitem__(self.by_feature[key])

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return super().__getitem__(key)
        if isinstance(key, Integral) or not (modeller_of(key) or isinstance(key, Iterable)):
            raise KeyError(key)
        return in_shape(key, self._value)

    def __contains__(self, key: object) -> bool:
        if isinstance(key, str):
            return super().__contains__(key) or super().__contains__(self.by_feature.get(key))
        reference = reference_to(key)
        return reference is not None and super().__contains__(name_among(self, reference))

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    @classmethod
    def of(cls, names: Iterable[str], values: Iterable[Any], model: Model) -> "ByVariable":
        result = cls(zip(names, values, strict=True))
        if model.features:
            result.by_feature = model.by_feature
        return result

    def _value(self, reference: Reference) -> Any:
        if not reference.sign:
            return self._for_reference(0, reference)
        stored = self[name_among(self, reference)]
        if isinstance(stored, dict):  # by value, as `match` has its chances
            return {
                reference.offset + reference.sign * value: number
                for value, number in stored.items()
            }
        return self._for_reference(stored, reference)

    @staticmethod
    def _for_reference(number: Any, reference: Reference) -> Any:
        """The number for the user's object, from that for its variable."""
        return reference.offset + reference.sign * number

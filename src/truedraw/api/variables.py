"""Find the variables that a user means: by object, name or pattern, singly or in collections."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import translate
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack

from truedraw._errors import ModelError
from truedraw.model import Ints, Model
from truedraw.model.modellers import Reference, modeller_of
from truedraw.model.modellers.protocol import indexed_name

# A comma inside brackets belongs to a name such as x(1,2).
_SEPARATOR = re.compile(r",(?![^(\[]*[)\]])")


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
    """What the variable is called there, if it is there."""
    if reference.index is not None:
        indexed = indexed_name(reference.name, reference.index)
        if indexed in names or not reference.name:
            return indexed
    return reference.name


def in_shape(variables: Any, value: Callable[[Reference], Any]) -> Any:
    """`variables` with the `value` of each in its place. Values that are arrays add a last axis."""
    if reference := reference_to(variables):
        return value(reference)
    variables = _plain(variables)
    if isinstance(variables, Mapping):
        return {key: in_shape(each, value) for key, each in variables.items()}
    if isinstance(variables, np.ndarray):
        flat = np.array([in_shape(each, value) for each in variables.flat])
        return flat.reshape(variables.shape + flat.shape[1:])
    if _is_series(variables):
        import pandas as pd

        values = in_shape(variables.to_numpy(), value)
        return (pd.Series if values.ndim == 1 else pd.DataFrame)(values, index=variables.index)
    members = [in_shape(each, value) for each in variables]
    return tuple(members) if isinstance(variables, tuple) else members


def references(variables: Any) -> Iterator[Reference]:
    """Every variable in collections that are nested in any way."""
    if isinstance(variables, Integral):
        raise ModelError(f"expected variables or their names, not {variables!r}")
    if reference := reference_to(variables):
        yield reference
        return
    variables = _plain(variables)
    for each in variables.values() if isinstance(variables, Mapping) else variables:
        yield from references(each)


def _plain(collection: Any) -> Any:
    """A modeller's own collection as a dict or an array, and any other collection as it is."""
    modeller = modeller_of(collection)
    if modeller and (members := modeller.members(collection)) is not None:
        return members
    if hasattr(collection, "columns") and hasattr(collection, "to_numpy"):
        return collection.to_numpy()  # iterating over a DataFrame gives its labels
    if modeller or not isinstance(collection, Iterable):
        raise ModelError(f"expected variables or their names, not {collection!r}")
    return collection


def _by_key(collection: Any) -> dict[Any, Any]:
    """The members of a mapping or a Series by their keys, and of anything else by position."""
    return dict(collection.items() if hasattr(collection, "items") else enumerate(collection))


def _is_series(thing: Any) -> bool:
    return hasattr(thing, "index") and hasattr(thing, "to_numpy")


@dataclass(frozen=True)
class Setting:
    """A number that the user gave for offset + sign·x[column]."""

    column: int
    offset: int
    sign: int
    number: float

    @property
    def value(self) -> float:
        """The value of the variable itself at which the user's object equals the number."""
        return (self.number - self.offset) * self.sign


class Columns:
    """The positions of a model's variables. `keyword` is the argument to blame in errors."""

    def __init__(self, model: Model, keyword: str) -> None:
        self._position = {name: j for j, name in enumerate(model.names)}
        for name in model.helpers:
            del self._position[name]
        self._keyword = keyword

    def of(self, variables: Any) -> Ints:
        """Each once, in the order given."""
        found = (self._column(reference) for reference in self._expand(variables))
        return np.array(list(dict.fromkeys(found)), dtype=np.int64)

    def settings(self, numbers: Any) -> list[Setting]:
        """From a mapping or from pairs. A key of several variables has one number, or one each."""
        pairs = list(numbers.items()) if hasattr(numbers, "items") else numbers
        pairs = list(pairs) if isinstance(pairs, Iterable) else [pairs]
        if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
            raise ModelError(f"{self._keyword} takes a dict from variables to numbers, or pairs")
        settings = []
        for variables, number in (one for pair in pairs for one in self._paired(*pair)):
            alone = reference_to(variables)
            if modeller_of(variables) and alone and not alone.sign and alone.offset != number:
                raise ModelError(f"{self._keyword} cannot change the constant {alone.offset}")
            for each in self._expand(variables):
                if not (isinstance(number, Real | np.bool_) and np.isfinite(float(number))):
                    raise ModelError(
                        f"{self._keyword} of {each.name!r} must be a finite number, not {number!r}"
                    )
                settings.append(Setting(self._column(each), each.offset, each.sign, float(number)))
        return settings

    def _paired(self, variables: Any, numbers: Any) -> Iterator[tuple[Any, Any]]:
        """Take apart variables and numbers that come in collections of the same shape."""
        if isinstance(numbers, np.ndarray) and not numbers.ndim:
            numbers = numbers.item()
        if isinstance(numbers, str) or not isinstance(numbers, Iterable) or reference_to(variables):
            yield variables, numbers
            return
        members, values = _by_key(_plain(variables)), _by_key(_plain(numbers))
        if members.keys() != values.keys():
            raise ModelError(f"{self._keyword} has variables and numbers of different shapes")
        for key, member in members.items():
            yield from self._paired(member, values[key])

    def _expand(self, variables: Any) -> Iterator[Reference]:
        for reference in references(variables):
            if not reference.sign:
                continue  # a constant among the variables, such as a clue in a grid
            if reference.declared or name_among(self._position, reference) in self._position:
                yield reference
            elif reference.index is None:
                yield from map(Reference, self._matching(reference.name))
            else:
                raise self._unknown(reference.name)

    def _matching(self, patterns: str) -> Iterator[str]:
        """Patterns are separated by commas, and * matches any text."""
        for pattern in map(str.strip, _SEPARATOR.split(patterns)):
            if pattern in self._position:
                yield pattern
                continue
            matches = re.compile(translate(re.sub(r"[\[?]", r"[\g<0>]", pattern))).match
            if not (names := list(filter(matches, self._position))):
                raise self._unknown(pattern)
            yield from names

    def _column(self, reference: Reference) -> int:
        if (name := name_among(self._position, reference)) not in self._position:
            raise self._unknown(name)
        return self._position[name]

    def _unknown(self, name: str) -> ModelError:
        return ModelError(f"{self._keyword} names {name!r}, which is not a variable of the model")


def is_by_variable(numbers: Any) -> bool:
    """Whether it is a mapping or a list of pairs, rather than one number for each variable."""
    is_list = isinstance(numbers, list) and len(numbers) > 0
    return hasattr(numbers, "items") or (is_list and isinstance(numbers[0], tuple))


def with_declared(model: Model, variables: Sequence[Reference]) -> Model:
    """The model with those of these variables that it lacks because nothing in it mentions them."""
    known = set(model.names)
    new = {v.name: v.declared for v in variables if v.declared and v.name not in known}
    if not new:
        return model
    fields: dict[str, Any] = {
        "lower": [*model.lower, *(each.lower for each in new.values())],
        "upper": [*model.upper, *(each.upper for each in new.values())],
        "integer": [*model.integer, *(each.integer for each in new.values())],
        "log_weight": np.pad(model.log_weight, (0, len(new))),
        "objective": np.pad(model.objective, (0, len(new))),
    }
    A = hstack([model.A, csr_array((len(model.row_names), len(new)))])
    return replace(model, A=A, names=(*model.names, *new), **fields)


def values_of(variables: Any, names: Sequence[str], values: Ints) -> Any:
    """`variables` with its column of `values` in the place of each."""
    place = {name: k for k, name in enumerate(names)}

    def column(reference: Reference) -> Ints:
        if not reference.sign:
            return np.full(len(values), reference.offset)
        if (name := name_among(place, reference)) not in place:
            raise ModelError(
                f"{name!r} was not sampled: it is continuous, outside `over`, or not in the model"
            )
        own: Ints = values[:, place[name]]
        return reference.offset + reference.sign * own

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
    """A dict by name, which the user's variables, and collections of them, can index too."""

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return super().__getitem__(key)
        if isinstance(key, Integral) or not (modeller_of(key) or isinstance(key, Iterable)):
            raise KeyError(key)
        return in_shape(key, self._value)

    def __contains__(self, key: object) -> bool:
        if isinstance(key, str):
            return super().__contains__(key)
        reference = reference_to(key)
        return reference is not None and super().__contains__(name_among(self, reference))

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def _value(self, reference: Reference) -> Any:
        if not reference.sign:
            return reference.offset
        return reference.offset + reference.sign * self[name_among(self, reference)]

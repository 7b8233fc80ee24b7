"""The columns of a model that a keyword names: by object, name or pattern."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import translate
from numbers import Real
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack

from truedraw._errors import ModelError
from truedraw.api.variables import name_among, plain_collection, reference_to, references
from truedraw.model import Ints, Model
from truedraw.model.modellers import Reference, modeller_of

# A comma inside brackets belongs to a name such as x(1,2).
_SEPARATOR = re.compile(r",(?![^(\[]*[)\]])")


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
        members, values = _by_key(plain_collection(variables)), _by_key(plain_collection(numbers))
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


def _by_key(collection: Any) -> dict[Any, Any]:
    """The members of a mapping or a Series by their keys, and of anything else by position."""
    return dict(collection.items() if hasattr(collection, "items") else enumerate(collection))


def is_by_variable(numbers: Any) -> bool:
    """Whether it is a mapping or a list of pairs, rather than one number for each variable."""
    is_list = isinstance(numbers, list) and len(numbers) > 0
    return hasattr(numbers, "items") or (is_list and isinstance(numbers[0], tuple))


def with_declared(model: Model, variables: Sequence[Reference]) -> Model:
    """The model with those of these variables that it lacks because nothing in it mentions them."""
    declared = {v.name: v.declared for v in variables if v.declared}
    known = set(model.names) if declared else set()
    new = {name: each for name, each in declared.items() if name not in known}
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

"""Find the columns of a model that a keyword names: by object, name or pattern.

A *column* is a variable's index in the model. Each of the user's objects becomes a `Reference`,
whose value is offset + sign·variable: a negated Boolean is 1 − x, and a constant has sign 0. A
*feature* is an alias that a model file gives a variable.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass
from fnmatch import translate
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from truedraw._errors import ModelError
from truedraw.api.variables import (
    name_among,
    plain_collection,
    reference_to,
    references,
    with_features,
)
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


class Entry(NamedTuple):
    """One item of a keyword's mapping: the user's variable, its column, and what they gave it."""

    reference: Reference
    column: int
    given: Any


class Columns:
    """The positions of a model's variables. `keyword` is the argument to blame in errors."""

    def __init__(self, model: Model, keyword: str) -> None:
        position = {name: j for j, name in enumerate(model.names)}
        for name in model.helpers:
            del position[name]
        self._position = with_features(position, model)
        self._keyword = keyword

    def of(self, variables: Any) -> Ints:
        """The columns of these variables, names or patterns: each once, in the order given."""
        found = (self._column(reference) for reference in self._expand(variables))
        return np.array(list(dict.fromkeys(found)), dtype=np.int64)

    def settings(self, numbers: Any) -> list[Setting]:
        """The `entries` of a keyword that gives each variable a finite number."""
        return [self.setting(entry) for entry in self.entries(numbers)]

    def setting(self, entry: Entry) -> Setting:
        reference, column, number = entry
        if not (isinstance(number, Real | np.bool_) and np.isfinite(float(number))):
            raise ModelError(
                f"{self._keyword} of {reference.name!r} must be a finite number, not {number!r}"
            )
        return Setting(column, reference.offset, reference.sign, float(number))

    def entries(
        self, given: Any, is_single: Callable[[Any], bool] | None = None, kind: str = "numbers"
    ) -> list[Entry]:
        """An Entry for each variable in `given`, which is a mapping or a list of pairs.

        A key may be a collection of variables. Its value is then a collection of the same shape, or
        a single item for them all: a scalar, a set, or anything that `is_single` accepts. `kind`
        describes the values in an error.
        """
        entries = []
        for variables, item in self._pairs(given, is_single, kind):
            if is_single is None:  # so `item` is a value, and not a weighting of values
                self._check_constant(variables, item)
            entries += [Entry(each, self._column(each), item) for each in self._expand(variables)]
        return entries

    def constants(
        self, given: Any, is_single: Callable[[Any], bool], kind: str
    ) -> list[tuple[int, Any]]:
        """The constants that `entries` leaves out, each with what was given for it."""
        return [
            (reference.offset, item)
            for variables, item in self._pairs(given, is_single, kind)
            for reference in references(variables)
            if not reference.sign
        ]

    def _pairs(
        self, given: Any, is_single: Callable[[Any], bool] | None, kind: str
    ) -> Iterator[tuple[Any, Any]]:
        """The mapping or pairs in `given`, split until each pair has variables and one item."""
        pairs = list(given.items()) if hasattr(given, "items") else given
        pairs = list(pairs) if isinstance(pairs, Iterable) else [pairs]
        if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
            raise ModelError(f"{self._keyword} takes a dict from variables to {kind}, or pairs")
        for variables, items in pairs:
            yield from self._match_shapes(variables, items, is_single)

    def _match_shapes(
        self, variables: Any, items: Any, is_single: Callable[[Any], bool] | None
    ) -> Iterator[tuple[Any, Any]]:
        """Split collections of the same shape, recursively, into pairs of variables and an item."""
        if isinstance(items, np.ndarray) and not items.ndim:
            items = items.item()
        if reference := reference_to(variables):
            variable = reference if modeller_of(variables) else variables
            yield variable, items
            return
        # A set has no order in which to pair its members with the variables.
        is_one_item = isinstance(items, str | set | frozenset) or not isinstance(items, Iterable)
        if is_one_item or (is_single and is_single(items)):
            yield variables, items
            return
        if _have_equal_labels(variables, items):  # by position, since labels may repeat
            variables, items = variables.to_numpy(), items.to_numpy()
        elif _is_order_unclear(variables, items):
            raise ModelError(
                f"{self._keyword} cannot tell which variable each value is for, from a set or from "
                "labels that repeat or are in another order: give two lists in the same order"
            )
        members = _by_key(plain_collection(variables))
        items_by_key = _by_key(plain_collection(items))
        if members.keys() != items_by_key.keys():
            raise ModelError(f"{self._keyword} has variables and numbers of different shapes")
        for key, member in members.items():
            yield from self._match_shapes(member, items_by_key[key], is_single)

    def _check_constant(self, variable: Any, item: Any) -> None:
        """Refuse a value for a constant that differs from that constant."""
        allowed = item if isinstance(item, range | Set) else [item]
        if isinstance(variable, Reference) and not variable.sign and variable.offset not in allowed:
            raise ModelError(f"{self._keyword} cannot change the constant {variable.offset}")

    def _expand(self, variables: Any) -> Iterator[Reference]:
        """A reference to each variable, with collections flattened and patterns expanded."""
        for reference in references(variables):
            if not reference.sign:
                continue  # a constant among the variables, such as a clue in a grid
            if reference.declared or name_among(self._position, reference) in self._position:
                yield reference
            elif reference.index is None:  # a bare name, which may be a pattern
                yield from map(Reference, self._matching(reference.name))
            else:
                raise self._unknown(reference.name)

    def _matching(self, patterns: str) -> Iterator[str]:
        """The names that match the patterns, which are separated by commas. * matches any text."""
        for pattern in map(str.strip, _SEPARATOR.split(patterns)):
            if pattern in self._position:
                yield pattern
                continue
            escaped = re.sub(r"[\[?]", r"[\g<0>]", pattern)  # fnmatch would treat [ and ? specially
            matches = re.compile(translate(escaped)).match
            # Keyed by column, since a pattern may match both a variable's name and its feature's.
            names = {j: name for name, j in self._position.items() if matches(name)}
            if not names:
                raise self._unknown(pattern)
            yield from (names[j] for j in sorted(names))

    def _column(self, reference: Reference) -> int:
        if (name := name_among(self._position, reference)) not in self._position:
            raise self._unknown(name)
        return self._position[name]

    def _unknown(self, name: str) -> ModelError:
        return ModelError(f"{self._keyword} names {name!r}, which is not a variable of the model")


def _by_key(collection: Any) -> dict[Any, Any]:
    """The members of a mapping or a Series by their keys, and of anything else by position."""
    return dict(collection.items() if hasattr(collection, "items") else enumerate(collection))


def _labels(collection: Any) -> list[list[Any]]:
    """The labels along each axis of a Series or a DataFrame. Other collections have no axes."""
    return [list(axis) for axis in getattr(collection, "axes", [])]


def _have_equal_labels(variables: Any, items: Any) -> bool:
    labels = _labels(variables)
    return bool(labels) and labels == _labels(items)


def _is_order_unclear(variables: Any, items: Any) -> bool:
    """Whether `_by_key` could pair members that the user did not mean to, or leave some out."""
    if isinstance(variables, set | frozenset):
        return len(variables) > 1
    for one, other in ((variables, items), (items, variables)):
        match _labels(one), _labels(other):
            case [index], _ if len(set(index)) < len(index):
                return True
            case [index], _ if not hasattr(other, "items"):  # is it by label, or by position?
                return _is_reordering(index, list(range(len(index))))
            case [rows, columns], [other_rows, other_columns]:  # DataFrames pair by position
                return _is_reordering(rows, other_rows) or _is_reordering(columns, other_columns)
    return False


def _is_reordering(labels: list[Any], others: list[Any]) -> bool:
    return labels != others and set(labels) == set(others)


def is_by_variable(numbers: Any) -> bool:
    """Whether it is a mapping or a list of pairs, rather than one number for each variable."""
    is_list = isinstance(numbers, list) and len(numbers) > 0
    return hasattr(numbers, "items") or (is_list and isinstance(numbers[0], tuple))

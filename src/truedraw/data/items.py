"""Load a table, images or texts for clustering, and later ones in the same way.

The readers are imported on first use, since they need pandas.
"""

import weakref
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from truedraw._errors import ModelError
from truedraw.data.encoded import Encoded, Recipe

if TYPE_CHECKING:
    from truedraw.data.encoders import Encoder
    from truedraw.data.features.kinds import Choice
    from truedraw.data.source import Source

_RECIPE_VERSION = 1
_WORKBOOKS = (".xlsx", ".xlsm")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Items(Encoded):
    """Features that remember how they were made, so that new rows can get the same."""

    source: "Source"
    encoder: "Encoder"
    choice: "Choice"

    def transform(self, source: Any, **spelling: Any) -> "Items":
        """New rows, with the same columns, scales and categories.

        `sheet`, `header`, `encoding`, `decimal` and `day_first` are as in `load_items`. Those not
        given carry over from this table, except the line of the header.
        """
        from truedraw.data.source import Source

        if isinstance(source, Items):
            opened = replace(source.source, earlier=self.source)
        else:
            kept = self.source.spelling
            is_workbook = (
                isinstance(source, str | PathLike) and Path(source).suffix.lower() in _WORKBOOKS
            )
            kept = replace(
                kept,
                sheet=kept.sheet if is_workbook else None,
                header=0 if kept.header == 0 else None,
            )
            given = {name: value for name, value in spelling.items() if value is not None}
            opened = Source.open(source, replace(kept, **given), self.source, "the new table")
        return _encoded(opened, self.encoder, self.choice)

    def features_of(self, data: Any) -> Any:
        """Other items, or their X, on this table's scales. Anything else is returned as it is."""
        other = items_of(data)
        if other is None or other.encoder is self.encoder:
            return data if other is None else other.X
        new = self.transform(other)
        if not np.array_equal(new.rows, other.rows):
            raise ModelError(
                "the new rows were loaded on their own, and other rows count as empty: "
                "load them with items.transform"
            )
        return new.X

    @property
    def recipe(self) -> Recipe | None:
        """What a journal keeps, so that `as_begun` can make the same features again."""
        if (recipe := self.encoder.recipe) is None:
            return None
        return {"version": _RECIPE_VERSION, "file": asdict(self.source.spelling), **recipe}

    def as_begun(self, recipe: Recipe | None, rows: int | None = None) -> "Items":
        """These items with a journal's features. It was begun on the first `rows` of them.

        A journal of the first release has no recipe.
        """
        from truedraw.data import encoders

        if recipe is not None:
            return _restored(self.source, recipe, self.choice)
        encoder = encoders.as_released(self.encoder, self.source, self.choice, rows)
        return _encoded(self.source, encoder, self.choice)


def load_items(source: Any, **keywords: Any) -> Items:
    """A table file, a DataFrame, an array or a folder of images, ready to cluster.

    `columns` names the features, and `ignore` columns that must not be. By default they are all
    numbers, categories, flags and dates that are no ids. Numbers are standardised, and amounts
    with a long tail logged, unless `scale` is false. `text` names a column to embed instead, and
    `model` the pretrained model for texts or images. `sheet`, `header`, `encoding`, `decimal` and
    `day_first` settle what a file leaves open.
    """
    return load_sets([source], **keywords)[0]


def load_sets(
    sources: Sequence[Any],
    *,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    text: str | None = None,
    model: str | None = None,
    scale: bool = True,
    **spelling: Any,
) -> list[Items]:
    """Several sources on the same features. The first one decides the columns and their scale."""
    from truedraw.data import encoders
    from truedraw.data.features.kinds import Choice
    from truedraw.data.source import Source, Spelling

    choice = Choice(_names(columns), _names(ignore), scale)
    first = Source.open(sources[0], Spelling(**spelling))
    others = [Source.open(source, first.spelling, first) for source in sources[1:]]
    encoder = encoders.fit(first, choice, text, model)
    return [_encoded(source, encoder, choice) for source in (first, *others)]


def as_released(sets: Sequence[Items]) -> list[Items]:
    """What `load_sets` made of the same sources in the first release."""
    from truedraw.data import encoders

    first = sets[0]
    encoder = encoders.as_released(first.encoder, first.source, first.choice, None, apart=True)
    return [_encoded(items.source, encoder, first.choice) for items in sets]


def load_as_begun(source: Any, recipe: Recipe) -> Items:
    """A source with a journal's features, read as it was read then."""
    from truedraw.data.features.kinds import Choice
    from truedraw.data.source import Source, Spelling

    with _checked(recipe):
        spelling = Spelling(**recipe["file"])
    return _restored(Source.open(source, spelling), recipe, Choice())


def items_of(data: Any) -> Items | None:
    """The items themselves, or those whose unchanged X this is.

    Programs pass `items.X` to a run. That must be enough to resume a journal with the features
    that it was begun with, and to put new rows on the run's scales.
    """
    if isinstance(data, Items):
        return data
    checksum, origin = _ORIGINS.get(id(data), (None, None))
    if origin is None or checksum != zlib.crc32(data):
        return None
    return replace(origin, X=data)


# By the id of a live X: its checksum, and its items without it, so that it can be freed.
_ORIGINS: dict[int, tuple[int, Items]] = {}


def _encoded(source: "Source", encoder: "Encoder", choice: "Choice") -> Items:
    encoded = encoder.encode(source)
    parts = {field.name: getattr(encoded, field.name) for field in fields(encoded)}
    parts["X"] = X = np.ascontiguousarray(encoded.X)
    items = Items(**parts, source=source, encoder=encoder, choice=choice)
    _ORIGINS[id(X)] = zlib.crc32(X.data), replace(items, X=np.empty((0, 0)))
    weakref.finalize(X, _ORIGINS.pop, id(X))
    return items


def _restored(source: "Source", recipe: Recipe, choice: "Choice") -> Items:
    from truedraw.data import encoders
    from truedraw.data.source import Spelling

    with _checked(recipe):
        # The file is read already, but what its numbers and dates mean can still be set.
        spelling = Spelling(**recipe["file"])
        decimal = spelling.decimal or source.spelling.decimal
        day_first = source.spelling.day_first if spelling.day_first is None else spelling.day_first
        settled = replace(source.spelling, decimal=decimal, day_first=day_first)
        if settled != source.spelling:
            source = replace(source, spelling=settled)
        return _encoded(source, encoders.from_recipe(source, recipe), choice)


@contextmanager
def _checked(recipe: Recipe) -> Iterator[None]:
    """A recipe comes from a file, which may be newer than this code or edited by hand."""
    try:
        if recipe["version"] != _RECIPE_VERSION:
            raise ModelError(f"its features have version {recipe['version']!r}: upgrade truedraw")
        yield
    except ModelError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ModelError(f"the journal's record of its features is damaged ({error!r})") from None


def _names(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(map(str, names))

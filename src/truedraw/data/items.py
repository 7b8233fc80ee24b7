"""Load a table, images or texts as features for clustering, and later ones in the same way.

A *recipe* is the JSON that a journal keeps of how its features were made. A source's `spelling` is
its `ReadOptions`, such as the sheet and the decimal mark. The readers are imported on first use,
since they need pandas.
"""

import weakref
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from truedraw._errors import ModelError
from truedraw.data import recipes
from truedraw.data.encoded import Encoded, Recipe
from truedraw.data.tables.names import bare, matching

if TYPE_CHECKING:
    from truedraw.data.encoders import FeatureEncoder
    from truedraw.data.features.kinds import Choice
    from truedraw.data.source import ReadOptions, Source

_WORKBOOKS = (".xlsx", ".xlsm")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Items(Encoded):
    """Features that remember how they were made, so that new rows can get the same.

    `asked` has the keywords of `load_items` that the user gave, and `choice` those about columns
    with their defaults filled in.
    """

    source: "Source"
    encoder: "FeatureEncoder"
    choice: "Choice"
    asked: Recipe

    def transform(self, source: Any, **read_options: Any) -> "Items":
        """New rows, with the same columns, scales and categories.

        `sheet`, `header`, `encoding`, `decimal` and `day_first` are as in `load_items`. Those not
        given carry over from this table, except the line of the header, and a decimal mark or an
        order of dates that the new rows contradict.
        """
        from truedraw.data.source import Source

        given = {name: value for name, value in read_options.items() if value is not None}
        if isinstance(source, Items):
            if given:
                raise ModelError(f"these items are read already: give {min(given)}= to load_items")
            opened = replace(source.source, earlier=self.source)
        else:
            inherited = self.source.spelling
            inherited = replace(
                inherited,
                sheet=inherited.sheet if _is_workbook(source) else None,
                header=0 if inherited.header == 0 else None,  # 0 means that there is none
                decimal=None,
                day_first=None,
            )
            opened = Source.open(
                source, replace(inherited, **given), earlier=self.source, name="the new table"
            )
            opened = _with_inherited_spelling(opened, self.source.spelling)
        return _encoded(opened, self.encoder, self.choice, self.asked)

    def features_of(self, data: Any) -> Any:
        """The X of other items on this table's scales. Data that is not items is returned as is.

        `data` may be the items or their X, as in `items_of`.
        """
        other = items_of(data)
        if other is None:
            return data
        if other.encoder is self.encoder:
            return other.X
        new = self.transform(other)
        if not np.array_equal(new.rows, other.rows):
            raise ModelError(
                "the new rows were loaded on their own, and other rows count as empty: "
                "load them with items.transform"
            )
        return new.X

    @property
    def recipe(self) -> Recipe:
        """What a journal keeps, so that `encoded_by_recipe` can make the same features again."""
        how = {"file": asdict(self.source.spelling), "asked": self.asked}
        return {"version": recipes.VERSION, **how, **self.encoder.recipe}

    def departs_from(self, recipe: Recipe) -> bool:
        """Whether the user's keywords ask for other features than a journal's recipe has.

        False if they gave none, or only those that the journal was begun with.
        """

        def outline(of: Recipe) -> tuple[Any, ...]:
            columns = sorted(map(bare, recipes.columns_used(of)))
            return of["kind"], columns, of.get("scale"), of.get("model")

        with recipes.checked(recipe):
            before = recipe.get("asked", {})
            has_new_keyword = any(before.get(name) != value for name, value in self.asked.items())
            return has_new_keyword and outline(self.recipe) != outline(recipe)

    def has_columns_of(self, recipe: Recipe) -> bool:
        with recipes.checked(recipe):
            names = list(self.table.columns)
            return all(matching(names, name) for name in recipes.columns_used(recipe))

    def encoded_by_recipe(self, recipe: Recipe) -> "Items":
        """These items, encoded by the recipe that a journal was begun with."""
        return _restored(self.source, recipe, self.choice)

    def refitted(self, recipe: Recipe, columns: Sequence[str]) -> "Items":
        """These items with features of a journal's kind, fitted anew to these columns."""
        with recipes.checked(recipe):
            if recipe["kind"] == "text":
                items = load_items(self.source, text=columns[0], model=recipe["model"])
            else:
                items = load_items(self.source, columns=columns, scale=recipe["scale"])
            return replace(items, asked=recipe.get("asked", {}))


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
    scale: bool | None = None,
    **read_options: Any,
) -> list[Items]:
    """Several sources on the same features. The first one decides the columns and their scale."""
    from truedraw.data import encoders
    from truedraw.data.features.kinds import Choice
    from truedraw.data.source import ReadOptions, Source

    choice = Choice(
        columns=_names(columns), ignore=_names(ignore), scale=scale is None or bool(scale)
    )
    keywords = {
        "columns": list(choice.columns) or None,
        "ignore": list(choice.ignore) or None,
        "scale": None if scale is None else choice.scale,
        "text": None if text is None else str(text),
        "model": None if model is None else str(model),
    }
    asked = {name: value for name, value in keywords.items() if value is not None}
    spelling = ReadOptions(**read_options)
    # A sheet is named for the workbooks among the sources. With none, reading refuses it.
    for_others = replace(spelling, sheet=None) if any(map(_is_workbook, sources)) else spelling

    def opened(source: Any, earlier: Source | None) -> Source:
        return Source.open(source, spelling if _is_workbook(source) else for_others, earlier)

    first = opened(sources[0], earlier=None)
    others = [opened(source, earlier=first) for source in sources[1:]]
    encoder = encoders.fit(first, choice, text, model)
    return [_encoded(source, encoder, choice, asked) for source in (first, *others)]


def load_by_recipe(source: Any, recipe: Recipe) -> Items:
    """A source with a journal's features, read as it was read then."""
    from truedraw.data.features.kinds import Choice
    from truedraw.data.source import ReadOptions, Source

    with recipes.checked(recipe):
        read_options = ReadOptions(**recipe["file"])
    return _restored(Source.open(source, read_options), recipe, Choice())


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


# Maps id(X) of each live feature matrix to its checksum and its items. Those are stored without X,
# so that it can be freed, which removes the entry.
_ORIGINS: dict[int, tuple[int, Items]] = {}


def _encoded(source: "Source", encoder: "FeatureEncoder", choice: "Choice", asked: Recipe) -> Items:
    """The source as items, recorded in `_ORIGINS` so that `items_of` finds them from their X."""
    encoded = encoder.encode(source)
    parts = {field.name: getattr(encoded, field.name) for field in fields(encoded)}
    parts["X"] = X = np.ascontiguousarray(encoded.X)
    items = Items(**parts, source=source, encoder=encoder, choice=choice, asked=asked)
    _ORIGINS[id(X)] = zlib.crc32(X.data), replace(items, X=np.empty((0, 0)))
    weakref.finalize(X, _ORIGINS.pop, id(X))
    return items


def _restored(source: "Source", recipe: Recipe, choice: "Choice") -> Items:
    """The source as items by a journal's recipe, which also settles read options left open."""
    from truedraw.data import encoders
    from truedraw.data.source import ReadOptions

    with recipes.checked(recipe):
        # The file is read already, but what its numbers and dates mean can still be set.
        before, now = ReadOptions(**recipe["file"]), source.spelling
        decimal = now.decimal or _inherited_decimal(before.decimal, source)
        day_first = before.day_first if now.day_first is None else now.day_first
        settled = replace(now, decimal=decimal, day_first=day_first)
        if settled != now:
            source = replace(source, spelling=settled)
        encoder = encoders.from_recipe(source, recipe)
        return _encoded(source, encoder, choice, recipe.get("asked", {}))


def _with_inherited_spelling(source: "Source", earlier: "ReadOptions") -> "Source":
    """The source with an earlier one's decimal mark and order of dates, unless contradicted."""
    now = source.spelling
    decimal = now.decimal or _inherited_decimal(earlier.decimal, source)
    day_first = now.day_first
    if day_first is None and earlier.day_first is not None and source.is_table:
        has_other_order = source.parsed.date_orders == {not earlier.day_first}
        day_first = None if has_other_order else earlier.day_first
    return replace(source, spelling=replace(now, decimal=decimal, day_first=day_first))


def _inherited_decimal(mark: str | None, source: "Source") -> str | None:
    """An earlier file's decimal mark, unless this one shows that it was saved with the other."""
    if mark and source.is_table and source.parsed.decimal_marks != {".", ","} - {mark}:
        return mark
    return None


def _is_workbook(source: Any) -> bool:
    return isinstance(source, str | PathLike) and Path(source).suffix.lower() in _WORKBOOKS


def _names(names: object) -> tuple[str, ...]:
    """The names in a keyword that may hold several, one or None. An array's are numbers."""
    if isinstance(names, Iterable) and not isinstance(names, str):
        return tuple(map(str, names))
    return () if names is None else (str(names),)

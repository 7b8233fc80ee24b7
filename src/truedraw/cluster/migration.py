"""Converting a version 1 journal. Nothing else knows that format, or the first release's features.

Version 1 knows its table only by a hash of X, and at best by a recipe for X. So the rows are the
old ones if X can be made again bit for bit, and otherwise only on the person's word. Its other
lines are the same in version 2.
"""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from truedraw._errors import ModelError
from truedraw._text import excerpt, listed
from truedraw.cluster.data import Data, digest
from truedraw.cluster.following import CONFIRMED, check_count, check_word
from truedraw.cluster.journal import VERSION, Journal, Record, line_of, reading_line, write_whole
from truedraw.cluster.rows.fingerprint import Fingerprint
from truedraw.cluster.rows.order import are_scattered
from truedraw.cluster.rows.register import Register
from truedraw.cluster.table import as_count
from truedraw.data.embeddings.cache import Embedder
from truedraw.data.embeddings.images import image_embedder, square_frame
from truedraw.data.embeddings.media import FolderEncoder, TextEncoder
from truedraw.data.embeddings.texts import TextPipeline, text_embedder
from truedraw.data.encoded import Encoded, Recipe
from truedraw.data.encoders import FeatureEncoder
from truedraw.data.features.encoder import TableEncoder
from truedraw.data.features.ids import why_no_measure
from truedraw.data.features.kinds import Choice
from truedraw.data.features.spec import FeatureSpec, spans
from truedraw.data.items import Items
from truedraw.data.source import Source
from truedraw.data.tables.parsed import Parsed
from truedraw.model.core import Floats, Ints

_DONORS = 2000  # rows that the first release filled gaps from
_NOISE = 1e-7  # in a sum of standardised values
_SEARCH = 200_000  # rows, over all the tables that are tried in search of a corrected cell
_DIGITS = 9  # of a cell that is worked out from its column's mean and spread


@dataclass(frozen=True, eq=False)
class Converted:
    """A journal and its `lines` in version 2, on the assumption that `data` has its rows.

    `doubt` says why that is no more than an assumption, if it is.
    """

    journal: Journal
    lines: dict[int, Record]
    data: Data
    recipe: Recipe | None
    doubt: str | None
    changes: list[str]

    def confirm(self, clusters: Sequence[Ints], same_rows: bool) -> list[str]:
        """Raise unless the rows are the old ones. Returns what the person should be told."""
        if self.doubt is None:
            return self.changes
        check_word(self.journal.path, self.doubt, self._has_moved(clusters), same_rows)
        return [CONFIRMED]

    def _has_moved(self, clusters: Sequence[Ints]) -> bool:
        X = self.data.X
        encoder = _table_encoder(self.data, self.recipe)
        if encoder is None or encoder.rows != len(X) or _shifts(self.data, self.recipe):
            return are_scattered(X, clusters)
        # Each column of numbers has its old values, so a word was edited or else the rows moved.
        has_no_words = all(map(_is_standardised, encoder.specs))
        return has_no_words or are_scattered(X, clusters, is_suspect=True)


def convert(journal: Journal, lines: dict[int, Record], given: Data) -> Converted:
    """The file stays as it is until the journal is next written to."""
    first = min(lines)
    recipe = lines[first].get("features")
    sizes = {}
    for number in [first, *(number for number, record in lines.items() if "data" in record)]:
        with reading_line(journal.path, number):
            stored = lines[number]["data"]
            sizes[number] = as_count(stored["rows"], "its number of rows", 1)
            shape, sha256 = (sizes[number], stored["columns"]), stored["sha256"]

    def is_stored(X: Floats) -> bool:
        return X[: shape[0]].shape == shape and digest(X[: shape[0]]) == sha256

    tried = []
    for data in _attempts(given, recipe, sizes[first]):
        if is_stored(data.X):
            return Converted(*_in_version_2(journal, lines, sizes, data), data, recipe, None, [])
        tried.append(data)
    data = next((data for data in tried if data.X.shape == shape), tried[0])
    doubt = None
    order = _old_order(data, recipe, is_stored)
    cell = _corrected_cell(data, recipe, is_stored)
    if order is None and cell is None:
        doubt = _doubt(data, recipe)
        check_count(journal.path, data, shape[0], doubt)
    changes = [f"1 row changed: {cell}."] if cell else []
    return Converted(
        *_in_version_2(journal, lines, sizes, data, order), data, recipe, doubt, changes
    )


def _in_version_2(
    journal: Journal,
    old: dict[int, Record],
    sizes: dict[int, int],
    data: Data,
    order: Ints | None = None,
) -> tuple[Journal, dict[int, Record]]:
    """`sizes` has the table's length at each line that gives one, and `order` its rows in X."""
    first = min(old)
    lines = old | {first: {"tolerance": 0.0} | old[first] | {"version": VERSION}}
    recipe = old[first].get("features")
    if data.items is not None and (recipe is None or not data.items.has_columns_of(recipe)):
        lines[first]["features"] = data.items.recipe
    cells = data.cells()
    register = Register.empty()
    for number, size in sizes.items():
        with reading_line(journal.path, number):
            rows = np.arange(size) if order is None else order[:size]
            table = Fingerprint.of(cells.take(rows))
            step = register.record(table, np.arange(size), digest(data.X[rows]))
            lines[number] = lines[number] | {"data": step}
            register = register.after(step)
    converted = _ConvertedJournal(journal.path, original=journal.path.read_bytes())
    if len(converted.original) != journal.end + len(journal.torn):
        raise journal.changed()
    converted.pending = b"".join(map(line_of, lines.values()))
    return converted, lines


@dataclass
class _ConvertedJournal(Journal):
    """Its first write copies the `original` file aside, and then replaces it in one step."""

    original: bytes = b""

    def _write(self, lines: bytes) -> None:
        if not self.original:
            return super()._write(lines)
        with self.path.open("r+b") as file:  # a read-only journal is not replaced either
            if file.read() != self.original:
                raise self.changed()
        suffixes = itertools.chain([".v1"], (f".v1-{n}" for n in itertools.count(2)))
        copies = (self.path.with_name(self.path.name + suffix) for suffix in suffixes)
        copy = next(p for p in copies if not p.exists() or p.read_bytes() == self.original)
        write_whole(copy, self.original, like=self.path)
        write_whole(self.path, lines, like=self.path)
        self.original, self.end, self.pending = b"", len(lines), b""


def _attempts(given: Data, recipe: Recipe | None, rows: int) -> Iterator[Data]:
    """The data on each set of features that the journal may have been begun with."""
    items = given.items
    if recipe is not None and items is not None and items.has_columns_of(recipe):
        yield Data.of(items.as_begun(recipe))
        if recipe["kind"] == "table" and not items.source.parsed.body[:-1].all():
            source = _SourceWithUnits(items.name, items.source.content, items.source.spelling)
            yield Data.of(replace(items, source=source).as_begun(recipe))
        return
    yield given
    if recipe is not None or not given.sets:
        return
    first = given.sets[0]
    # The keywords may be those that it was begun with, or new ones that are to take effect.
    for sets in [given.sets, *([[replace(first, choice=Choice(), asked={})]] if items else [])]:
        with suppress(ModelError):
            yield Data.joined(first_release(sets, rows if items else None))


class _SourceWithUnits(Source):
    """Version 1 counted a row of units under the header among the data."""

    @functools.cached_property
    def parsed(self) -> Parsed:
        spelling = self.spelling
        body = Source(self.name, self.content, spelling).parsed.body.copy()
        body[:-1] = True
        return Parsed(self.name, self.table, spelling.decimal, spelling.day_first, body=body)


def _doubt(data: Data, recipe: Recipe | None) -> str:
    doubt = "it knows its rows only by a hash of their features, which has changed"
    if shifts := _shifts(data, recipe):
        return f"{doubt}, with the values of {listed(excerpt(r.name, 40) for r, *_ in shifts)}"
    if data.sets and data.sets[0].kind != "table":
        return f"{doubt}, as it does on another machine or with another onnxruntime"
    if data.sets and recipe is None:
        return f"{doubt} (repeat the flags that it was begun with, if there were any)"
    return doubt


# What a table's recipe tells: the mean and the spread that each column of numbers once had.


def _shifts(data: Data, recipe: Recipe | None) -> list[tuple[FeatureSpec, int, float, float]]:
    """Each column that has changed, with its feature and the change in its sum and sum of squares.

    Standardised values added up to 0, and their squares to their count.
    """
    if (encoder := _table_encoder(data, recipe)) is None or data.items is None:
        return []
    standard = encoder.standard(data.items.values)[: encoder.rows]
    shifts = []
    for column, span in zip(encoder.specs, spans(encoder.specs), strict=True):
        values = standard[~np.isnan(standard[:, span.start]), span.start]
        total, squares = float(values.sum()), float(values @ values - len(values))
        is_changed = abs(total) > _NOISE or (abs(squares) > _NOISE and values.any())
        if _is_standardised(column) and is_changed:
            shifts.append((column, span.start, total, squares))
    return shifts


def _old_order(
    data: Data, recipe: Recipe | None, is_stored: Callable[[Floats], bool]
) -> Ints | None:
    """The rows in the order that gives the stored hash: reversed, or sorted by a column of ids."""
    encoder, items = _table_encoder(data, recipe), data.items
    if encoder is None or items is None:
        return None
    table = items.source.parsed
    orders = [np.arange(len(items))[::-1]]
    for at, column in enumerate(table.columns):
        if encoder.reasons.get(at) == "id":
            ids = column.point if column.numeric else column.cells.astype(str)
            orders.append(np.argsort(ids[column.codes][items.rows], kind="stable"))
    return next((o for o in orders if is_stored(encoder.features(items.values[o], own=True))), None)


def _corrected_cell(
    data: Data, recipe: Recipe | None, is_stored: Callable[[Floats], bool]
) -> str | None:
    """The one number that was corrected, if putting its old value back gives the stored hash.

    The sum moved by new − old, and the sum of squares by new² − old², which gives both.
    """
    shifts = _shifts(data, recipe)
    encoder, items = _table_encoder(data, recipe), data.items
    if len(shifts) != 1 or encoder is None or items is None or abs(shifts[0][2]) <= _NOISE:
        return None
    [(column, at, total, squares)] = shifts
    new = (squares / total + total) / 2
    old = column.from_log_scale((new - total) * encoder.spread[at] + encoder.centre[at])
    if not column.knee:  # a log scale is rounded anyway
        old = round(float(old), _DIGITS - int(np.log10(encoder.spread[at])))
    distances = np.abs(encoder.standard(items.values)[: encoder.rows, at] - new)
    nearest = np.flatnonzero(distances == np.nanmin(distances))
    for row in nearest[: max(1, _SEARCH // len(data.X))].tolist():
        values = items.values.copy()
        values[row, at] = old
        if is_stored(encoder.features(values, own=True)):
            return f"{data.title(row)} ({excerpt(column.name, 40)})"
    return None


def _table_encoder(data: Data, recipe: Recipe | None) -> TableEncoder | None:
    """The data's encoder, if it is the recipe's."""
    items = data.items
    if recipe is None or items is None or not items.has_columns_of(recipe):
        return None
    return items.encoder if isinstance(items.encoder, TableEncoder) else None


def _is_standardised(column: FeatureSpec) -> bool:
    return column.kind in ("number", "amount", "date", "time")


# The first release, which wrote no recipe. All this must give the same bits for ever.


def first_release(sets: Sequence[Items], rows: int | None = None) -> list[Items]:
    """What it made of these sources, when the first of them had `rows` items."""
    first = sets[0]
    encoder: FeatureEncoder
    if isinstance(first.encoder, FolderEncoder):
        encoder = _FirstFolderEncoder(first.encoder.model)
    elif isinstance(first.encoder, TextEncoder):
        encoder = _FirstTextEncoder(first.encoder.column, first.encoder.model)
    else:
        encoder = _FirstTableEncoder.begun(first.source, first.choice, rows)

    def encoded(items: Items) -> Items:
        made = encoder.encode(items.source)
        parts = {field.name: getattr(made, field.name) for field in fields(Encoded)}
        return replace(items, **parts, encoder=encoder)

    return list(map(encoded, sets))


class _FirstFolderEncoder(FolderEncoder):
    """It took only a side, a mean and a spread from a model's files."""

    def embedder(self) -> Embedder:
        return image_embedder(self.model, square_frame)


class _FirstTextEncoder(TextEncoder):
    """It ignored a model's files."""

    def embedder(self) -> Embedder:
        return text_embedder(self.model, TextPipeline())


class _FirstTableEncoder(TableEncoder):
    """It standardised the columns of numbers, and each word of a column of words that was named.

    Each table's gaps were filled from its own rows. Its recipe gives today's encoder the same
    columns and scales.
    """

    @classmethod
    def begun(cls, source: Source, choice: Choice, rows: int | None) -> Self:
        """As it was when the source had only its first `rows` items."""
        table = source.parsed
        excluded = choice.excluded(table)
        named = bool(choice.chosen(table))
        specs = []
        reasons = {}
        for at, column in enumerate(table.columns):
            if at in excluded:
                reasons[at] = "as asked"
            elif column.blank[table.body].all():
                reasons[at] = "empty"
            elif not named and not column.numeric:
                reasons[at] = "not used when the answers were begun"
            elif not named and (reason := why_no_measure(table, at)):
                reasons[at] = reason
            elif column.numeric:
                specs.append(FeatureSpec(column.name, at, "number"))
            else:
                levels = tuple(sorted(set(_words(table, at)) - {""}))
                specs.append(FeatureSpec(column.name, at, "category", levels, levels))
        if not specs:
            raise ModelError(
                f"the answers were begun on columns of numbers, and {table.name} has none"
            )
        return cls(source, tuple(specs), reasons, choice.scale, rows).standardised()

    def read(self, spec: FeatureSpec, table: Parsed, at: int) -> Floats:
        if spec.kind == "number":
            return spec.values(table, at)
        words = _words(table, at)[:, None]
        return np.where(words == "", np.nan, words == np.array(spec.levels, dtype=object))

    def filled(self, standard: Floats, own: bool) -> Floats:
        if not own:
            return _filled_from_itself(standard)
        begun = standard[: self.rows]
        appended = super().filled(standard[len(begun) :], own=False)
        return np.vstack([_filled_from_itself(begun), appended])


def _filled_from_itself(standard: Floats) -> Floats:
    if not np.isnan(standard).any():
        return standard
    from sklearn.impute import KNNImputer

    donors = standard[:: -(-len(standard) // _DONORS)]
    filled: Floats = KNNImputer(keep_empty_features=True).fit(donors).transform(standard)
    return filled


def _words(table: Parsed, at: int) -> Any:
    column = table.columns[at]
    words = np.array([str(cell).strip().casefold() for cell in column.cells], dtype=object)
    return np.where(column.blank, "", words[column.codes])

"""Converting a version 1 journal. Nothing else knows that format, or the first release's features.

Version 1 knows its table only by a hash of the feature matrix X, and at best by a *recipe*, which
says how X was made from the columns. So the rows are the old ones if X can be made again bit for
bit, and otherwise only if the user confirms it with `same_rows`. Its other lines are the same in
version 2.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from truedraw._errors import ModelError
from truedraw._text import excerpt, listed
from truedraw.cluster.data import Data, digest
from truedraw.cluster.following import CONFIRMED, check_count, check_same_rows_claim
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
from truedraw.data.tables.parsed import ParsedTable
from truedraw.model.core import Floats, Ints

_MAX_DONORS = 2000  # rows that the first release filled gaps from
_SUM_TOLERANCE = 1e-7  # the rounding error allowed in a sum of z-scores
_MAX_SEARCH_ROWS = 200_000  # rows, over all the tables that are tried in search of a corrected cell
_DIGITS = 9  # of a cell that is worked out from its column's mean and spread


@dataclass(frozen=True, eq=False)
class Converted:
    """A journal and its `lines` in version 2, on the assumption that `data` has its rows.

    `why_unproved` says why that could not be proved, or is None if it was.
    """

    journal: Journal
    lines: dict[int, Record]
    data: Data
    recipe: Recipe | None
    why_unproved: str | None
    changes: list[str]

    def confirm(self, clusters: Sequence[Ints], same_rows: bool) -> list[str]:
        """Raise unless the rows are the old ones. Returns what the person should be told."""
        if self.why_unproved is None:
            return self.changes
        check_same_rows_claim(
            self.journal.path, self.why_unproved, self._has_moved(clusters), same_rows
        )
        return [CONFIRMED]

    def _has_moved(self, clusters: Sequence[Ints]) -> bool:
        """Whether the rows seem to be in another order than the journal's."""
        X = self.data.X
        encoder = _table_encoder(self.data, self.recipe)
        if encoder is None or encoder.rows != len(X) or _changed_moments(self.data, self.recipe):
            return are_scattered(X, clusters)
        # Each numeric column has its old values, yet the hash differs. So either a categorical cell
        # was edited, or the rows moved.
        is_all_numeric = all(map(_is_standardised, encoder.specs))
        return is_all_numeric or are_scattered(X, clusters, strict=True)


def convert(journal: Journal, lines: dict[int, Record], given: Data) -> Converted:
    """The journal in version 2, in memory. The file stays as it is until the next write."""
    first = min(lines)
    recipe = lines[first].get("features")
    sizes = {}  # the table's length at each line that gives one; the last such line has the hash
    for number in [first, *(number for number, record in lines.items() if "data" in record)]:
        with reading_line(journal.path, number):
            stored = lines[number]["data"]
            sizes[number] = as_count(stored["rows"], "its number of rows", 1)
            shape, sha256 = (sizes[number], stored["columns"]), stored["sha256"]

    def has_stored_hash(X: Floats) -> bool:
        return X[: shape[0]].shape == shape and digest(X[: shape[0]]) == sha256

    tried = []
    for data in _candidate_encodings(given, recipe, sizes[first]):
        if has_stored_hash(data.X):
            journal, lines = _in_version_2(journal, lines, sizes, data)
            return Converted(journal, lines, data, recipe, why_unproved=None, changes=[])
        tried.append(data)
    # No features give the stored hash. Try to explain that by a sort or by one corrected cell.
    data = next((data for data in tried if data.X.shape == shape), tried[0])
    why_unproved = None
    order = _old_order(data, recipe, has_stored_hash)
    cell = _corrected_cell(data, recipe, has_stored_hash)
    if order is None and cell is None:
        why_unproved = _why_unproved(data, recipe)
        check_count(journal.path, data, shape[0], why_unproved)
    changes = [f"1 row changed: {cell}."] if cell else []
    journal, lines = _in_version_2(journal, lines, sizes, data, order)
    return Converted(journal, lines, data, recipe, why_unproved, changes)


def _in_version_2(
    journal: Journal,
    old: dict[int, Record],
    sizes: dict[int, int],
    data: Data,
    order: Ints | None = None,
) -> tuple[Journal, dict[int, Record]]:
    """The journal and its lines, with each `data` entry rebuilt from `data`.

    `sizes` has the table's length at each line that gives one. `order` has the position in X of
    each of the journal's rows, if they have moved.
    """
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


def _candidate_encodings(given: Data, recipe: Recipe | None, rows: int) -> Iterator[Data]:
    """The data on each set of features that the journal may have been begun with."""
    items = given.items
    if recipe is not None and items is not None and items.has_columns_of(recipe):
        yield Data.of(items.encoded_by_recipe(recipe))
        if recipe["kind"] == "table" and not items.source.parsed.body[:-1].all():
            source = _SourceWithUnits(items.name, items.source.content, items.source.spelling)
            yield Data.of(replace(items, source=source).encoded_by_recipe(recipe))
        return
    yield given
    if recipe is not None or not given.sets:
        return
    first = given.sets[0]
    # The keywords may be those that it was begun with, or new ones that are to take effect.
    candidates: list[Sequence[Items]] = [given.sets]
    if items:
        candidates.append([replace(first, choice=Choice(), asked={})])
    for sets in candidates:
        with suppress(ModelError):
            yield Data.joined(first_release(sets, rows if items else None))


class _SourceWithUnits(Source):
    """Version 1 counted a row of units under the header among the data."""

    @functools.cached_property
    def parsed(self) -> ParsedTable:
        spelling = self.spelling
        body = Source(self.name, self.content, spelling).parsed.body.copy()
        body[:-1] = True
        return ParsedTable(self.name, self.table, spelling.decimal, spelling.day_first, body=body)


def _why_unproved(data: Data, recipe: Recipe | None) -> str:
    """Why the rows cannot be shown to be the old ones, as part of an error message."""
    why_unproved = "it knows its rows only by a hash of their features, which has changed"
    if shifts := _changed_moments(data, recipe):
        return (
            f"{why_unproved}, with the values of {listed(excerpt(r.name, 40) for r, *_ in shifts)}"
        )
    if data.sets and data.sets[0].kind != "table":
        return f"{why_unproved}, as it does on another machine or with another onnxruntime"
    if data.sets and recipe is None:
        return f"{why_unproved} (repeat the flags that it was begun with, if there were any)"
    return why_unproved


# What a table's recipe tells: the mean and the spread that each column of numbers once had.


def _changed_moments(
    data: Data, recipe: Recipe | None
) -> list[tuple[FeatureSpec, int, float, float]]:
    """(spec, feature index, change in sum, change in sum of squares) of each changed column.

    The sums are of z-scores on the recipe's scales. Those added up to 0 when the recipe was
    written, and their squares to their count.
    """
    if (encoder := _table_encoder(data, recipe)) is None or data.items is None:
        return []
    z_scores = encoder.standard(data.items.values)[: encoder.rows]
    shifts = []
    for column, span in zip(encoder.specs, spans(encoder.specs), strict=True):
        values = z_scores[~np.isnan(z_scores[:, span.start]), span.start]
        total, squares = float(values.sum()), float(values @ values - len(values))
        is_changed = abs(total) > _SUM_TOLERANCE or (abs(squares) > _SUM_TOLERANCE and values.any())
        if _is_standardised(column) and is_changed:
            shifts.append((column, span.start, total, squares))
    return shifts


def _old_order(
    data: Data, recipe: Recipe | None, has_stored_hash: Callable[[Floats], bool]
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
    return next(
        (o for o in orders if has_stored_hash(encoder.features(items.values[o], own=True))), None
    )


def _corrected_cell(
    data: Data, recipe: Recipe | None, has_stored_hash: Callable[[Floats], bool]
) -> str | None:
    """The title of the one corrected number, if putting its old value back gives the stored hash.

    The sum moved by new − old, and the sum of squares by new² − old², which gives both.
    """
    shifts = _changed_moments(data, recipe)
    encoder, items = _table_encoder(data, recipe), data.items
    if len(shifts) != 1 or encoder is None or items is None or abs(shifts[0][2]) <= _SUM_TOLERANCE:
        return None
    [(column, at, total, squares)] = shifts
    # `new` is the cell's z-score now, and `old` its former value in the column's own units.
    new = (squares / total + total) / 2
    old = column.from_log_scale((new - total) * encoder.spread[at] + encoder.centre[at])
    if not column.knee:  # a log scale is rounded anyway
        old = round(float(old), _DIGITS - int(np.log10(encoder.spread[at])))
    distances = np.abs(encoder.standard(items.values)[: encoder.rows, at] - new)
    nearest = np.flatnonzero(distances == np.nanmin(distances))
    for row in nearest[: max(1, _MAX_SEARCH_ROWS // len(data.X))].tolist():
        values = items.values.copy()
        values[row, at] = old
        if has_stored_hash(encoder.features(values, own=True)):
            return f"{data.location(row)} ({excerpt(column.name, 40)})"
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
    """These sources as the first release encoded them, when the first had `rows` items."""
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
    """The first release took only a side, a mean and a spread from an image model's files."""

    def embedder(self) -> Embedder:
        return image_embedder(self.model, square_frame)


class _FirstTextEncoder(TextEncoder):
    """The first release ignored a text model's configuration files."""

    def embedder(self) -> Embedder:
        return text_embedder(self.model, TextPipeline())


class _FirstTableEncoder(TableEncoder):
    """The first release standardised numeric columns, and one-hot categories if asked by name.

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

    def read(self, spec: FeatureSpec, table: ParsedTable, at: int) -> Floats:
        if spec.kind == "number":
            return spec.values(table, at)
        words = _words(table, at)[:, None]
        return np.where(words == "", np.nan, words == np.array(spec.levels, dtype=object))

    def filled(self, z_scores: Floats, own: bool) -> Floats:
        """The z-scores with gaps imputed. `own` says that they are of the encoder's own table."""
        if not own:
            return _filled_from_itself(z_scores)
        begun = z_scores[: self.rows]
        appended = super().filled(z_scores[len(begun) :], own=False)
        return np.vstack([_filled_from_itself(begun), appended])


def _filled_from_itself(z_scores: Floats) -> Floats:
    """The z-scores with each gap imputed from the nearest of an even sample of their own rows."""
    if not np.isnan(z_scores).any():
        return z_scores
    from sklearn.impute import KNNImputer

    stride = math.ceil(len(z_scores) / _MAX_DONORS)
    donors = z_scores[::stride]
    filled: Floats = KNNImputer(keep_empty_features=True).fit(donors).transform(z_scores)
    return filled


def _words(table: ParsedTable, at: int) -> Any:
    """Each row's text in column `at`, stripped and case-folded, or empty if it is blank."""
    column = table.columns[at]
    words = np.array([str(cell).strip().casefold() for cell in column.cells], dtype=object)
    return np.where(column.blank, "", words[column.codes])
